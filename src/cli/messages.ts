import { printable } from "../output/terminal/escape.ts";
import { paragraph } from "../output/terminal/text.ts";
import { messageOf, Problem } from "../util/problem.ts";
import type { IO } from "./io.ts";

/** A problem whose next step ends in a command. That is never wrapped, so that it can be pasted. */
export class ProblemWithCommand extends Problem {}

/** Writes to stderr. A message is wrapped only on a terminal, so that it can be searched for in a log. */
export function notify({ stderr }: IO, message: string): void {
  const lines = stderr.columns === undefined ? [printable(message)] : paragraph(message, stderr);
  stderr.write(`${lines.join("\n")}\n`);
}

/** Any other error is the plugin's own fault. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  return new Problem(
    `unexpected failure: ${messageOf(error)}`,
    "This is a bug in the plugin. Please report it with the command you ran.",
  );
}

/** Prints an error and what to do about it. Every failure is printed here. */
export function reportFailure(io: IO, error: unknown): void {
  const { message, nextStep } = asProblem(error);
  notify(io, `error: ${message}`);
  if (error instanceof ProblemWithCommand) io.stderr.write(`${printable(nextStep)}\n`);
  else for (const line of nextStep.trim().split("\n")) notify(io, line);
}
