// Splits what nft prints into words, and reads the elements of its sets and maps.
import { CONCATENATION } from "../../../../resources/node-state/filter.ts";
import { malformed, type Verdict } from "./parsed.ts";

/** A word, or the words between a pair of braces. */
export type Token = string | readonly string[];

export interface Element {
  /** It is `*` for the element that stands for all other keys. */
  readonly key: string;
  /** Set in a verdict map. */
  readonly verdict?: Verdict;
}

/** Quoted text keeps its quotes. Comments and parentheses are left out, and `syn | ack` becomes one word. */
export function wordsOf(line: string): string[] {
  const words: string[] = [];
  for (const [word] of line.matchAll(/"[^"]*"?|[{}]|[^\s"{}()]+/g)) {
    if (word.startsWith('"')) {
      if (word.length === 1 || !word.endsWith('"')) throw malformed();
      if (words.at(-1) === "comment") words.pop();
      else words.push(word);
      continue;
    }
    const hasComma = word.length > 1 && word.endsWith(",");
    const bare = hasComma ? word.slice(0, -1) : word;
    const joinsFlags = words.at(-1) === "|" && /^[a-z]/.test(bare) && words.at(-2) !== "mark";
    words.push(joinsFlags ? [...words.splice(-2), bare].join("") : bare);
    if (hasComma) words.push(",");
  }
  return words;
}

export function grouped(words: readonly string[]): Token[] {
  const tokens: Token[] = [];
  let group: string[] | undefined;
  for (const word of words) {
    if (word === "{") {
      if (group) throw malformed();
      tokens.push((group = []));
    } else if (word === "}") {
      if (!group) throw malformed();
      group = undefined;
    } else (group ?? tokens).push(word);
  }
  if (group) throw malformed();
  return tokens;
}

export function printed(token: Token): string {
  return typeof token === "string" ? token : `{ ${token.join(" ").replaceAll(" ,", ",")} }`;
}

export function unquoted(word: string): string {
  return word.startsWith('"') ? word.slice(1, -1) : word;
}

/** Reads a verdict from its first word and the one after it. */
export function verdictOf(word: Token | undefined, next: Token | undefined): Verdict | undefined {
  if (word === "accept" || word === "drop" || word === "return" || word === "continue") return { action: word };
  if (word !== "jump" && word !== "goto") return undefined;
  if (typeof next !== "string") throw malformed();
  return { action: word, target: unquoted(next) };
}

/** An element with a limit or a quota of its own matches only at times. */
export function hasLimit(words: readonly string[]): boolean {
  return words.some((word) => word === "limit" || word === "quota" || word === "count");
}

/** It gives nothing if the keys do not tell what matches. */
export function elementsOf(words: readonly string[]): Element[] | undefined {
  if (hasLimit(words)) return undefined;
  const pieces: string[][] = [[]];
  for (const word of words) {
    if (word === ",") pieces.push([]);
    else pieces.at(-1)?.push(word);
  }
  return pieces.filter((piece) => piece.length > 0).map(elementOf);
}

/** Timeouts and counters stand between the key and the colon. */
function elementOf(words: readonly string[]): Element {
  const parts = words.slice(0, 1);
  for (let index = 1; words[index] === "."; index += 2) parts.push(words[index + 1] ?? "");
  const key = parts.map(unquoted).join(CONCATENATION);
  const colon = words.indexOf(":");
  return colon < 0 ? { key } : { key, verdict: verdictOf(words[colon + 1], words[colon + 2]) };
}
