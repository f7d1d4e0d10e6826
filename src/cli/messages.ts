import { printable } from "../output/terminal/escape.ts";
import { paragraph } from "../output/terminal/text.ts";
import { messageOf, Problem } from "../util/problem.ts";
import type { IO } from "./io.ts";

/** Writes to stderr. A message is wrapped only on a terminal, so that it can be searched for in a log. */
export function notify({ stderr }: IO, message: string): void {
  const lines = stderr.columns === undefined ? [printable(message)] : paragraph(message, stderr);
  stderr.write(`${lines.join("\n")}\n`);
}

/** Prints an error and what to do about it. Every failure is printed here. */
export function reportFailure(io: IO, error: unknown): void {
  const isExpected = error instanceof Problem;
  notify(io, `error: ${isExpected ? "" : "unexpected failure: "}${messageOf(error)}`);
  const nextStep = isExpected
    ? error.nextStep
    : "This is a bug in the plugin. Please report it with the command you ran.";
  for (const line of nextStep.trim().split("\n")) notify(io, line);
}
