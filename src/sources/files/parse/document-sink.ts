import { ShapeError } from "../../../resources/shapes/shape.ts";
import { SyntaxFault } from "../../../util/syntax.ts";

/** Takes a text's documents, with the items of a list one by one, so that no list is ever held whole. */
export interface DocumentSink {
  /** Called when a list begins, with the fields that precede its items. */
  listStart(head: unknown): void;
  item(value: unknown, line: number): void;
  /** Called at the end of a document. The value lacks the items that were passed to `item`. */
  document(value: unknown, line: number): void;
  /** Called for each line of a terminal's own text, such as a prompt or a warning, after the first document has begun. */
  noise?(line: string): void;
}

export interface Splitter {
  write(piece: Buffer): void;
  end(): void;
}

/** etcd stores at most 1.5 MB for an object, but indented text can be ten times as large. */
const MAX_OBJECT_BYTES = 32_000_000;

export function checkObjectSize(length: number, line: number): void {
  if (length > MAX_OBJECT_BYTES)
    throw new SyntaxFault(`past the limit of ${MAX_OBJECT_BYTES / 1e6} MB for one object, at line ${line}`);
}

/** For a sink that is handed a value which parses, but has the wrong shape. */
export function faultAt(line: number, what: string): ShapeError {
  return new ShapeError(`at line ${line}, ${what}`);
}
