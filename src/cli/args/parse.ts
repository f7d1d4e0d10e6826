import yargs, { type CommandModule, type Options } from "yargs";
import { EXIT, type ExitCode } from "../../model/conclusion.ts";
import { Problem } from "../../util/problem.ts";
import type { IO } from "../io.ts";
import { allFlagNames, allFlags, type Command, commandNamed } from "./command.ts";
import { type Flag, inHelpOrder } from "./flag.ts";
import { helpText } from "./help.ts";
import { PARSER_SETTINGS, textsOf } from "./parser-settings.ts";
import { hasFlag, rewriteSpellings, type Words } from "./pflag.ts";
import { missingCommand, surplusOperand, unknownCommand, unknownFlag } from "./refusals.ts";

/**
 * yargs is given this to refuse in place of a flag that no command has. It would give a meaning of its own to some of
 * those, such as `--_` and `--get-yargs-completions`.
 */
const UNKNOWN_FLAG = "--unknown-flag";
/** The message that yargs is asked to fail with when a command has too many operands. */
const TOO_MANY_OPERANDS = "too many operands";

/** Lets yargs parse and validate the command line, and run the command that it names. */
export async function dispatch(argv: readonly string[], commands: readonly Command[], io: IO): Promise<ExitCode> {
  const words = rewriteSpellings(argv.length === 0 ? ["help"] : argv, allFlags(commands));
  let exitCode: ExitCode = EXIT.clean;

  const help: CommandModule = {
    command: "help",
    describe: false,
    handler(parsed) {
      const [topic] = textsOf(parsed["--"]);
      const command = topic === undefined ? undefined : commandNamed(topic, commands);
      if (topic !== undefined && !command) throw unknownCommand(topic, commands);
      io.stdout.write(helpText(command, commands, io.stdout));
    },
  };
  const anyOtherCommand: CommandModule = {
    command: "$0",
    describe: false,
    handler() {
      const [name] = words.positionals;
      if (name !== undefined) throw unknownCommand(name, commands);
      throw words.unknownFlag === undefined ? missingCommand() : unknownFlag(words.unknownFlag, allFlagNames(commands));
    },
  };
  const modules = commands.map((command) =>
    commandModule(command, commands, words, async (operands, flags) => {
      exitCode = await command.run({ operands, flags }, io);
    }),
  );

  await yargs()
    .locale("en")
    .parserConfiguration(PARSER_SETTINGS)
    // Help and the version are printed in kubectl's manner by commands, and not by yargs.
    .help(false)
    .version(false)
    .wrap(null)
    .exitProcess(false)
    .fail(false)
    .command([...modules, help, anyOtherCommand])
    .parseAsync(yargsArguments(words, commands));
  return exitCode;
}

/**
 * Puts the command first, and turns `--help` and `--version` into the commands that they stand for. Operands go after
 * `--`, because yargs' named positionals lose values such as `-` and would also be accepted as flags.
 */
function yargsArguments(words: Words, commands: readonly Command[]): string[] {
  const [name, ...operands] = words.positionals;
  if (name === undefined && hasFlag(words, "version")) return ["version"];
  if (name === "help") return ["help", "--", ...operands];
  if (hasFlag(words, "help")) return ["help", "--", ...words.positionals];
  const command = commandNamed(name ?? "", commands);
  if (!command) return ["--", ...words.positionals];
  const flags = words.unknownFlag === undefined ? words.flags : [...words.flags, UNKNOWN_FLAG];
  return [command.name, ...flags, "--", ...operands];
}

/** yargs calls the builder of the chosen command only, so the flags of the others cost nothing. */
function commandModule(
  command: Command,
  commands: readonly Command[],
  words: Words,
  run: (operands: string[], flags: Record<string, unknown>) => Promise<void>,
): CommandModule {
  const flags = Object.entries(command.flags);
  return {
    command: command.name,
    describe: false,
    builder: (parser) =>
      parser
        // Declaring an option takes time on every run, so the flags that were not given are left out.
        .options(
          Object.fromEntries(
            flags.filter(([name]) => hasFlag(words, name)).map(([name, flag]) => [name, option(name, flag)]),
          ),
        )
        .strictOptions()
        .demandCommand(0, command.operands?.max ?? 0, undefined, TOO_MANY_OPERANDS)
        .check((parsed) => flags.map(([name]) => parsed[name]).find((value) => value instanceof Problem) ?? true)
        .fail((message: string, error: Error | undefined) => {
          throw error ?? refusal(message, command, commands, words);
        }),
    handler(parsed) {
      const values = flags.map(([name, flag]) => [name, name in parsed ? parsed[name] : flag.read([], name)] as const);
      return run(textsOf(parsed["--"]), Object.fromEntries(values));
    },
  };
}

/** Switches are strings to yargs too, as it would take `--exec=1` and `--exec=maybe` for false. */
function option(name: string, flag: Flag): Options {
  return {
    type: "string",
    // yargs lays out its own help on every run, which is slow unless there is nothing to show.
    hidden: true,
    coerce(parsed: unknown) {
      try {
        return flag.read(textsOf(parsed), name);
      } catch (error) {
        // yargs keeps only the message of an error thrown here. The command's check reports the whole Problem.
        if (error instanceof Problem) return error;
        throw error;
      }
    },
  };
}

/** Words a failure of yargs' validation as the plugin's other errors are worded. */
function refusal(message: string, command: Command, commands: readonly Command[], words: Words): Error {
  const accepted = inHelpOrder(command.flags).map(([name]) => name);
  if (words.unknownFlag !== undefined) return unknownFlag(words.unknownFlag, accepted, command);
  if (message === TOO_MANY_OPERANDS) {
    const [, ...operands] = words.positionals;
    return surplusOperand(operands[command.operands?.max ?? 0] ?? "", command);
  }
  const refused = /^Unknown arguments?: (.+)/.exec(message)?.[1]?.split(", ") ?? [];
  const name = allFlagNames(commands).find((each) => refused.includes(each)) ?? refused[0];
  return name === undefined ? new Error(message) : unknownFlag(`--${name}`, accepted, command);
}
