import { type Conclusion, EXIT, type ExitCode, exitCodeOf } from "../model/conclusion.ts";
import type { Gap } from "../model/source.ts";
import type { ExtraRoles } from "../rules/role.ts";
import { THE_ROLE } from "../util/problem.ts";
import { PROGRAM } from "./args/command.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";

export const EXIT_CODES_HELP =
  "Exit codes: 0 all is well, 1 something is wrong, 2 could not run, 3 nothing found, but not all could be judged.";

export interface Ending extends Partial<ExtraRoles> {
  readonly "allow-partial": boolean;
  /** Set if the output is for people, and has just told them what the answer lacks. */
  readonly hasToldWhy?: boolean;
}

/** Gives the exit code of an answer. If that is 3, it says on stderr why, and what to do. */
export function finish(conclusion: Conclusion, ending: Ending, io: IO): ExitCode {
  const code = exitCodeOf(conclusion, ending["allow-partial"]);
  const [first, ...others] = conclusion.doubts;
  if (code !== EXIT.partial || !first) return code;

  const more = others.length > 0 ? `, and ${others.length} more` : "";
  const why = ending.hasToldWhy ? "" : ` (${first.reason}${more})`;
  const step = nextStep(conclusion.doubts, ending);
  const advice = step === undefined ? "To accept that, pass --allow-partial" : `${step}, or pass --allow-partial`;
  notify(io, `warning: the answer is partial${why}. ${advice}.`);
  return code;
}

function nextStep(doubts: readonly Gap[], { exec, kubelet }: Ending): string | undefined {
  if (doubts.some(({ code, nextStep }) => code === "forbidden" && nextStep === undefined)) {
    const flags = [exec && "--exec", kubelet && "--kubelet"].filter(Boolean);
    return `Ask for ${flags.length > 0 ? `the roles that "${PROGRAM} rules --role ${flags.join(" ")}" prints` : THE_ROLE}`;
  }
  const own = doubts.find((doubt) => doubt.nextStep)?.nextStep;
  return own ?? (doubts.some(({ code }) => code === "failed") ? "Read it again" : undefined);
}
