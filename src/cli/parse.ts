import { Parser } from "yargs/helpers";
import { Problem } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { type Command, COMMANDS, commandNamed, PROGRAM, spellings } from "./commands.ts";
import { FLAG_NAMES, type FlagName } from "./flags.ts";
import { normalizeFlags } from "./pflag.ts";
import { didYouMean } from "./suggest.ts";

export interface GivenFlags {
  /** Each flag's values, in the order given. */
  readonly flags: Readonly<Partial<Record<FlagName | "help" | "version", readonly string[]>>>;
}

export interface Invocation extends GivenFlags {
  readonly command: Command;
  readonly operands: readonly string[];
}

export type Request = Invocation | { readonly helpOn: Command | undefined };

interface Words extends GivenFlags {
  readonly positionals: readonly string[];
  readonly unknownFlag?: string;
}

/** Sorts the words into flags and the rest, without judging whether they go together. */
export function readWords(argv: readonly string[]): Words {
  const { words, unknownFlag } = normalizeFlags(argv);
  // The parser alone: a whole yargs instance takes longer to set up than a small cluster takes to inspect.
  const given = Parser(words, {
    string: FLAG_NAMES,
    configuration: { "camel-case-expansion": false, "parse-positional-numbers": false },
  });
  const present = [...FLAG_NAMES, "help", "version"].filter((flag) => flag in given);
  const flags = Object.fromEntries(present.map((flag) => [flag, [given[flag]].flat().map(String)]));
  return { positionals: given._.map(String), flags, unknownFlag };
}

export function parseCommandLine(argv: readonly string[]): Request {
  const { positionals, flags, unknownFlag } = readWords(argv);
  const [name, ...operands] = positionals;
  if (name === undefined && flags.version) return parseCommandLine(["version"]);
  if (name === "help") return { helpOn: operands[0] === undefined ? undefined : findCommand(operands[0]) };
  const command = name === undefined ? undefined : findCommand(name);
  if (flags.help || argv.length === 0) return { helpOn: command };

  const accepted = (command?.flags ?? FLAG_NAMES).map((flag) => `--${flag}`);
  const unknown =
    unknownFlag ??
    Object.keys(flags)
      .map((flag) => `--${flag}`)
      .find((flag) => !accepted.includes(flag));
  if (unknown !== undefined)
    throw new Problem(`unknown flag ${unknown}`, didYouMean(unknown, accepted) + seeHelp(command));
  if (!command) throw new Problem("no command given", `Add pods, nodes, services or all. ${seeHelp()}`);
  const surplus = operands[command.maxOperands];
  if (surplus !== undefined) throw new Problem(`unexpected argument ${quoted(surplus)}`, seeHelp(command));
  return { command, operands, flags };
}

function findCommand(name: string): Command {
  const command = commandNamed(name);
  if (command) return command;
  throw new Problem(`unknown command ${quoted(name)}`, didYouMean(name, COMMANDS.flatMap(spellings)) + seeHelp());
}

function seeHelp(command?: Command): string {
  return `See "${PROGRAM}${command ? ` ${command.name}` : ""} --help".`;
}
