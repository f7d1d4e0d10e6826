import { oncePerObject } from "../../facts/fact.ts";
import { isHidden, REDACTED } from "../../facts/redaction.ts";
import { type Finding, MAX_RELATED, refTo, type Skip } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { resourceOf } from "../../resources/index.ts";
import { kindKey, kindRef, qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import type { Check, Discrepancy, Rule } from "../../rules/rule.ts";
import { traitsOf, whyNotLive } from "../../rules/subjects.ts";
import { groupBy } from "../../util/collections.ts";
import { type GraceOptions, withGrace } from "./grace.ts";

export interface JudgeOptions extends GraceOptions {
  readonly mayBeRedacted: boolean;
  /** The flags that make a suggested kubectl command reach the cluster that was inspected. */
  readonly kubectlFlags: readonly string[];
}

export interface Judgement {
  readonly findings: Finding[];
  readonly skipped: Skip[];
  /** The objects on which the rule could not be checked. */
  readonly unchecked: readonly ObjectGap[];
  /** Whether it was checked on any object that is live. */
  readonly hasJudged: boolean;
}

/** Runs one rule over the objects in scope. */
export function judge(
  rule: Rule,
  inScope: (resource: Resource) => readonly SlimObject[],
  cluster: Snapshot,
  options: JudgeOptions,
): Judgement {
  const unreadInput = rule.needs?.map((input) => input.gap(cluster)).find(Boolean);
  const redaction = (object: SlimObject): Gap | undefined =>
    options.mayBeRedacted && isHidden(rule.compares ?? [], object, cluster) ? REDACTED : undefined;

  const findings: Finding[] = [];
  const gaps: ObjectGap[] = [];
  let judgedCount = 0;
  let hasJudged = false;
  for (const check of rule.checks) {
    for (const object of judgedBy(check, inScope(check.subject), cluster)) {
      judgedCount++;
      const verdict = unreadInput ?? redaction(object) ?? check.check(object, cluster);
      if (verdict && "code" in verdict) {
        gaps.push({ gap: verdict, object });
        continue;
      }
      hasJudged ||= whyNotLive(object, cluster) === undefined;
      if (!verdict) continue;
      const { since = rule.grace?.since?.(object, cluster), alsoUnchecked, ...discrepancy } = verdict;
      if (alsoUnchecked) gaps.push({ gap: alsoUnchecked, object });
      findings.push(withGrace(toFinding(rule, object, discrepancy, options), rule, since, options));
    }
  }
  const unknownObjects = groupBy(rule.alsoUnchecked?.(cluster) ?? [], ({ reason }) => reason).map(([gap]) => gap);
  return {
    findings,
    skipped: [...toSkips(rule, gaps, judgedCount), ...unknownObjects.map((gap) => ({ rule: rule.id, ...gap }))],
    unchecked: gaps.filter(({ gap }) => gap.code !== "not-applicable"),
    hasJudged,
  };
}

function judgedBy(check: Check, objects: readonly SlimObject[], cluster: Snapshot): readonly SlimObject[] {
  return check.judges ? objects.filter((object) => check.judges?.(object, cluster)) : usualAmong(objects, cluster);
}

/** Most rules on a kind judge the same objects, so those are picked only once. */
const usualAmong = oncePerObject((objects: readonly SlimObject[], cluster) => {
  if (!objects[0]) return objects;
  const traits = traitsOf(resourceOf(objects[0]));
  return objects.filter((object) => !traits.whyNotLive(object, cluster) && !traits.isExempt(object));
});

interface ObjectGap {
  readonly gap: Gap;
  readonly object: SlimObject;
}

/** One entry for each reason. It counts the objects only if the rule did run on others. */
function toSkips(rule: Rule, gaps: readonly ObjectGap[], judgedCount: number): Skip[] {
  return groupBy(gaps, ({ gap, object }) => `${kindKey(object)} ${gap.reason}`).map((group) => {
    const [{ gap, object }] = group;
    const skip = { rule: rule.id, ...gap };
    return group.length < judgedCount ? { ...skip, objects: { ...kindRef(object), count: group.length } } : skip;
  });
}

function toFinding(rule: Rule, object: SlimObject, discrepancy: Discrepancy, { kubectlFlags }: JudgeOptions): Finding {
  const { kubectl = [], related = [], rereads = [], cause = qualifiedName(object), ...details } = discrepancy;
  const { owner } = object;
  const refs = related.slice(0, MAX_RELATED).map(refTo);
  return {
    ...details,
    rule: rule.id,
    object: { ...refTo(object), ...(owner !== undefined && { owner }) },
    commands: kubectl.map((words) => ["kubectl", ...kubectlFlags, ...words]),
    related: refs,
    dependsOn: [...refs, ...rereads],
    settling: false,
    cause,
  };
}
