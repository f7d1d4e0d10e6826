import type { Bytes } from "./bytes.ts";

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
