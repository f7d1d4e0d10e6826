import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf } from "../../../util/problem.ts";
import { SyntaxFault } from "../../../util/syntax.ts";

export type Bytes = AsyncIterable<Buffer>;

const HEAD_BYTES = 64 * 1024;

/** A stream whose start can be looked at before it is read. */
export interface Peeked {
  readonly head: Buffer;
  readonly bytes: Bytes;
}

/** Never closes the stream: that is left to whoever opened it. */
export async function peek(stream: Bytes): Promise<Peeked> {
  const iterator = stream[Symbol.asyncIterator]();
  const pieces: Buffer[] = [];
  for (let size = 0; size < HEAD_BYTES;) {
    const next = await iterator.next();
    if (next.done) break;
    size += next.value.length;
    pieces.push(next.value);
  }
  const start = Buffer.concat(pieces);
  async function* bytes(): Bytes {
    yield start;
    for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
  }
  return { head: start.subarray(0, HEAD_BYTES), bytes: bytes() };
}

/** The whole stream in one buffer. Undefined as soon as it has passed the limit. */
export async function readUpTo(bytes: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer | undefined> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of bytes) {
    size += piece.length;
    if (size > maxBytes) return undefined;
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

export async function lastBytes(bytes: Bytes, length: number): Promise<Buffer> {
  let end = Buffer.alloc(0);
  for await (const piece of bytes) end = Buffer.concat([end, piece.subarray(-length)]).subarray(-length);
  return end;
}

const MAX_INPUT_BYTES = 100e9;
/** Real dumps and logs expand up to 200 times, and the most that gzip can reach is about 1000 times. */
const MAX_EXPANSION = 400;
const FREE_EXPANSION_BYTES = 256e6;

/** The input as a whole is past a limit. This ends the run even if the file at hand would otherwise be skipped. */
export class TooMuchInput extends SyntaxFault {}

/** Keeps one file or standard input, with all that is packed inside it, within the limits. */
export class SizeLimiter {
  #stored = 0;
  #unpacked = 0;

  async *stored(bytes: AsyncIterable<Uint8Array>): Bytes {
    for await (const piece of bytes) {
      this.countStored(piece.length);
      yield Buffer.from(piece.buffer, piece.byteOffset, piece.length);
    }
  }

  countStored(length: number): void {
    this.#stored += length;
    this.#checkSize();
  }

  async *unpacked(bytes: Bytes, packing: string): Bytes {
    for await (const piece of bytes) {
      this.#unpacked += piece.length;
      this.#checkSize();
      if (this.#unpacked > FREE_EXPANSION_BYTES + this.#stored * MAX_EXPANSION)
        throw new TooMuchInput(`${packing} data that expands past the limit of ${MAX_EXPANSION} times its size`);
      yield piece;
    }
  }

  async *gunzipped(bytes: Bytes): Bytes {
    try {
      // The pipeline's errors surface while it is read.
      yield* this.unpacked(
        pipeline(bytes, createGunzip({ chunkSize: 1 << 18 }), () => {}),
        "gzip",
      );
    } catch (error) {
      const code = codeOf(error);
      if (!code?.startsWith("Z_")) throw error;
      throw new SyntaxFault(`gzip data that ${code === "Z_BUF_ERROR" ? "ends too early" : "is damaged"}`);
    }
  }

  #checkSize(): void {
    if (Math.max(this.#stored, this.#unpacked) > MAX_INPUT_BYTES)
      throw new TooMuchInput(`larger than the limit of ${MAX_INPUT_BYTES / 1e9} GB`);
  }
}
