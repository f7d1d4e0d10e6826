import { deflateRawSync, inflateRawSync } from "node:zlib";

const BATCH_BYTES = 1_000_000;

export type Entry = readonly [item: unknown, line: number];

/** Holds items, compressed, until their kind is known. With sorted keys, a list's `kind` comes after its `items`. */
export class Backlog {
  readonly #batches: Buffer[] = [];
  #current: string[] = [];
  #size = 0;

  add(entry: Entry): void {
    const text = JSON.stringify(entry);
    this.#current.push(text);
    this.#size += text.length;
    if (this.#size < BATCH_BYTES) return;
    // zlib returns a slice of a larger buffer, and copying it lets that buffer be freed.
    this.#batches.push(Buffer.from(deflateRawSync(this.#current.join(), { level: 1 })));
    this.#current = [];
    this.#size = 0;
  }

  *entries(): Generator<Entry> {
    for (const batch of this.#batches) yield* JSON.parse(`[${inflateRawSync(batch).toString()}]`) as Entry[];
    yield* JSON.parse(`[${this.#current.join()}]`) as Entry[];
  }
}
