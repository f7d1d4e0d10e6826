import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { create, extract } from "tar";

/** Packs plain files at the top level, which is all that krew takes. The name's ending picks the format. */
export async function pack(archive: string, directory: string, files: readonly string[]): Promise<void> {
  if (archive.endsWith(".zip")) {
    writeFileSync(
      archive,
      zipSync(Object.fromEntries(files.map((file) => [file, readFileSync(join(directory, file))]))),
    );
  } else {
    await create({ file: archive, cwd: directory, gzip: true, portable: true }, [...files]);
  }
}

export async function unpack(archive: string, directory: string): Promise<void> {
  if (archive.endsWith(".zip")) {
    for (const [file, bytes] of Object.entries(unzipSync(readFileSync(archive))))
      writeFileSync(join(directory, file), bytes);
  } else {
    await extract({ file: archive, cwd: directory });
  }
}
