import { whyStatusIsOld } from "../../facts/pods/liveness.ts";
import type { Finding, ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { RESOURCES, resourceOf } from "../../resources/index.ts";
import { objectKey, qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { RULES } from "../../rules/index.ts";
import { inputsOf } from "../../rules/rule.ts";
import { getOrMake } from "../../util/collections.ts";
import type { Evaluation } from "../evaluate/index.ts";

/** The reads that were forbidden, failed or met a malformed object, each with its kind. */
export type FailedReads = ReadonlyMap<string, Resource>;

/** Each named object counts by itself, so that one forbidden ConfigMap does not hide the loss of another. */
export function failedReadsOf(cluster: Snapshot): FailedReads {
  const hasFailed = (gap: Gap | undefined): boolean => gap !== undefined && gap.code !== "not-applicable";
  const failed = new Map<string, Resource>();
  for (const kind of RESOURCES) {
    const { gap, lookups = [] } = cluster.coverageOf(kind);
    if (hasFailed(gap)) failed.set(kind.key, kind);
    for (const lookup of lookups) if (hasFailed(lookup.gap)) failed.set(`${kind.key} ${qualifiedName(lookup)}`, kind);
  }
  return failed;
}

/** Whether an evaluation had less to go on than the one that made a finding. `unreadThen` is what that one lacked. */
export type BlindnessTest = (finding: Finding, unreadThen: FailedReads) => boolean;

export function blindnessOf(evaluation: Evaluation, unreadNow: FailedReads): BlindnessTest {
  const { cluster } = evaluation;
  const gapOn = gapFinder(evaluation);
  return ({ rule, object }, unreadThen) => {
    const resource = resourceOf(object);
    const isDeleted = !resource.isDerived && !cluster.find(object) && cluster.hasLookedFor(resource, object);
    if (isDeleted) return false;
    const newlyUnread = [...unreadNow].filter(([read]) => !unreadThen.has(read)).map(([, kind]) => kind);
    return gapOn(rule, object) !== undefined || newlyUnread.some((kind) => kind === resource || reads(rule, kind));
  };
}

/** Returns a function that says why a rule was not checked on an object, if it was tried and could not be. */
export function gapFinder({ judgements }: Evaluation): (rule: string, object: ObjectRef) => Gap | undefined {
  const gapsByRule = new Map<string, Map<string, Gap>>();
  const gapsOf = (rule: string): Map<string, Gap> =>
    new Map(judgements.get(rule)?.unchecked.map(({ object, gap }) => [objectKey(object), gap]));
  return (rule, object) => getOrMake(gapsByRule, rule, () => gapsOf(rule)).get(objectKey(object));
}

/** Most rules pass over an unreachable node and its pods, which does not repair them. */
export function oldStatusGap(ruleID: string, object: SlimObject, cluster: Snapshot): Gap | undefined {
  const reason = whyStatusIsOld(object, cluster);
  if (reason === undefined) return undefined;
  const check = RULES.find(({ id }) => id === ruleID)?.checks.find(({ subject }) => subject === resourceOf(object));
  if (check?.judges?.(object, cluster)) return undefined;
  return { code: "unknown-fact", reason: `passed over as not live: ${reason}` };
}

export function reads(ruleID: string, kind: Resource): boolean {
  return [...inputsOf(RULES.filter(({ id }) => id === ruleID))].some(({ resource }) => resource === kind);
}
