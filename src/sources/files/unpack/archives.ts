import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { crc32 } from "node:zlib";
import type { Entry as ZipEntry, ZipFile } from "yauzl";
import { codeOf, messageOf } from "../../../util/problem.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import { type Bytes, readUpTo, type SizeLimiter } from "./bytes.ts";
import { withFileName } from "./file-fault.ts";

/** A regular file in an archive. */
export interface Entry {
  readonly name: string;
  /** Has to be called before the next entry is asked for, if at all. */
  readonly content: () => Bytes;
}

/** A packed file that the plugin cannot open. The message completes "FILE is". */
export class CannotUnpack extends Error {
  /** A clause, such as "unpack it with xz -d". */
  readonly remedy: string;

  constructor(what: string, remedy: string) {
    super(what);
    this.remedy = remedy;
  }
}

const TAR_BLOCK = 512;
/** A tar archive ends in two blocks of zeros, and is then filled up to a multiple of this. */
const TAR_RECORD = 20 * TAR_BLOCK;

/** `unclear` is for a whole record of zeros. It can be an archive's regular end, or stand in place of a small file. */
export type TarEnd = "present" | "missing" | "unclear";

/**
 * The files of a tar archive, in its order. Links are left out, as what they point to is in the archive too. The library
 * does not look for the archive's end, so `onEnd` is told of it.
 */
export async function* tarEntries(
  archiveName: string,
  bytes: Bytes,
  onEnd: (end: TarEnd) => void,
): AsyncIterable<Entry> {
  const entries = (await import("tar-stream")).default.extract();
  let length = 0;
  async function* counted(): Bytes {
    for await (const piece of bytes) {
      length += piece.length;
      yield piece;
    }
  }
  // The pipeline's errors surface in the loop below.
  pipeline(counted(), entries, () => {});
  let endOfFiles = 0;
  for await (const entry of explained(archiveName, entries)) {
    const content = explained(archiveName, entry as Bytes)[Symbol.asyncIterator]();
    const { name, type, size, byteOffset } = entry.header as typeof entry.header & { byteOffset: number };
    endOfFiles = byteOffset + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;
    if (type === "file" || type === "contiguous-file")
      yield { name, content: () => ({ [Symbol.asyncIterator]: () => content }) };
    // The next entry comes only after the rest of this one.
    while (!(await content.next()).done);
  }
  // A download that stops leaves either nothing or, if its space was reserved, zeros in place of the later files.
  const zeros = length - endOfFiles;
  if (zeros <= 0 || zeros > TAR_RECORD + TAR_BLOCK) onEnd("missing");
  else onEnd(zeros < TAR_RECORD ? "present" : "unclear");
}

/** Blames the archive for a failure of the stream, and not the entry that was being read. */
async function* explained<T>(archiveName: string, pieces: AsyncIterable<T>): AsyncIterable<T> {
  try {
    yield* pieces;
  } catch (error) {
    const isOfOuterLayer = error instanceof SyntaxFault || codeOf(error)?.startsWith("E");
    if (isOfOuterLayer) throw withFileName(archiveName, error);
    const fault = messageOf(error).includes("end of data") ? "ends too early" : "is damaged";
    throw withFileName(archiveName, new SyntaxFault(`a tar archive that ${fault}`));
  }
}

/** A zip's list of files is at its end, so one that comes from a pipe or another archive has to be held in memory. */
const MAX_HELD_BYTES = 500e6;
/** Names are decoded by hand, because the library would refuse some, such as `../a`, that matter only when unpacking to disk. */
const ZIP_OPTIONS = { decodeStrings: false, autoClose: false };
const TYPE_BITS = 0o170000;
const SYMBOLIC_LINK = 0o120000;

/** The files of a zip archive. `path` is set if it is a file on disk. */
export async function* zipEntries(bytes: Bytes, path: string | undefined, limiter: SizeLimiter): AsyncIterable<Entry> {
  const yauzl = await import("yauzl");
  let zip: ZipFile | undefined;
  try {
    const isReadInPlace = path !== undefined && surplusOf(await tailOf(path)) === 0;
    const opened = isReadInPlace
      ? await yauzl.openPromise(path, ZIP_OPTIONS)
      : await yauzl.fromBufferPromise(await inMemory(bytes), ZIP_OPTIONS);
    zip = opened;
    if (isReadInPlace) limiter.countStored(opened.fileSize);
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

/** The record that ends a zip archive. Its last two bytes give the length of a comment that follows it. */
const END_RECORD = { signature: "PK\x05\x06", length: 22 };
const TAIL_BYTES = 1 << 16;

/** How many bytes follow the archive's end, such as a line end that a download added. unzip ignores them, but yauzl does not. */
function surplusOf(tail: Buffer): number {
  const at = tail.lastIndexOf(END_RECORD.signature, -END_RECORD.length);
  const commentAt = at + END_RECORD.length;
  // In an archive that is cut off, the record that was found can be that of another archive inside it.
  if (at < 0 || commentAt > tail.length || tail.includes("PK", commentAt)) return 0;
  return Math.max(0, tail.length - commentAt - tail.readUInt16LE(commentAt - 2));
}

async function tailOf(path: string): Promise<Buffer> {
  const file = await open(path);
  try {
    const position = Math.max(0, (await file.stat()).size - TAIL_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(TAIL_BYTES), position });
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

async function inMemory(bytes: Bytes): Promise<Buffer> {
  const whole = await readUpTo(bytes, MAX_HELD_BYTES);
  if (!whole) throw new CannotUnpack(`a zip archive of more than ${MAX_HELD_BYTES / 1e6} MB`, "unpack it with unzip");
  return whole.subarray(0, whole.length - surplusOf(whole.subarray(-TAIL_BYTES)));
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
