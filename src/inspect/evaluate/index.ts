import { wereKubeletsAsked } from "../../facts/nodes/kubelet.ts";
import { whyStatusIsOld } from "../../facts/pods/liveness.ts";
import type { Baseline } from "../../model/baseline.ts";
import { compareFindings, type Finding, type PassedOver, type Report } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { distinctGaps, type Gap, isCluster, isReadFailure, type Omission, type Origin } from "../../model/source.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { AnyRoute } from "../../resources/routes/index.ts";
import type { Rule } from "../../rules/rule.ts";
import { traitsOf, whyNotLive } from "../../rules/subjects.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { type Scope, subjectGap, subjectsOf } from "../scope.ts";
import { agreements } from "./agreement.ts";
import { acceptedFindings } from "./baseline.ts";
import { foundTwice } from "./confirmation.ts";
import { type Causes, findCauses, hideConsequences } from "./hide-consequences.ts";
import { judge, type Judgement, type JudgeOptions } from "./judge.ts";

export interface EvaluateOptions extends Omit<JudgeOptions, "isLive"> {
  readonly scope: Scope;
  readonly rules: readonly Rule[];
  readonly origin: Origin;
  /** What the files say is missing from them. */
  readonly omissions?: readonly Omission[];
  readonly baseline?: Baseline;
  /** The ids of the rules that the user asked for by name. */
  readonly namedRules?: readonly string[];
  /** Whether the report also lists the objects without findings. */
  readonly listsAgreements?: boolean;
  /** Set if the snapshot is a second read. Only the findings that the first read had too are then reported. */
  readonly firstFindings?: readonly Finding[];
}

/** A report, and what it was made from. */
export interface Evaluation {
  readonly report: Report;
  readonly cluster: Snapshot;
  /** By rule id, before any finding hides another. */
  readonly judgements: ReadonlyMap<string, Judgement>;
  /** Every finding, also those that the report hides, with the findings that explain it. */
  readonly causes: Causes;
}

/** The objects in scope, of each kind that could be read. */
export type Subjects = ReadonlyMap<Resource, readonly SlimObject[]>;

/** Runs the rules on a snapshot. It reads nothing and has no clock, so the same arguments give the same report. */
export function evaluate(cluster: Snapshot, options: EvaluateOptions): Evaluation {
  const { scope, firstFindings, baseline, namedRules = [] } = options;
  // Only the snapshot shows whether kubelets were asked. If not, a rule on them would be "not checked" every time.
  const isUsable = ({ id, needsKubelet }: Rule): boolean =>
    !needsKubelet || wereKubeletsAsked(cluster) || namedRules.includes(id);
  const readResources = scope.resources.filter((resource) => !subjectGap(resource, scope, cluster));
  const subjects: Subjects = new Map(readResources.map((each) => [each, subjectsOf(each, scope, cluster)]));
  const rules = options.rules
    .filter(isUsable)
    .filter(({ id, subject }) => namedRules.includes(id) || !goesUnmentioned(subject, subjects, scope, cluster));

  const judgements = new Map(rules.map((rule) => [rule.id, runRule(rule, subjects, cluster, options)]));
  const allJudgements = [...judgements.values()];
  const found = allJudgements.flatMap(({ findings }) => findings);
  const confirmed = firstFindings ? foundTwice(found, firstFindings) : found;
  const causes = findCauses(confirmed, cluster);
  const accepted = baseline ? acceptedFindings(confirmed, baseline) : new Set<Finding>();
  const findings = hideConsequences(confirmed, causes, accepted).sort(compareFindings);

  const skipped = allJudgements.flatMap((judgement) => judgement.skipped);
  const unread = distinctGaps([...cluster.unread, ...skipped.filter(isReadFailure)]);
  const hasJudged = confirmed.length > 0 || allJudgements.some((judgement) => judgement.hasJudged);
  const shownSubjects = subjectsToShow(subjects, cluster);
  const report: Report = {
    origin: options.origin,
    scope: { namespace: scope.namespace, names: scope.names, selector: scope.selector },
    asOf: options.asOf,
    serverVersion: cluster.supplied.serverVersion,
    inspected: Object.fromEntries([...shownSubjects].map(([{ key }, objects]) => [key, objects.length])),
    rules: rules.map(({ id }) => id),
    findings,
    skipped,
    passedOver: passedOver(subjects, cluster),
    unread: unread.map(({ code, reason, nextStep }) => ({ code, reason, nextStep })),
    hasJudged,
    unjudged: unjudgedKinds(subjects, hasJudged, cluster),
    notes: notes(allJudgements, unread, options),
    agreements: options.listsAgreements ? agreements(shownSubjects, allJudgements, cluster) : undefined,
  };
  return { report, cluster, judgements, causes };
}

/** A read that failed is always told, as it may have hidden some. */
function goesUnmentioned(subject: Resource, subjects: Subjects, scope: Scope, cluster: Snapshot): boolean {
  if (!traitsOf(subject).isOptional || scope.resources.length === 1 || subjects.get(subject)?.length) return false;
  // A snapshot of an earlier release holds no webhook, even if its cluster had some.
  if (subject === AnyRoute && cluster.supplied.lacks?.["route-details"]) return false;
  const gap = subjectGap(subject, scope, cluster);
  return !gap || !isReadFailure(gap);
}

/** A report counts at least one kind. */
function subjectsToShow(subjects: Subjects, cluster: Snapshot): Subjects {
  const all = [...subjects];
  const counted = all.filter(([resource, objects]) => traitsOf(resource).isWorthCounting?.(objects, cluster) ?? true);
  return new Map(counted.length > 0 ? counted : all.slice(0, 1));
}

function runRule(rule: Rule, subjects: Subjects, cluster: Snapshot, options: EvaluateOptions): Judgement {
  const { scope } = options;
  const gap = subjects.has(rule.subject) ? undefined : subjectGap(rule.subject, scope, cluster);
  if (gap) return { findings: [], skipped: [{ rule: rule.id, ...gap }], notes: [], unchecked: [], hasJudged: false };
  const inScope = <T extends SlimObject>(resource: Resource<T>): readonly T[] =>
    (subjects.get(resource) as readonly T[] | undefined) ?? subjectsOf(resource, scope, cluster);
  return judge(rule, inScope, cluster, { ...options, isLive: isCluster(options) });
}

function passedOver(subjects: Subjects, cluster: Snapshot): PassedOver[] {
  return [...subjects].flatMap(([resource, objects]) => {
    const reasons = objects.map((object) => whyNotLive(object, cluster)).filter((reason) => reason !== undefined);
    return groupBy(reasons, (reason) => reason).map((same) => ({
      ...resource.ref,
      reason: same[0],
      count: same.length,
    }));
  });
}

/** A Service that was judged must not make up for the pods and nodes of a cluster that is down. */
function unjudgedKinds(subjects: Subjects, hasJudged: boolean, cluster: Snapshot): string[] {
  return [...subjects].flatMap(([{ singular }, objects]) => {
    const needsJudging = objects.some((object) => !hasNothingToJudge(object, cluster));
    const wasJudged = hasJudged && objects.some((object) => whyNotLive(object, cluster) === undefined);
    return needsJudging && !wasJudged ? singular : [];
  });
}

/** Such an object has no address in use that a kubelet answers for, so nothing is missed when it is passed over. */
function hasNothingToJudge(object: SlimObject, cluster: Snapshot): boolean {
  const reason = whyNotLive(object, cluster);
  // A pod that is evicted from a dead node stays terminating.
  if (reason === "terminating") return whyStatusIsOld(object, cluster) === undefined;
  return reason === "finished" || reason === "unscheduled" || reason === "virtual" || reason === "node virtual";
}

/** What the files lack is only a note where it does not bear on this run. */
function notes(
  judgements: readonly Judgement[],
  unread: readonly Gap[],
  { omissions = [] }: EvaluateOptions,
): string[] {
  const ofInput = omissions
    .filter((omission) => !unread.some(({ reason }) => reason === omission.reason))
    .map(({ code, reason }) => (code === "not-applicable" ? `${reason}.` : `The input is incomplete: ${reason}.`));
  return unique([...ofInput, ...judgements.flatMap((judgement) => judgement.notes)]);
}
