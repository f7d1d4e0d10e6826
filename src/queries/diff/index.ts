import type { Inspection } from "../../inspect/inspect.ts";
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
    reach: new Reach(name, inspection.cluster, scope.namespace),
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
