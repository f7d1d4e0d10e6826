import yaml from "js-yaml";
import { messageOf } from "./problem.ts";
import { type LoadOptions, SharedAnchors } from "./yaml-anchors.ts";
import { MANIFEST_SCHEMA, SAVED_SCHEMA } from "./yaml-schemas.ts";

/** Text that does not parse. The message gives the place but no excerpt, which could hold a credential. */
export class SyntaxFault extends Error {}

export const MAX_NESTING = 200;
/** How many values aliases may add to a YAML text. kubectl writes no aliases at all. */
const MAX_ALIASED_VALUES = 1_000_000;

/** Where a line of a piece of text, counted from 0, stands in its file. */
export type LineOf = (index: number) => number;
const fromTheTop: LineOf = (index) => index + 1;

/** kubectl lets a kubeconfig or manifest repeat a key. In saved objects a repeated key means that the file is damaged. */
type Content = "objects" | "configuration" | "manifest";

function loadOptions(content: Content): LoadOptions {
  const schema = content === "manifest" ? MANIFEST_SCHEMA : SAVED_SCHEMA;
  return { schema, json: content !== "objects", maxDepth: MAX_NESTING };
}

/** Parses the pieces of one YAML file in turn. They share its anchors, and its allowance for aliases. */
export class YAMLParser {
  readonly #options: LoadOptions;
  readonly #anchors: SharedAnchors;
  readonly #sizes = new WeakMap<object, number>();
  #allowance = MAX_ALIASED_VALUES;

  constructor(content: Content = "objects") {
    this.#options = loadOptions(content);
    this.#anchors = new SharedAnchors(this.#options);
  }

  /** Parses a piece, which is at most one document and ends in a newline. */
  parsePiece(text: string, lineOf: LineOf): unknown[] {
    return this.#parse(text, lineOf, () => this.#anchors.load(text));
  }

  parseWhole(text: string): unknown[] {
    return this.#parse(text, fromTheTop, () => yaml.loadAll(text, undefined, this.#options));
  }

  #parse(text: string, lineOf: LineOf, load: () => unknown[]): unknown[] {
    let documents: unknown[];
    try {
      documents = load();
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      const index = (error.mark as yaml.Mark | undefined)?.line;
      const place = index === undefined ? "" : ` at line ${lineOf(index)}`;
      if (error.reason.includes("maxDepth")) throw tooDeep(place);
      // The reason is cut at a quotation mark or a tag's "!", because what follows quotes the input.
      throw new SyntaxFault(`not valid YAML${place}: ${error.reason.replace(/\s*["!].*/s, "")}`);
    }
    const mayHaveAlias = /[-:[,]\s*\*/.test(text);
    if (mayHaveAlias) this.#allowance -= Math.max(0, this.#expandedSize(documents, 0) - text.length);
    if (this.#allowance < 0)
      throw new SyntaxFault(`YAML whose aliases expand to more than ${MAX_ALIASED_VALUES.toLocaleString("en")} values`);
    return documents;
  }

  /** A long text counts as one value for each 100 characters. */
  #expandedSize(value: unknown, depth: number): number {
    if (typeof value !== "object" || value === null) return typeof value === "string" ? 1 + value.length / 100 : 1;
    let size = this.#sizes.get(value);
    if (size === undefined && depth <= MAX_NESTING) {
      // A value that is met again while it is being counted contains itself, so it expands without end.
      this.#sizes.set(value, Infinity);
      size = Object.values(value).reduce<number>((sum, child) => sum + this.#expandedSize(child, depth + 1), 1);
      this.#sizes.set(value, size);
    }
    return size ?? Infinity;
  }
}

export function parseYAML(text: string, content?: Content): unknown[] {
  return new YAMLParser(content).parseWhole(text);
}

export function tooDeep(place: string): SyntaxFault {
  return new SyntaxFault(`nested deeper than the limit of ${MAX_NESTING} levels${place}`);
}

/** Pass `lineOf` for a piece of a file. If V8 gives no position, the error then names the first line of the piece. */
export function parseJSON(text: string, lineOf?: LineOf): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (/^\s*</.test(text)) throw new SyntaxFault("a web page, not valid JSON");
    const message = messageOf(error);
    const position = Number(/at position (\d+)/.exec(message)?.[1]);
    if (message.includes("end of JSON") || position >= text.trimEnd().length) {
      throw new SyntaxFault("JSON that ends too early");
    }
    const exactly = ` at line ${(lineOf ?? fromTheTop)(countLines(text.slice(0, position)))}`;
    const place = !Number.isNaN(position) ? exactly : lineOf ? ` in the object that starts at line ${lineOf(0)}` : "";
    const cause = message.includes("after JSON") ? ": more text follows the first document" : "";
    throw new SyntaxFault(`not valid JSON${place}${cause}`);
  }
}

/** The number of line ends. */
export function countLines(text: string | Buffer): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Windows tools add a byte-order mark, and PowerShell's `>` writes UTF-16. */
export function encodingOf([first, second, third, fourth]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if ((first === 0xff && second === 0xfe) || (first && second === 0 && third && fourth === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second && third === 0 && fourth) ? "utf-16be" : "utf-8";
}

export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}
