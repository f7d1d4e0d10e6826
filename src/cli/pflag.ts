import { Problem } from "../util/problem.ts";
import { FLAG_NAMES, flagInfo } from "./flags.ts";

const KNOWN = new Set<string>([...FLAG_NAMES, "help", "version"]);
const TAKES_VALUE = new Set<string>(FLAG_NAMES.filter((name) => flagInfo(name).value));
const LONG_NAMES = new Map<string | undefined, string>([
  ["h", "help"],
  ...FLAG_NAMES.map((name) => [flagInfo(name).short, name] as const),
]);

export interface Normalized {
  readonly words: string[];
  /** The first flag that no command has. What follows it cannot be read, and is left out. */
  readonly unknownFlag?: string;
}

/**
 * Rewrites flags as `--name=value`, reading them as kubectl does: `-ojson` and `-Ao json` work, a value may start
 * with a dash, and a switch never takes the next word. yargs alone would read all three differently.
 */
export function normalizeFlags(argv: readonly string[]): Normalized {
  const rest = [...argv];
  const words: string[] = [];
  const add = (name: string, attached: string | undefined): void => {
    const value = attached ?? (TAKES_VALUE.has(name) ? rest.shift() : "true");
    if (value === undefined) throw new Problem(`--${name} needs a value`, `Write it as --${name}=VALUE.`);
    words.push(`--${name}=${value}`);
  };
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") return { words: [...words, word, ...rest] };
    const [, long, longValue] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const [, letter, tail = ""] = /^-([^-])(.*)$/s.exec(word) ?? [];
    if (long !== undefined) {
      if (!KNOWN.has(long)) return { words, unknownFlag: `--${long}` };
      add(long, longValue);
    } else if (letter !== undefined) {
      const name = LONG_NAMES.get(letter);
      if (name === undefined) return { words, unknownFlag: `-${letter}` };
      const isValue = tail.startsWith("=") || (TAKES_VALUE.has(name) && tail !== "");
      add(name, isValue ? tail.replace(/^=/, "") : undefined);
      if (!isValue && tail !== "") rest.unshift(`-${tail}`);
    } else words.push(word);
  }
  return { words };
}
