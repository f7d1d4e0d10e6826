import { type Finding, isAtLeast, type KnownFinding } from "../../model/report.ts";
import { objectKey } from "../../resources/reference.ts";
import { indexBy } from "../../util/collections.ts";

/** A workload's pods are replaced all the time, so a pod's finding is matched by the workload's name. */
function baselineKey({ rule, object }: KnownFinding): string {
  return `${rule} ${objectKey({ ...object, name: object.owner ?? object.name })}`;
}

/** Marks as accepted each finding that an earlier report has, at the same severity or a higher one. */
export function acceptKnown(findings: readonly Finding[], baseline: readonly KnownFinding[]): Finding[] {
  const severities = new Map(
    [...indexBy(baseline, (known) => [baselineKey(known)])].map(([key, group]) => [
      key,
      new Set(group.map(({ severity }) => severity)),
    ]),
  );
  return findings.map((finding) => {
    const known = [...(severities.get(baselineKey(finding)) ?? [])];
    return known.some((severity) => isAtLeast(severity, finding.severity)) ? { ...finding, accepted: true } : finding;
  });
}
