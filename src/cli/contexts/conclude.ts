import type { AcrossContexts } from "../../model/contexts.ts";
import { Problem } from "../../util/problem.ts";
import { listed, quoted } from "../../util/words.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { IO } from "../io.ts";
import { notify, reportFailure } from "../messages.ts";

interface Ending<T> {
  /** The code that a run on that context alone would have. */
  readonly codeOf: (value: T) => ExitCode;
  readonly allowPartial: boolean;
  /** Whether people read the output, which then tells them why a context failed. */
  readonly isForPeople: boolean;
}

/** Gives the exit code of a run on several contexts, and says on stderr what the run lacks. */
export function conclude<T>({ results, failures }: AcrossContexts<T>, ending: Ending<T>, io: IO): ExitCode {
  const { codeOf, allowPartial, isForPeople } = ending;
  if (!isForPeople) {
    for (const { context, reason } of failures)
      notify(io, `warning: context ${quoted(context)} was not inspected: ${reason}`);
  }
  if (results.length === 0) {
    reportFailure(
      io,
      new Problem("no context could be inspected", "See why above, or try one of them with --context."),
    );
    return EXIT.failure;
  }
  if (results.some(({ value }) => codeOf(value) === EXIT.findings)) return EXIT.findings;

  const incomplete = [...failures, ...results.filter(({ value }) => codeOf(value) === EXIT.partial)];
  if (incomplete.length === 0 || allowPartial) return EXIT.clean;
  const names = listed(incomplete.map(({ context }) => quoted(context)));
  notify(io, `warning: ${names} could not be inspected in full. To accept that, pass --allow-partial.`);
  return EXIT.partial;
}
