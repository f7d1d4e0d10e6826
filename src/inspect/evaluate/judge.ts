import { oncePerObject } from "../../facts/fact.ts";
import { isHidden, REDACTED } from "../../facts/redaction.ts";
import { signatureOf } from "../../model/baseline.ts";
import { type Finding, MAX_RELATED, refTo, type Skip } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Absence, type Gap, mayLackSomeGap } from "../../model/source.ts";
import { resourceOf } from "../../resources/index.ts";
import { kindKey, kindRef, qualifiedName } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import type { Check, Discrepancy, Rule, RuleRun } from "../../rules/rule.ts";
import { traitsOf, whyNotLive } from "../../rules/subjects.ts";
import { groupBy } from "../../util/collections.ts";
import type { Scope } from "../scope.ts";
import { type GraceOptions, withGrace } from "./grace.ts";

export interface JudgeOptions extends GraceOptions {
  readonly scope: Scope;
  /** Only files can be redacted, and only a cluster can be read more widely. */
  readonly isLive: boolean;
  /** The flags that make a suggested kubectl command reach the cluster that was inspected. */
  readonly kubectlFlags: readonly string[];
}

export interface Judgement {
  readonly findings: Finding[];
  readonly skipped: Skip[];
  readonly notes: readonly string[];
  /** The objects on which the rule could not be checked. */
  readonly unchecked: readonly ObjectGap[];
  /** Whether it was checked on any object that is live. */
  readonly hasJudged: boolean;
}

/** Runs one rule over the objects in scope. */
export function judge(rule: Rule, inScope: RuleRun["subjects"], cluster: Snapshot, options: JudgeOptions): Judgement {
  const unreadInput = rule.needs?.map((input) => input.gap(cluster)).find(Boolean);
  const redaction = (object: SlimObject): Gap | undefined =>
    !options.isLive && isHidden(rule.compares ?? [], object, cluster) ? REDACTED : undefined;

  const areNamed = options.scope.names.length > 0 && !options.scope.service;
  const findings: Finding[] = [];
  const gaps: ObjectGap[] = [];
  let judgedCount = 0;
  let hasJudged = false;
  for (const check of rule.checks) {
    const objects = judgedBy(check, inScope(check.subject), cluster);
    for (const object of objects) {
      judgedCount++;
      const outcome = unreadInput ?? redaction(object) ?? check.check(object, cluster, areNamed, objects);
      if (!outcome || !("code" in outcome)) hasJudged ||= whyNotLive(object, cluster) === undefined;
      if (!outcome) continue;
      for (const part of [outcome].flat()) {
        if (!part) continue;
        if ("code" in part) gaps.push({ gap: part, object });
        else findings.push(findingFor(rule, object, part, cluster, options));
      }
    }
  }
  const unseen = rule.unseen?.({ cluster, isLive: options.isLive, subjects: inScope }) ?? [];
  const skipped = toSkips(rule, gaps, judgedCount);
  for (const gap of unseen.filter((each) => typeof each === "object")) {
    if (!skipped.some(({ reason }) => reason === gap.reason)) skipped.push({ rule: rule.id, ...gap });
  }
  return {
    findings,
    skipped,
    notes: unseen.filter((each) => typeof each === "string"),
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

function findingFor(
  rule: Rule,
  object: SlimObject,
  found: Discrepancy,
  cluster: Snapshot,
  options: JudgeOptions,
): Finding {
  const { since = rule.grace?.since?.(object, cluster), restsOn, ...discrepancy } = found;
  const finding = withGrace(toFinding(rule, object, discrepancy, options), rule, since, options);
  return restsOn && cluster.mayLackSome(restsOn.absenceOf) ? unproven(finding, restsOn) : finding;
}

/** The fault and its remedy are left out, because all that is known is that the files lack something. */
function unproven(finding: Finding, { absenceOf, what }: Absence): Finding {
  const { plural } = absenceOf;
  return {
    ...finding,
    severity: "info",
    computed: [],
    message: `The input lacks ${what}. That is a fault only if the input holds all ${plural}.`,
    remedy: `If it does, pass --complete. Otherwise, run this on the cluster or on a snapshot.`,
    sharedRemedy: undefined,
    commands: [],
    evidence: ["a list that was saved with -l, -n or names looks just like a whole one"],
    settling: false,
    afterGrace: undefined,
    unproven: { wouldBe: finding.severity, gap: mayLackSomeGap(absenceOf) },
  };
}

function toFinding(rule: Rule, object: SlimObject, discrepancy: Discrepancy, { kubectlFlags }: JudgeOptions): Finding {
  const {
    kubectl = [],
    related = [],
    rereads = [],
    conflictsWith,
    cause = qualifiedName(object),
    ...details
  } = discrepancy;
  const { owner } = object;
  const refs = related.slice(0, MAX_RELATED).map(refTo);
  return {
    ...details,
    rule: rule.id,
    object: { ...refTo(object), ...(owner !== undefined && { owner }) },
    commands: kubectl.map((words) => ["kubectl", ...kubectlFlags, ...words]),
    related: refs,
    signature: signatureOf({ ...details, rule: rule.id, object, related: refs, conflictsWith }),
    dependsOn: [...refs, ...rereads],
    settling: false,
    cause,
  };
}
