import { type Finding, isAtLeast, type Report, type Severity } from "./report.ts";
import { distinctGaps, type Gap } from "./source.ts";
import type { ServiceVerdict } from "./verdict.ts";

export const EXIT = { clean: 0, wrong: 1, failure: 2, partial: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export type FailLevel = Severity | "never";

export interface ExitPolicy {
  readonly failOn: FailLevel;
  readonly allowPartial: boolean;
}

/** What the answer of any command comes to. */
export interface Conclusion {
  readonly isWrong: boolean;
  /** Why something may be wrong although nothing was found. */
  readonly doubts: readonly Gap[];
}

/** Every command that can answer gets its exit code here. */
export function exitCodeOf({ isWrong, doubts }: Conclusion, allowPartial: boolean): ExitCode {
  if (isWrong) return EXIT.wrong;
  return doubts.length > 0 && !allowPartial ? EXIT.partial : EXIT.clean;
}

/** For an answer that judges nothing, and so can only be whole or partial. */
export function partialIf(doubts: readonly Gap[]): Conclusion {
  return { isWrong: false, doubts };
}

export function concludeReport(report: Report, failOn: FailLevel): Conclusion {
  const { findings, verdicts = [] } = report;
  return {
    isWrong: findings.some((each) => failsRun(each, failOn)) || verdicts.some((each) => verdictFailsRun(each, failOn)),
    doubts: doubtsOf(report),
  };
}

export function failsRun({ severity, accepted }: Finding, failOn: FailLevel): boolean {
  return failOn !== "never" && !accepted && isAtLeast(severity, failOn);
}

export function verdictFailsRun({ state }: ServiceVerdict, failOn: FailLevel): boolean {
  return failOn !== "never" && (state === "fails" || state === "partly");
}

/** All that keeps a report without findings from meaning that all is well. */
export function doubtsOf(report: Report): Gap[] {
  const { unread, findings, verdicts = [] } = report;
  const unknown = verdicts.filter(({ state }) => state === "unknown");
  const doubts: Gap[] = [
    ...unread,
    ...unprovenAmong(findings),
    ...unknown.map(({ object }): Gap => ({ code: "unknown-fact", reason: `Service ${object.name} cannot be judged` })),
    ...nothingJudged(report),
  ];
  return distinctGaps(doubts);
}

export function unprovenAmong(findings: readonly Finding[]): Gap[] {
  return findings.flatMap(({ unproven, accepted }) =>
    unproven && unproven.wouldBe !== "info" && !accepted ? unproven.gap : [],
  );
}

export function nothingJudged({ unjudged }: Report): Gap[] {
  return unjudged.length > 0 ? [{ code: "unknown-fact", reason: `no ${unjudged.join(" or ")} could be judged` }] : [];
}
