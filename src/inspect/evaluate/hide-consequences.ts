import {
  type Finding,
  findingKey,
  keyOfFinding,
  knownFindingKey,
  MAX_RELATED,
  type ObjectRef,
  refTo,
} from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { resourceOf } from "../../resources/index.ts";
import { kindKey, objectKey } from "../../resources/reference.ts";
import { countOf } from "../../resources/resource.ts";
import { CAUSATIONS } from "../../rules/causes.ts";
import { groupBy, indexBy, unique } from "../../util/collections.ts";
import { withoutGrace } from "./grace.ts";

/** For each finding that others explain, those others. */
export type Causes = ReadonlyMap<Finding, readonly Finding[]>;

export function findCauses(findings: readonly Finding[], cluster: Snapshot): Causes {
  const byRuleAndObject = new Map(findings.map((finding) => [keyOfFinding(finding), finding]));
  const causesOf = (finding: Finding): Finding[] => {
    const object = cluster.find(finding.object);
    if (!object) return [];
    return CAUSATIONS.filter(({ hides }) => hides.some((id) => id === finding.rule)).flatMap(({ causes, blames }) => {
      const blamed = blames(object, cluster);
      const causesOn = (ref: ObjectRef): Finding[] =>
        causes.flatMap((rule) => byRuleAndObject.get(findingKey(rule, ref)) ?? []);
      // A Service can blame thousands of pods, so this stops at the first that has no such finding.
      return blamed.every((ref) => causesOn(ref).length > 0) ? blamed.flatMap(causesOn) : [];
    });
  };
  return new Map(findings.map((finding) => [finding, unique(causesOf(finding))]));
}

/**
 * Drops each finding that another in the same report explains, and credits it to that one. An accepted finding hides no
 * new one, because the run would then pass although something has got worse.
 */
export function hideConsequences(
  findings: readonly Finding[],
  causes: Causes,
  accepted: ReadonlySet<Finding>,
): Finding[] {
  const mayHide = (cause: Finding, consequence: Finding): boolean => !accepted.has(cause) || accepted.has(consequence);
  const links = findings.flatMap((consequence) =>
    (causes.get(consequence) ?? [])
      .filter((cause) => mayHide(cause, consequence))
      .map((cause) => ({ cause, consequence })),
  );
  const hidden = new Set(links.map(({ consequence }) => consequence));
  const linksByCause = indexBy(links, ({ cause }) => [keyOfFinding(cause)]);

  // A cause can itself be hidden by another. Its consequences are then credited to the finding that is shown.
  const allConsequences = (cause: Finding): Finding[] =>
    (linksByCause.get(keyOfFinding(cause)) ?? []).flatMap(({ consequence }) => [
      consequence,
      ...allConsequences(consequence),
    ]);
  return findings
    .filter((finding) => !hidden.has(finding))
    .map((shown) => {
      // What a lasting fault explains will not settle by itself.
      const hasLastingCause = causes.get(shown)?.some(({ settling }) => !settling);
      const credited = credit(hasLastingCause ? withoutGrace(shown) : shown, unique(allConsequences(shown)));
      return accepted.has(shown) ? { ...credited, accepted: true } : credited;
    });
}

function credit(cause: Finding, hidden: readonly Finding[]): Finding {
  if (hidden.length === 0) return cause;
  const own = objectKey(cause.object);
  const others = hidden.map(({ object }) => refTo(object)).filter((ref) => objectKey(ref) !== own);
  const explained = groupBy(hidden, ({ rule, object }) => `${rule} ${kindKey(object)}`).map(([first, ...rest]) => {
    const isOwn = rest.length === 0 && objectKey(first.object) === own;
    const resource = resourceOf(first.object);
    const where = isOwn ? `this ${resource.singular}` : countOf(rest.length + 1, resource);
    return `this also explains ${first.rule} on ${where}`;
  });
  const hidesError = hidden.some(({ severity }) => severity === "error");
  const distinct = groupBy(hidden.map(withoutGrace), (finding) => `${finding.severity} ${knownFindingKey(finding)}`);
  return {
    ...cause,
    severity: cause.severity === "warning" && hidesError ? "error" : cause.severity,
    evidence: [...cause.evidence, ...explained],
    related: groupBy([...cause.related, ...others], objectKey)
      .slice(0, MAX_RELATED)
      .map(([ref]) => ref),
    explains: distinct.map((group) => {
      const [{ rule, severity, object }] = group;
      return { rule, severity, object, signature: unique(group.flatMap(({ signature }) => signature)) };
    }),
  };
}
