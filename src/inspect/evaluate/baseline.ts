import type { Baseline } from "../../model/baseline.ts";
import { type Finding, isAtLeast, knownFindingKey, type Report, SEVERITIES } from "../../model/report.ts";
import { getOrMake } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";

/** What a baseline knows of one rule on one object or workload. */
interface Known {
  readonly signature: Set<string>;
  /** Set if the baseline does not say which fault it was. */
  acceptsAny: boolean;
}

/** The findings that an earlier report has, with the same cause, and at the same severity or a higher one. */
export function acceptedFindings(findings: readonly Finding[], baseline: Pick<Baseline, "findings">): Set<Finding> {
  const knownByKey = new Map<string, Known>();
  for (const entry of baseline.findings) {
    for (const severity of SEVERITIES.filter((each) => isAtLeast(entry.severity, each))) {
      const key = `${severity} ${knownFindingKey(entry)}`;
      const known = getOrMake(knownByKey, key, () => ({ signature: new Set<string>(), acceptsAny: false }));
      known.acceptsAny ||= entry.signature === undefined;
      for (const part of entry.signature ?? []) known.signature.add(part);
    }
  }
  const isAccepted = (finding: Finding): boolean => {
    const known = knownByKey.get(`${finding.severity} ${knownFindingKey(finding)}`);
    // A fault that has been repaired in part is still the same fault.
    return known !== undefined && (known.acceptsAny || finding.signature.every((part) => known.signature.has(part)));
  };
  return new Set(findings.filter(isAccepted));
}

/** Clusters that are built alike have objects of the same names, so another's baseline would accept faults here. */
export function requireSameCluster(baseline: Baseline, report: Report): void {
  const difference = differenceOfClusters(baseline, report);
  if (difference === undefined) return;
  throw new Problem(
    `cannot use baseline ${baseline.path}: ${difference}`,
    "Record one for this cluster, by saving this command's output with -o json.",
  );
}

/** UIDs outrank names, because a context can be renamed, and many clusters have a context of the same name. */
function differenceOfClusters(baseline: Baseline, { cluster, origin }: Report): string | undefined {
  const { serviceUID, nodeUIDs } = baseline.cluster;
  // All the nodes can be replaced in time, so it proves nothing if there is none in common.
  if (nodeUIDs.some((uid) => cluster?.nodeUIDs.includes(uid))) return undefined;
  if (serviceUID && cluster?.serviceUID) {
    return serviceUID === cluster.serviceUID
      ? undefined
      : "it is of another cluster, whose Service default/kubernetes has another UID";
  }

  const { context, server } = "files" in origin ? { context: origin.savedFrom, server: undefined } : origin;
  if (baseline.server !== undefined || server !== undefined) {
    return baseline.server && server && baseline.server !== server
      ? `it is of the cluster at ${baseline.server}, and this run is of ${server}`
      : undefined;
  }
  return baseline.context && context && baseline.context !== context
    ? `it is of context ${quoted(baseline.context)}, and this run is of ${quoted(context)}`
    : undefined;
}
