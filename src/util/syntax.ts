import yaml from "js-yaml";
import { messageOf } from "./problem.ts";

/** Text that does not parse. The message gives the place but no excerpt, which could hold a credential. */
export class SyntaxFault extends Error {}

export const MAX_NESTING = 200;
/** How many values aliases may add to a YAML text. kubectl writes no aliases at all. */
const MAX_ALIASED_VALUES = 1_000_000;

/** Where a line of a piece of text, counted from 0, stands in its file. */
export type LineOf = (index: number) => number;
const fromTheTop: LineOf = (index) => index + 1;

function scalarType(tag: string, pattern: RegExp, construct: (data: string) => unknown): yaml.Type {
  const textOf = (data: unknown): string => (typeof data === "string" ? data : "");
  return new yaml.Type(`tag:yaml.org,2002:${tag}`, {
    kind: "scalar",
    resolve: (data: unknown) => pattern.test(textOf(data)),
    construct: (data: unknown) => construct(textOf(data)),
  });
}

// YAML versions disagree on what needs quotes. The only numbers in API objects are plain integers, so everything
// else that a writer left unquoted, such as a time or `1e7`, stays text.
const SCHEMA = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType("null", /^(|~|null|Null|NULL)$/, () => null),
    scalarType("bool", /^(true|True|TRUE|false|False|FALSE)$/, (data) => /^t/i.test(data)),
    scalarType("int", /^(0|-?[1-9]\d{0,14})$/, Number),
    scalarType("merge", /^<<$/, String),
  ],
  // As kubectl does, it decodes !!binary, which Python writes for bytes, and looks past every tag that it does not know.
  explicit: [
    scalarType("binary", /^[\w+/=\s]*$/, (data) => Buffer.from(data, "base64").toString()),
    ...(["scalar", "sequence", "mapping"] as const).map((kind) => new yaml.Type("", { kind, multi: true })),
  ],
});

/** Parses the pieces of one YAML file in turn. They share its anchors, and its allowance for aliases. */
export class YAMLParser {
  readonly #allowsRepeatedKeys: boolean;
  readonly #anchors = Object.create(null) as object;
  readonly #sizes = new WeakMap<object, number>();
  #allowance = MAX_ALIASED_VALUES;

  /** kubectl lets a kubeconfig or manifest repeat a key. In saved objects that is damage. */
  constructor(content: "objects" | "configuration" = "objects") {
    this.#allowsRepeatedKeys = content === "configuration";
  }

  parse(text: string, lineOf: LineOf = fromTheTop): unknown[] {
    const listener = (_: unknown, state: object): void => {
      (state as { anchorMap: object }).anchorMap = this.#anchors;
    };
    const options = { schema: SCHEMA, json: this.#allowsRepeatedKeys, maxDepth: MAX_NESTING, listener };
    let documents: unknown[];
    try {
      documents = yaml.loadAll(text, undefined, options);
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      const index = (error.mark as yaml.Mark | undefined)?.line;
      const place = index === undefined ? "" : ` at line ${lineOf(index)}`;
      if (error.reason.includes("maxDepth")) throw tooDeep(place);
      // What follows a quotation mark or a tag's "!" is a piece of the input.
      throw new SyntaxFault(`not valid YAML${place}: ${error.reason.replace(/\s*["!].*/s, "")}`);
    }
    if (/[-:[,]\s*\*/.test(text)) this.#allowance -= Math.max(0, this.#expandedSize(documents, 0) - text.length);
    if (this.#allowance < 0)
      throw new SyntaxFault(`YAML whose aliases expand to more than ${MAX_ALIASED_VALUES.toLocaleString("en")} values`);
    return documents;
  }

  /** A long text counts as one value for each 100 characters. */
  #expandedSize(value: unknown, depth: number): number {
    if (typeof value !== "object" || value === null) return typeof value === "string" ? 1 + value.length / 100 : 1;
    let size = this.#sizes.get(value);
    if (size === undefined && depth <= MAX_NESTING) {
      this.#sizes.set(value, Infinity); // Meeting it again before it is counted means that it contains itself.
      size = Object.values(value).reduce<number>((sum, child) => sum + this.#expandedSize(child, depth + 1), 1);
      this.#sizes.set(value, size);
    }
    return size ?? Infinity;
  }
}

export function parseYAML(text: string, content?: "objects" | "configuration"): unknown[] {
  return new YAMLParser(content).parse(text);
}

export function tooDeep(place: string): SyntaxFault {
  return new SyntaxFault(`nested deeper than the limit of ${MAX_NESTING} levels${place}`);
}

/** `lineOf` is given for a piece of a file. Its start then serves as the place where V8 names none. */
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
