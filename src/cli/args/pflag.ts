import { Problem } from "../../util/problem.ts";
import type { Flag } from "./flag.ts";

export interface Words {
  /** The command's name and its operands. */
  readonly positionals: readonly string[];
  /** Each is written as `--name=value`. */
  readonly flags: readonly string[];
  /** The first flag that no command has. Nothing says whether it takes a value, so the words after it are dropped. */
  readonly unknownFlag?: string;
}

/**
 * Rewrites the spellings of pflag, kubectl's flag library, that yargs would read differently: `-ojson` and `-Ao json`
 * work, a value may start with a dash, and a switch never takes the next word.
 */
export function rewriteSpellings(argv: readonly string[], known: ReadonlyMap<string, Flag>): Words {
  const rest = [...argv];
  const positionals: string[] = [];
  const flags: string[] = [];

  const takesValue = (name: string): boolean => known.get(name)?.placeholder !== undefined;
  const addFlag = (name: string, attachedValue: string | undefined): void => {
    const value = attachedValue ?? (takesValue(name) ? rest.shift() : "true");
    if (value === undefined) throw new Problem(`--${name} needs a value`, `Write it as --${name}=VALUE.`);
    flags.push(`--${name}=${value}`);
  };

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") return { positionals: [...positionals, ...rest], flags };
    const [, long, longValue] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const [, letter, tail = ""] = /^-([^-])(.*)$/s.exec(word) ?? [];
    if (long !== undefined) {
      const isKnown = known.has(long) || long === "help" || long === "version";
      if (!isKnown) return { positionals, flags, unknownFlag: `--${long}` };
      addFlag(long, longValue);
    } else if (letter !== undefined) {
      const name = letter === "h" ? "help" : [...known].find(([, { short }]) => short === letter)?.[0];
      if (name === undefined) return { positionals, flags, unknownFlag: `-${letter}` };
      const tailIsValue = tail.startsWith("=") || (takesValue(name) && tail !== "");
      addFlag(name, tailIsValue ? tail.replace(/^=/, "") : undefined);
      // The rest of a group such as -Ao is read as a word of its own.
      if (!tailIsValue && tail !== "") rest.unshift(`-${tail}`);
    } else {
      positionals.push(word);
    }
  }
  return { positionals, flags };
}

export function hasFlag({ flags }: Words, name: string): boolean {
  return flags.some((word) => word.startsWith(`--${name}=`));
}
