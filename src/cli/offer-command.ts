// Turns a name that leads to no object, or to several, into a command that the user can run.
import { missesInWords, NotFound, probablyMeant, searchFor, SeveralFound } from "../inspect/not-found.ts";
import type { Source } from "../model/source.ts";
import { commandText } from "../output/terminal/shell.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import type { Resource } from "../resources/resource.ts";
import { Problem } from "../util/problem.ts";
import { PROGRAM } from "./args/command.ts";
import { kubectlFlags } from "./connection.ts";
import type { SourceOptions } from "./flags/source.ts";
import { ProblemWithCommand } from "./messages.ts";

/** What a command was asked about. */
export interface Question {
  readonly resource: Resource;
  readonly objects: readonly Named[];
  /** The command's name and operands, for the same question about other objects. */
  readonly wordsFor: (objects: readonly Named[]) => string[];
}

/** Gives the error to report in place of this one. Only a name that was not found causes further reads. */
export async function withOfferedCommand(
  error: unknown,
  { resource, objects, wordsFor }: Question,
  source: Source,
  flags: SourceOptions,
): Promise<unknown> {
  const commandFor = (meant: readonly Named[]): string =>
    commandText([...PROGRAM.split(" "), ...wordsFor(meant), ...sourceWords(flags)]);
  if (error instanceof SeveralFound) {
    return new ProblemWithCommand(error.message, `Choose one with -n, as in: ${commandFor(error.found.slice(0, 1))}`);
  }
  if (!(error instanceof NotFound)) return error;

  const misses = await searchFor(resource, error.missing, source);
  if (!misses.some(probablyMeant)) return error;
  const what = missesInWords(resource, misses, source.origin);
  if (!misses.every(probablyMeant)) return new Problem(what, error.nextStep);
  const replacements = new Map(misses.map((miss) => [qualifiedName(miss.asked), probablyMeant(miss)]));
  const meant = objects.map((object) => replacements.get(qualifiedName(object)) ?? object);
  const isClear = misses.every(({ elsewhere }) => elsewhere.length === 1);
  return new ProblemWithCommand(what, `${isClear ? "Run" : "Try"}: ${commandFor(meant)}`);
}

/** The flags that lead to the same files or the same cluster. They hold no credential. */
function sourceWords(flags: SourceOptions): string[] {
  if (flags.filename.length === 0) return kubectlFlags(flags);
  return [...flags.filename.flatMap((path) => ["-f", path]), ...(flags.complete ? ["--complete"] : [])];
}
