import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import * as v from "valibot";
import { Problem } from "../../src/util/problem.ts";
import { VERSION } from "../../src/util/version.ts";

export const MANIFEST_FILE = "network-inspect.yaml";

/** A reserved name that never resolves. */
const PLACEHOLDER_URL = "https://placeholder.invalid";
const PLACEHOLDER_NOTE = "# Each uri is a placeholder: install with --archive, or package again with --base-url.\n";

const source = v.looseObject({ spec: v.looseObject({ platforms: v.array(v.looseObject({ uri: v.string() })) }) });

export interface ManifestOptions {
  /** Where the archives will be downloaded from. */
  readonly baseURL?: string;
  /** Refuse to leave a platform out. */
  readonly complete?: boolean;
}

/** Writes the manifest and the checksums for this version's archives in a directory. Gives their names. */
export function writeManifest(directory: string, { baseURL, complete }: ManifestOptions): string[] {
  const text = readFileSync("krew-manifest.yaml", "utf8").replaceAll("${VERSION}", VERSION);
  const manifest = yaml.load(text);
  v.assert(source, manifest);
  const wanted = manifest.spec.platforms.map((platform) => ({
    platform,
    file: platform.uri.replace("${BASE_URL}/", ""),
  }));
  const missing = wanted.map(({ file }) => file).filter((file) => !existsSync(join(directory, file)));
  if (missing.length === wanted.length || (complete && missing.length > 0)) {
    throw new Problem(
      `${directory} lacks ${missing.join(", ")}`,
      "Run npm run package on each platform, and gather the archives there.",
    );
  }

  const archives = wanted
    .filter(({ file }) => !missing.includes(file))
    .map((entry) => ({
      ...entry,
      sha256: createHash("sha256")
        .update(readFileSync(join(directory, entry.file)))
        .digest("hex"),
    }));
  const base = (baseURL ?? PLACEHOLDER_URL).replace(/\/+$/, "");
  manifest.spec.platforms = archives.map(({ platform, file, sha256 }) => ({
    ...platform,
    uri: `${base}/${file}`,
    sha256,
  }));
  writeFileSync(
    join(directory, MANIFEST_FILE),
    (baseURL ? "" : PLACEHOLDER_NOTE) + yaml.dump(manifest, { lineWidth: -1 }),
  );
  writeFileSync(join(directory, "checksums.txt"), archives.map(({ file, sha256 }) => `${sha256}  ${file}\n`).join(""));
  return archives.map(({ file }) => file);
}
