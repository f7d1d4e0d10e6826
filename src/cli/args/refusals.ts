import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { type Command, PROGRAM, spellings } from "./command.ts";
import { didYouMean } from "./suggest.ts";

export function unknownCommand(name: string, commands: readonly Command[]): Problem {
  return new Problem(`unknown command ${quoted(name)}`, didYouMean(name, commands.flatMap(spellings)) + seeHelp());
}

export function missingCommand(): Problem {
  return new Problem("no command given", `Add pods, nodes, services or all. ${seeHelp()}`);
}

export function unknownFlag(typed: string, acceptedNames: readonly string[], command?: Command): Problem {
  const accepted = acceptedNames.map((name) => `--${name}`);
  return new Problem(`unknown flag ${typed}`, didYouMean(typed, accepted) + seeHelp(command));
}

export function surplusOperand(operand: string, command: Command): Problem {
  return new Problem(`unexpected argument ${quoted(operand)}`, seeHelp(command));
}

function seeHelp(command?: Command): string {
  return `See "${PROGRAM}${command ? ` ${command.name}` : ""} --help".`;
}
