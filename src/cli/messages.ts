import { messageOf, Problem } from "../util/problem.ts";
import { paragraph, printable } from "../output/terminal/text.ts";
import type { IO } from "./io.ts";

/** Writes to stderr. Logs get each message on one line, where it can be searched for. */
export function notify({ stderr }: IO, message: string): void {
  const lines = stderr.columns === undefined ? [printable(message)] : paragraph(message, stderr);
  stderr.write(`${lines.join("\n")}\n`);
}

/** The one place where a failure becomes words. */
export function reportFailure(io: IO, error: unknown): void {
  const isExpected = error instanceof Problem;
  notify(io, `error: ${isExpected ? "" : "unexpected failure: "}${messageOf(error)}`);
  const nextStep = isExpected
    ? error.nextStep
    : "This is a bug in the plugin. Please report it with the command you ran.";
  for (const line of nextStep.trim().split("\n")) notify(io, line);
}
