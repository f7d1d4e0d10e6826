import type { ExitCode } from "../../model/conclusion.ts";
import type { IO } from "../io.ts";
import { type Completer, type Flag, type Flags, type FlagValues, inHelpOrder } from "./flag.ts";

export const PROGRAM = "kubectl network-inspect";

export interface Operands {
  /** How help shows them, such as `[NAME...]`. */
  readonly usage: string;
  readonly max: number;
  readonly complete?: Completer;
}

/** A command line that has been parsed and validated. */
export interface Invocation<F extends Flags> {
  readonly operands: readonly string[];
  readonly flags: FlagValues<F>;
}

export type Example = readonly [purpose: string, words: string];

export interface Command<F extends Flags = Flags> {
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly summary: string;
  /** Left out if the command takes none. */
  readonly operands?: Operands;
  readonly flags: F;
  /** The first one also appears in the overview, unless `isMinor` is set. */
  readonly examples: readonly Example[];
  readonly isMinor?: boolean;
  /** A paragraph for the end of the command's help. */
  readonly epilogue?: string;
  run(invocation: Invocation<F>, io: IO): ExitCode | Promise<ExitCode>;
}

/** Declares a command. The types of the flags that `run` receives follow from `flags`. */
export function command<F extends Flags>(declaration: Command<F>): Command<F> {
  return declaration;
}

export function spellings({ name, aliases = [] }: Pick<Command, "name" | "aliases">): string[] {
  return [name, ...aliases];
}

export function commandNamed<C extends Pick<Command, "name" | "aliases">>(
  word: string,
  commands: readonly C[],
): C | undefined {
  return commands.find((each) => spellings(each).includes(word.toLowerCase()));
}

/**
 * The flags of all commands. Flags may come before the command, so a name must have the same short form in every
 * command, and be a switch in all of them or in none.
 */
export function allFlags(commands: readonly Command[]): Map<string, Flag> {
  return new Map(commands.flatMap(({ flags }) => Object.entries(flags)));
}

/** The names of all flags, in an order that agrees with the help of each command. */
export function allFlagNames(commands: readonly Command[]): string[] {
  const names: string[] = [];
  for (const { flags } of commands) {
    let next = 0;
    for (const [name] of inHelpOrder(flags)) {
      if (!names.includes(name)) names.splice(next, 0, name);
      next = names.indexOf(name) + 1;
    }
  }
  return names;
}
