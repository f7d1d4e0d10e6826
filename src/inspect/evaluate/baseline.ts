import { type Baseline, type BaselineEntry, FIRST_RULES } from "../../model/baseline.ts";
import { type Finding, isAtLeast, knownFindingKey, MAX_RELATED, type ObjectRef } from "../../model/report.ts";
import { objectKey } from "../../resources/reference.ts";
import { indexBy, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { allCausesOf, type Causes } from "./hide-consequences.ts";

/** The findings that an earlier report has, shown or hidden, at the same severity or a higher one. */
export function acceptedFindings(
  findings: readonly Finding[],
  causes: Causes,
  { findings: entries }: Baseline,
): Set<Finding> {
  const allKnown = entries.flatMap((entry) => [entry, ...(entry.explains ?? [])]);
  const knownSeverities = new Map(
    [...indexBy(allKnown, (known) => [knownFindingKey(known)])].map(([key, group]) => [
      key,
      new Set(group.map(({ severity }) => severity)),
    ]),
  );
  const isKnown = (finding: Finding): boolean =>
    [...(knownSeverities.get(knownFindingKey(finding)) ?? [])].some((known) => isAtLeast(known, finding.severity));

  const entriesWithoutList = indexBy(entries, (entry) => (entry.explains ? [] : [knownFindingKey(entry)]));
  const wasHidden = (finding: Finding): boolean =>
    allCausesOf(finding, causes).some((cause) =>
      entriesWithoutList.get(knownFindingKey(cause))?.some((entry) => seemsToHide(entry, finding)),
    );

  return new Set(findings.filter((finding) => isKnown(finding) || wasHidden(finding)));
}

/** The baseline could not have had a finding of a later rule. One fails the run only if the user has named its rule. */
export function markNewRules(
  findings: readonly Finding[],
  { knownRules = FIRST_RULES }: Baseline,
  namedRules: readonly string[],
): Finding[] {
  const gating = new Set([...knownRules, ...namedRules]);
  return findings.map((finding) => (gating.has(finding.rule) ? finding : { ...finding, isOfNewRule: true }));
}

export function newRuleNotes(findings: readonly Finding[]): string[] {
  const rules = unique(findings.filter(({ isOfNewRule }) => isOfNewRule).map(({ rule }) => rule));
  if (rules.length === 0) return [];
  return [
    `The baseline is older than ${listed(rules)}, whose findings do not fail this run. Record the baseline again.`,
  ];
}

/**
 * A report without `explains` shows what a finding hid only in part: other objects are under `related` until that list is
 * full, and findings on the same object are named in the evidence.
 */
function seemsToHide(entry: BaselineEntry, { rule, object }: Finding): boolean {
  if (knownFindingKey({ rule, object }) === knownFindingKey({ rule, object: entry.object })) {
    return entry.evidence.some((line) => line.startsWith(`this also explains ${rule} on `));
  }
  if (entry.related.length >= MAX_RELATED) return true;
  return entry.related.some((other) => objectKey(other) === objectKey(object) || isOfSameWorkload(other, object));
}

/** What controllers add to a workload's name for its pods: one or two hashes or numbers, which never hold a vowel. */
const GENERATED_SUFFIX = /^(-[b-df-hj-np-tv-z\d]+){1,2}$/;

/** `related` does not give a pod's owner, so only its name can show that a rollout has replaced it by this one. */
function isOfSameWorkload(other: ObjectRef, { kind, namespace, owner }: ObjectRef): boolean {
  const workload = owner?.split("/")[1];
  if (workload === undefined || other.kind !== kind || other.namespace !== namespace) return false;
  return other.name.startsWith(workload) && GENERATED_SUFFIX.test(other.name.slice(workload.length));
}
