import { indexBy } from "../util/collections.ts";
import { objectKey } from "../model/objects.ts";
import { type Finding, isAtLeast, type KnownFinding } from "../model/report.ts";

/** A workload's pods come and go, so its findings are known by their owner. */
function identity({ rule, object }: KnownFinding): string {
  return `${rule} ${objectKey({ ...object, name: object.owner ?? object.name })}`;
}

/** Marks as accepted each finding that an earlier report has, at the same severity or a higher one. */
export function acceptKnown(findings: readonly Finding[], baseline: readonly KnownFinding[]): Finding[] {
  const severities = new Map(
    [...indexBy(baseline, (known) => [identity(known)])].map(([key, group]) => [
      key,
      new Set(group.map(({ severity }) => severity)),
    ]),
  );
  return findings.map((finding) => {
    const known = [...(severities.get(identity(finding)) ?? [])];
    return known.some((severity) => isAtLeast(severity, finding.severity)) ? { ...finding, accepted: true } : finding;
  });
}
