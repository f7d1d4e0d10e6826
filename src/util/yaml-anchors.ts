import yaml from "js-yaml";

const SAVED_VALUE_TAG = "!network-inspect/saved";
/** A value starts at the start of a line, after an indicator such as `:`, or after a tag. */
const BEFORE_VALUE = String.raw`(?:^|[-:?[{,]|!\S*[ \t])[ \t]*`;
const NAME = String.raw`[^ \t\r\n,[\]{}]+`;
// These can also match inside a string. That costs time but does no harm, as the library decides what the text means.
const ANCHOR = new RegExp(String.raw`&(?<=${BEFORE_VALUE}&)${NAME}`, "gm");
const ALIAS = new RegExp(String.raw`\*(?<=${BEFORE_VALUE}\*)${NAME}`, "gm");
const LINES_BEFORE_PIECE = 2;

export interface LoadOptions extends yaml.LoadOptions {
  readonly schema: yaml.Schema;
  readonly maxDepth: number;
}

/**
 * Carries anchors from one piece of a YAML file to the next, for which js-yaml has no option. A piece that needs them is
 * parsed as the middle entry of a sequence:
 *
 *     - [&earlier !network-inspect/saved 0]    defines the anchors of earlier pieces
 *     -
 *      PIECE, indented by one space
 *     - [*new ]                                reads back the anchors that the piece defines
 *
 * kubectl writes no anchors, so its output is parsed as it stands.
 */
export class SharedAnchors {
  readonly #options: LoadOptions;
  readonly #values = new Map<string, unknown>();

  constructor(options: LoadOptions) {
    this.#options = options;
  }

  /** Parses one piece. The line of a YAMLException is counted from the start of the piece. */
  load(piece: string): unknown[] {
    const used = this.#values.size === 0 ? [] : namesIn(piece, ALIAS).filter((name) => this.#values.has(name));
    const documents =
      used.length === 0 ? yaml.loadAll(piece, undefined, this.#options) : [this.#loadWithAnchors(piece, used)];
    if (piece.includes("&")) this.#saveAnchors(piece, used);
    return documents;
  }

  #loadWithAnchors(piece: string, used: readonly string[]): unknown {
    try {
      return this.#wrap(piece, used).value;
    } catch (error) {
      // The error may blame the wrapping sequence. With its aliases blanked, the bare piece raises an error of its own.
      const blanked = piece.replace(ALIAS, (alias) => (this.#values.has(alias.slice(1)) ? "{}" : alias));
      yaml.loadAll(blanked, undefined, this.#options);
      throw error;
    }
  }

  /** This takes a second parse, because defining the piece's own names in advance would hide an undefined alias. */
  #saveAnchors(piece: string, used: readonly string[]): void {
    const names = namesIn(piece, ANCHOR);
    if (names.length === 0) return;
    try {
      const { anchored } = this.#wrap(piece, [...used, ...names], names);
      for (const [index, name] of names.entries()) {
        // A name that only appeared inside a string has no value.
        if (anchored[index] !== undefined) this.#values.set(name, anchored[index]);
      }
    } catch (error) {
      // The piece itself has parsed. If it cannot be wrapped, a later alias of its anchors is reported as undefined.
      if (!(error instanceof yaml.YAMLException)) throw error;
    }
  }

  #wrap(
    piece: string,
    given: readonly string[],
    wanted: readonly string[] = [],
  ): { value: unknown; anchored: unknown[] } {
    const values = given.map((name) => this.#values.get(name));
    const savedValue = new yaml.Type(SAVED_VALUE_TAG, { kind: "scalar", construct: (index) => values[Number(index)] });
    const options: LoadOptions = {
      ...this.#options,
      schema: this.#options.schema.extend([savedValue]),
      maxDepth: this.#options.maxDepth + 1,
    };
    const definitions = given.map((name, index) => `&${name} ${SAVED_VALUE_TAG} ${index}`);
    const indented = piece.replace(/[^\r\n]+/g, " $&");
    const aliases = wanted.length === 0 ? "" : `- [${wanted.map((name) => `*${name} `).join()}]\n`;
    try {
      const entries = yaml.load(`- [${definitions.join()}]\n-\n${indented}${aliases}`, options) as unknown[];
      return { value: entries[1], anchored: (entries[2] ?? []) as unknown[] };
    } catch (error) {
      const mark = error instanceof yaml.YAMLException ? (error.mark as yaml.Mark | undefined) : undefined;
      if (mark) mark.line -= LINES_BEFORE_PIECE;
      throw error;
    }
  }
}

function namesIn(text: string, pattern: RegExp): string[] {
  return [...new Set(text.match(pattern))].map((match) => match.slice(1));
}
