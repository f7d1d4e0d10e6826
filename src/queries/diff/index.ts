import type { Inspection } from "../../inspect/inspect.ts";
import { type Conclusion, type FailLevel, failsRun, nothingJudged, unprovenAmong } from "../../model/conclusion.ts";
import { isAtLeast } from "../../model/report.ts";
import { distinctGaps } from "../../model/source.ts";
import { diffAddresses } from "./addresses.ts";
import type { RerunOptions } from "./blindness.ts";
import { diffFindings } from "./findings.ts";
import { Reach } from "./reach.ts";
import type { Side } from "./side.ts";
import { podTurnover } from "./turnover.ts";
import type { Diff, SideName } from "./types.ts";
import { pairWarnings } from "./warnings.ts";

/** Compares two inspections that were made with the same rules and options. */
export function diffOf(earlier: Inspection, later: Inspection, options: RerunOptions): Diff {
  const { scope } = options;
  const sideOf = (name: SideName, inspection: Inspection): Side => ({
    ...inspection,
    name,
    reach: new Reach(inspection.cluster, scope.namespace),
  });
  const before = sideOf("before", earlier);
  const after = sideOf("after", later);
  return {
    before: before.report,
    after: after.report,
    scope: after.report.scope,
    findings: diffFindings(before, after, options),
    ...diffAddresses(before, after, scope),
    pods: podTurnover(before, after, scope),
    warnings: pairWarnings(earlier, later),
  };
}

/** Something is wrong if a finding that fails a run is new, or has become more severe. */
export function concludeDiff({ before, after, findings }: Diff, failOn: FailLevel): Conclusion {
  const worse = findings.changed.filter((pair) => !isAtLeast(pair.before.severity, pair.after.severity));
  const news = [...findings.added, ...worse.map((pair) => pair.after)];
  // "never" says that faults do not fail the run, and not that an answer may be partial.
  const unknown = findings.unknown.filter(({ finding }) => failsRun(finding, failOn === "never" ? "warning" : failOn));
  const doubts = [
    ...before.unread,
    ...after.unread,
    ...unknown.map(({ gap }) => gap),
    ...unprovenAmong(findings.unknown.map(({ finding }) => finding)),
    ...nothingJudged(after),
  ];
  return {
    isWrong: news.some((finding) => failsRun(finding, failOn)),
    doubts: distinctGaps(doubts),
  };
}
