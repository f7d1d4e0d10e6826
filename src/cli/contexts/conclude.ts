import { type Conclusion, EXIT, type ExitCode } from "../../model/conclusion.ts";
import type { AcrossContexts } from "../../model/contexts.ts";
import type { Gap } from "../../model/source.ts";
import { Problem } from "../../util/problem.ts";
import { listed, quoted } from "../../util/words.ts";
import { finish } from "../exit-code.ts";
import type { IO } from "../io.ts";
import { notify, reportFailure } from "../messages.ts";

interface ContextsEnding<T> {
  readonly conclusionOf: (value: T) => Conclusion;
  readonly allowPartial: boolean;
  /** Whether people read the output, which then tells them why a context failed. */
  readonly isForPeople: boolean;
}

/** Gives the exit code of a run on several contexts, and says on stderr what the run lacks. */
export function conclude<T>({ results, failures }: AcrossContexts<T>, ending: ContextsEnding<T>, io: IO): ExitCode {
  const { conclusionOf, allowPartial, isForPeople } = ending;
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
  const conclusions = results.map(({ context, value }) => ({ context, ...conclusionOf(value) }));
  const incomplete = [...failures, ...conclusions.filter(({ doubts }) => doubts.length > 0)];
  const names = listed(incomplete.map(({ context }) => quoted(context)));
  const doubt: Gap = { code: "unknown-fact", reason: `${names} could not be inspected in full` };
  const isWrong = conclusions.some((conclusion) => conclusion.isWrong);
  return finish({ isWrong, doubts: incomplete.length > 0 ? [doubt] : [] }, { "allow-partial": allowPartial }, io);
}
