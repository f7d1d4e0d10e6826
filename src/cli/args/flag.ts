import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import type { IO } from "../io.ts";
import { onOff, type ValueType } from "./values.ts";

/** The headings under which help lists flags, in the order in which it shows them. */
export const HEADINGS = {
  scope: "Scope",
  cluster: "Cluster",
  facts: "Facts that the API may hide",
  whatIf: "What if, for a node",
  planning: "Planning",
  result: "Result",
  connection: 'Connection, as in "kubectl options"',
} as const;

/** A word that the shell may offer, alone or with a description. */
export type Candidate = string | readonly [word: string, description: string];
/** With "files", the shell offers file names itself. */
export type Candidates = readonly Candidate[] | "files";

/** What is known of a command line that is still being typed. */
export interface CompletionContext {
  /** The start of the word that is being completed. */
  readonly prefix: string;
  /** The operands that are already complete. */
  readonly operands: readonly string[];
  readonly hasFlag: (name: string) => boolean;
  /** Parses only these flags, so that a mistake in another one does not prevent completion. */
  readonly readFlags: <F extends Flags>(flags: F) => FlagValues<F>;
  readonly io: IO;
}

export type Completer = (context: CompletionContext) => Candidates | Promise<Candidates>;

interface FlagDescription {
  readonly heading: keyof typeof HEADINGS;
  readonly describe: string;
  readonly short?: string;
}

export interface Flag<T = unknown> extends FlagDescription {
  /** What help shows in place of the value. A switch has none. */
  readonly placeholder?: string;
  readonly complete?: Completer;
  /** Makes the flag's value from the text of each of its occurrences, or throws a Problem. */
  readonly read: (texts: readonly string[], name: string) => T;
}

/** Flags by their long names. */
export type Flags = Readonly<Record<string, Flag>>;
export type FlagValues<F extends Flags> = { readonly [Name in keyof F]: ReturnType<F[Name]["read"]> };

interface ValueFlag<T> extends FlagDescription {
  readonly placeholder?: string;
  readonly type: ValueType<T>;
  /** Without this, the type's choices are offered. */
  readonly complete?: Completer;
}

/** A flag with one value. As in kubectl, the last occurrence wins, and an empty one stands for the default. */
export function flag<T>(declaration: ValueFlag<T> & { readonly default: NoInfer<T> }): Flag<T>;
export function flag<T>(declaration: ValueFlag<T>): Flag<T | undefined>;
export function flag<T>(declaration: ValueFlag<T> & { readonly default?: T }): Flag<T | undefined> {
  return {
    complete: () => declaration.type.choices ?? [],
    ...declaration,
    read(texts, name) {
      const text = texts.at(-1);
      return text ? readValue(name, text, declaration.type) : declaration.default;
    },
  };
}

/** A flag that keeps the value of every occurrence. */
export function listFlag<T>(declaration: ValueFlag<T>): Flag<T[]> {
  return {
    complete: () => declaration.type.choices ?? [],
    ...declaration,
    read: (texts, name) => texts.map((text) => readValue(name, text, declaration.type)),
  };
}

/** A flag that is off unless it is given. It takes a value only after an equals sign, as in `--exec=false`. */
export function switchFlag(description: FlagDescription): Flag<boolean> {
  return flag({ ...description, type: onOff, default: false });
}

export function readValue<T>(name: string, text: string, type: ValueType<T>): T {
  const value = type.parse(text);
  if (value === undefined) throw new Problem(`invalid value ${quoted(text)} for --${name}`, `Use ${type.expected}.`);
  return value;
}

/** Sorts the flags by heading. Under one heading they keep the order of their declaration. */
export function inHelpOrder(flags: Flags): [name: string, flag: Flag][] {
  const entries = Object.entries(flags);
  return Object.keys(HEADINGS).flatMap((heading) => entries.filter(([, each]) => each.heading === heading));
}

export const completeFiles: Completer = () => "files";

/** For a value whose items are joined by commas. It offers each candidate that is not yet there, after those that are. */
export function nextInList(prefix: string, candidates: readonly Candidate[]): Candidate[] {
  const earlier = prefix.split(",").slice(0, -1);
  return candidates.flatMap((candidate): Candidate[] => {
    const word = typeof candidate === "string" ? candidate : candidate[0];
    if (earlier.includes(word)) return [];
    const whole = [...earlier, word].join();
    return [typeof candidate === "string" ? whole : [whole, candidate[1]]];
  });
}
