import { crc32 } from "node:zlib";
import type { Entry as ZipEntry, ZipFile } from "yauzl";
import { SyntaxFault } from "../../../util/syntax.ts";
import { CannotUnpack, type Entry } from "./archive.ts";
import { type Bytes, readUpTo, type SizeLimiter } from "./bytes.ts";

/** A zip's list of files is at its end, so one that comes from a pipe or another archive has to be held in memory. */
const MAX_HELD_BYTES = 500e6;

/** Names are decoded by hand, because the library would refuse some, such as `../a`, that matter only when unpacking to disk. */
const OPTIONS = { decodeStrings: false, autoClose: false };

const TYPE_BITS = 0o170000;
const SYMBOLIC_LINK = 0o120000;

/** The files of a zip archive, which is given by its path on disk or by its bytes. */
export async function* zipEntries(archive: string | Bytes, limiter: SizeLimiter): AsyncIterable<Entry> {
  const yauzl = await import("yauzl");
  const held = typeof archive === "string" ? archive : await inMemory(archive);
  let zip: ZipFile | undefined;
  try {
    const opened = await (typeof held === "string"
      ? yauzl.openPromise(held, OPTIONS)
      : yauzl.fromBufferPromise(held, OPTIONS));
    zip = opened;
    if (typeof held === "string") limiter.countStored(opened.fileSize);
    for await (const entry of opened.eachEntry()) {
      const name = yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
      const isLink = ((entry.externalFileAttributes >>> 16) & TYPE_BITS) === SYMBOLIC_LINK;
      if (name.endsWith("/") || isLink) continue;
      requireReadable(entry);
      yield { name, content: () => limiter.unpacked(contentOf(opened, entry), "zip") };
    }
  } catch (error) {
    throw asDamage(error, new CannotUnpack("a zip archive that is damaged or ends too early", "get it again"));
  } finally {
    zip?.close();
  }
}

async function inMemory(bytes: Bytes): Promise<Buffer> {
  const whole = await readUpTo(bytes, MAX_HELD_BYTES);
  if (whole) return whole;
  throw new CannotUnpack(`a zip archive of more than ${MAX_HELD_BYTES / 1e6} MB`, "save it as a file of its own");
}

function requireReadable(entry: ZipEntry): void {
  if (entry.canDecodeFileData()) return;
  const what = entry.isEncrypted() ? "with a password" : "compressed by another method than deflate";
  throw new CannotUnpack(`a zip archive ${what}`, "unpack it with 7z x");
}

async function* contentOf(zip: ZipFile, entry: ZipEntry): Bytes {
  const damaged = new SyntaxFault("damaged in its zip archive");
  let checksum = 0;
  try {
    for await (const piece of (await zip.openReadStreamPromise(entry)) as Bytes) {
      checksum = crc32(piece, checksum);
      yield piece;
    }
  } catch (error) {
    throw asDamage(error, damaged);
  }
  // The library leaves this check to its caller.
  if (checksum !== entry.crc32) throw damaged;
}

/** The library reports damage as plain errors. */
function asDamage(error: unknown, damage: Error): unknown {
  const isExplained = error instanceof CannotUnpack || error instanceof SyntaxFault;
  const isSystemError = error instanceof Error && "syscall" in error;
  return isExplained || isSystemError ? error : damage;
}
