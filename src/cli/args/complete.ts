import { Parser } from "yargs/helpers";
import { printable } from "../../output/terminal/escape.ts";
import { Problem } from "../../util/problem.ts";
import type { IO } from "../io.ts";
import { allFlagNames, allFlags, type Command, commandNamed } from "./command.ts";
import { type Candidates, type CompletionContext, type Flags, type FlagValues, inHelpOrder } from "./flag.ts";
import { PARSER_SETTINGS, textsOf } from "./parser-settings.ts";
import { hasFlag, rewriteSpellings } from "./pflag.ts";

/** The first argument with which kubectl's completion script calls the plugin. */
export const COMPLETE = "__complete";

// The last line of an answer tells kubectl whether the shell should offer file names.
const OFFER_FILES = ":0";
const NO_FILES = ":4";
/** Stands in for the word being completed, to see whether a flag takes it. No argument can contain it. */
const CURSOR = "\0";

/** Answers kubectl's completion request. The last word is the one being completed. */
export async function complete(argv: readonly string[], commands: readonly Command[], io: IO): Promise<void> {
  const current = argv.at(-1) ?? "";
  // The shell itself keeps the `--flag=` in front of a value.
  const [, attachedFlag = "", prefix = current] = /^(-[^=]+=)(.*)$/s.exec(current) ?? [];
  let found: Candidates = [];
  try {
    found = await candidates([...argv.slice(0, -1), attachedFlag + CURSOR], prefix, commands, io);
  } catch (error) {
    // An error message would land in the middle of the user's command line, so nothing is offered instead.
    if (!(error instanceof Problem)) throw error;
  }
  io.stdout.write(`${answerLines(found, prefix).join("\n")}\n`);
}

function answerLines(found: Candidates, prefix: string): string[] {
  if (found === "files") return [OFFER_FILES];
  const lines = found
    .map((candidate) => (typeof candidate === "string" ? ([candidate] as const) : candidate))
    .filter(([word]) => word.startsWith(prefix) && word === printable(word))
    .map((columns) => columns.join("\t"));
  return [...lines, NO_FILES];
}

async function candidates(
  argv: readonly string[],
  prefix: string,
  commands: readonly Command[],
  io: IO,
): Promise<Candidates> {
  const known = allFlags(commands);
  const words = rewriteSpellings(argv, known);
  if (words.unknownFlag !== undefined) return [];
  const [name, ...operands] = words.positionals.filter((word) => word !== CURSOR);
  const command = commandNamed(name ?? "", commands);

  // The line is unfinished, so it is parsed but not validated.
  const parsed = Parser([...words.flags], { configuration: PARSER_SETTINGS });
  const flagAtCursor = [...known.keys()].find((each) => textsOf(parsed[each]).includes(CURSOR));
  const context: CompletionContext = {
    prefix,
    operands,
    io,
    hasFlag: (flagName) => hasFlag(words, flagName),
    readFlags<F extends Flags>(flags: F) {
      const values = Object.entries(flags).map(([flagName, flag]) => {
        const texts = flagName === flagAtCursor ? [] : textsOf(parsed[flagName]);
        return [flagName, flag.read(texts, flagName)];
      });
      return Object.fromEntries(values) as FlagValues<F>;
    },
  };

  if (flagAtCursor !== undefined) {
    const flag = command?.flags[flagAtCursor] ?? known.get(flagAtCursor);
    return flag?.complete?.(context) ?? [];
  }
  if (prefix.startsWith("-")) {
    const names = command ? inHelpOrder(command.flags).map(([each]) => each) : allFlagNames(commands);
    const describe = (each: string): string => (command?.flags[each] ?? known.get(each))?.describe ?? "";
    return [...names.map((each) => [`--${each}`, describe(each)] as const), ["--help", "Show help"]];
  }
  if (name === undefined || (name === "help" && operands.length === 0)) {
    return commands.map((each) => [each.name, each.summary]);
  }
  if (!command?.operands || operands.length >= command.operands.max) return [];
  return command.operands.complete?.(context) ?? [];
}
