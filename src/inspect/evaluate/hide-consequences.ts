import { type Finding, findingKey, MAX_RELATED, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { resourceOf } from "../../resources/index.ts";
import { kindKey, objectKey } from "../../resources/reference.ts";
import { countOf } from "../../resources/resource.ts";
import { CAUSATIONS } from "../../rules/causes.ts";
import { groupBy } from "../../util/collections.ts";

/** Drops each finding that another in the same report explains, and credits it to that one. */
export function hideConsequences(findings: readonly Finding[], cluster: Snapshot): Finding[] {
  const byRuleAndObject = new Map(findings.map((finding) => [findingKey(finding.rule, finding.object), finding]));
  const consequences = new Map<Finding, Set<Finding>>();
  const hidden = new Set<Finding>();

  for (const finding of findings) {
    const object = cluster.find(finding.object);
    if (!object) continue;
    for (const { causes, blames } of CAUSATIONS.filter(({ hides }) => hides.includes(finding.rule))) {
      const blamed = blames(object, cluster);
      const present = blamed.map((ref) => causes.flatMap((rule) => byRuleAndObject.get(findingKey(rule, ref)) ?? []));
      if (present.some((found) => found.length === 0)) continue;
      for (const cause of present.flat()) {
        consequences.set(cause, (consequences.get(cause) ?? new Set()).add(finding));
        hidden.add(finding);
      }
    }
  }

  // A cause can itself be hidden by another. Its consequences are then credited to the finding that is shown.
  const allConsequences = (cause: Finding): Finding[] =>
    [...(consequences.get(cause) ?? [])].flatMap((finding) => [finding, ...allConsequences(finding)]);
  return findings
    .filter((finding) => !hidden.has(finding))
    .map((cause) => credit(cause, new Set(allConsequences(cause))));
}

function credit(cause: Finding, consequences: ReadonlySet<Finding>): Finding {
  if (consequences.size === 0) return cause;
  const hidden = [...consequences];
  const own = objectKey(cause.object);
  const others = hidden.map(({ object }) => refTo(object)).filter((ref) => objectKey(ref) !== own);
  const explained = groupBy(hidden, ({ rule, object }) => `${rule} ${kindKey(object)}`).map(([first, ...rest]) => {
    const isOwn = rest.length === 0 && objectKey(first.object) === own;
    const resource = resourceOf(first.object);
    const where = isOwn ? `this ${resource.singular}` : countOf(rest.length + 1, resource);
    return `this also explains ${first.rule} on ${where}`;
  });
  const hidesError = hidden.some(({ severity }) => severity === "error");
  return {
    ...cause,
    severity: cause.severity === "warning" && hidesError ? "error" : cause.severity,
    evidence: [...cause.evidence, ...explained],
    related: groupBy([...cause.related, ...others], objectKey)
      .slice(0, MAX_RELATED)
      .map(([ref]) => ref),
  };
}
