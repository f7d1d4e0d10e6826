// Calico's selector language.
import { quoted } from "../../util/words.ts";
import { conjunction, EVERYTHING, type Selector, SelectorFault } from "./selector.ts";

export const MAX_SELECTOR_DEPTH = 64;

/** A selector that Calico may well accept, but that is nested more deeply than the plugin follows. */
export class SelectorTooDeep extends SelectorFault {}

const SPACE = /\s*/y;
const KEY = /[\w./-]{1,512}(?![\w./-])/y;
const STRING = /'[^']*'|"[^"]*"/y;
const CALL = /(all|global)\(\s*\)/y;
const COMPARISON = /==|!=|(contains|starts\s*with|ends\s*with|not\s*in|in)(?![\w./-])/y;

/** An empty selector selects everything. Throws a SelectorFault for one that is malformed. */
export function parseCalicoSelector(text: string): Selector {
  if (text.trim() === "") return EVERYTHING;
  const reader = new Reader(text);
  const selector = alternatives(reader, 0);
  if (!reader.isAtEnd()) throw reader.fault('"&&" or "||"');
  return selector;
}

function alternatives(reader: Reader, depth: number): Selector {
  const first = requirements(reader, depth);
  const operands = [first];
  while (reader.take("||")) operands.push(requirements(reader, depth));
  return operands.length > 1 ? { type: "or", operands } : first;
}

function requirements(reader: Reader, depth: number): Selector {
  const operands = [term(reader, depth)];
  while (reader.take("&&")) operands.push(term(reader, depth));
  return conjunction(operands);
}

function term(reader: Reader, depth: number): Selector {
  if (depth > MAX_SELECTOR_DEPTH) throw new SelectorTooDeep(`is nested more than ${MAX_SELECTOR_DEPTH} deep`);
  if (reader.take("!")) return { type: "not", operand: term(reader, depth + 1) };
  if (reader.take("(")) return closed(reader, alternatives(reader, depth + 1));
  if (reader.take("has(")) return closed(reader, { type: "has", key: reader.require(KEY, "a label's key") });
  const call = reader.take(CALL);
  if (call) return { type: call.startsWith("all") ? "all" : "global" };
  return comparison(reader);
}

function closed(reader: Reader, inner: Selector): Selector {
  reader.require(")", '")"');
  return inner;
}

function comparison(reader: Reader): Selector {
  const key = reader.require(KEY, "a label's key");
  const operator = reader.require(COMPARISON, 'an operator such as "=="').replace(/\s/g, "");
  if (operator === "contains") return { type: "contains", key, value: string(reader) };
  if (operator === "startswith") return { type: "starts with", key, value: string(reader) };
  if (operator === "endswith") return { type: "ends with", key, value: string(reader) };
  const operand: Selector = { type: "in", key, values: operator.endsWith("in") ? set(reader) : [string(reader)] };
  return operator === "!=" || operator === "notin" ? { type: "not", operand } : operand;
}

/** Calico allows a comma after the last value. */
function set(reader: Reader): string[] {
  reader.require("{", '"{"');
  const values: string[] = [];
  while (!reader.take("}")) {
    values.push(string(reader));
    if (reader.take(",")) continue;
    reader.require("}", '"," or "}"');
    break;
  }
  return values;
}

function string(reader: Reader): string {
  return reader.require(STRING, "a value in quotes").slice(1, -1);
}

/** Goes through the text once, and passes over white space before each token. */
class Reader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  take(token: string | RegExp): string | undefined {
    this.#advance(SPACE);
    return this.#advance(token);
  }

  require(token: string | RegExp, description: string): string {
    const found = this.take(token);
    if (found === undefined) throw this.fault(description);
    return found;
  }

  isAtEnd(): boolean {
    this.#advance(SPACE);
    return this.#at === this.#text.length;
  }

  fault(expected: string): SelectorFault {
    const place = this.isAtEnd() ? "at its end" : `before ${quoted(this.#text.slice(this.#at))}`;
    return new SelectorFault(`lacks ${expected} ${place}`);
  }

  #advance(token: string | RegExp): string | undefined {
    const found = this.#peek(token);
    this.#at += found?.length ?? 0;
    return found;
  }

  #peek(token: string | RegExp): string | undefined {
    if (typeof token === "string") return this.#text.startsWith(token, this.#at) ? token : undefined;
    token.lastIndex = this.#at;
    return token.exec(this.#text)?.[0];
  }
}
