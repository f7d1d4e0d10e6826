import { oncePerSnapshot } from "../../facts/fact.ts";
import { gapFinder, oldStatusGap, reads } from "../../inspect/changes/unchecked.ts";
import { evaluate, type EvaluateOptions } from "../../inspect/evaluate/index.ts";
import { type Finding, findingKey, keyOfFinding, knownFindingKey, type ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { resourceOf, RESOURCES } from "../../resources/index.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { RULES } from "../../rules/index.ts";
import { getOrMake, indexBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { poolGap, replacementGap } from "./doubts.ts";
import type { Side } from "./side.ts";

export type RerunOptions = Pick<EvaluateOptions, "scope" | "graceMs" | "kubectlFlags">;

/** The findings of one side, as the other side could have seen them. */
export interface ViewFromOtherSide {
  /** The finding as it would be with only the other side's inputs. Undefined if it takes more to find it. */
  readonly seen: (finding: Finding) => Finding | undefined;
  /** Why the other side could not have shown the finding. Undefined if it would have. */
  readonly gapOf: (finding: Finding) => Gap | undefined;
}

/**
 * A finding can rest on an input that the other side lacks, such as an event or the other pod of a clash, although its
 * rule ran there. So the rules of these findings run again, on no more than the other side has read.
 */
export function viewFrom(
  other: Side,
  own: Side,
  findings: readonly Finding[],
  options: RerunOptions,
): ViewFromOtherSide {
  const ids = new Set(findings.map(({ rule }) => rule));
  const { origin, asOf } = own.report;
  const rules = RULES.filter(({ id }) => ids.has(id));
  const narrowed = evaluate(other.reach.narrow(own.cluster), {
    ...options,
    rules,
    origin,
    asOf,
    isTimeInferred: false,
  });
  const stillFound = new Map([...narrowed.causes.keys()].map((each) => [keyOfFinding(each), each]));
  const gapInOther = gapFinder(other);
  const gapInNarrowed = gapFinder(narrowed);
  const gapsOfCounterparts = new Map<string, Gap | undefined>();
  const lackingByRule = new Map<string, Gap>();

  const seen: ViewFromOtherSide["seen"] = (finding) => stillFound.get(keyOfFinding(finding));

  function gapAmong(rule: string, counterparts: readonly SlimObject[]): Gap | undefined {
    const gaps = counterparts.map((each) => gapInOther(rule, each) ?? oldStatusGap(rule, each, other.cluster));
    return gaps.find(Boolean) ?? replacementGap(counterparts, other);
  }

  function gapOf(finding: Finding): Gap | undefined {
    const { rule, object } = finding;
    const counterparts = counterpartsOf(object, other.cluster);
    // An object that is gone, or was not there yet, has no fault, whatever else was read.
    if (counterparts.length === 0 && !resourceOf(object).isDerived) return other.reach.gapOf(object);
    // The pods that a rollout has replaced all have the same counterparts, which can be thousands.
    const key = other.cluster.find(object) ? findingKey(rule, object) : knownFindingKey(finding);
    if (!gapsOfCounterparts.has(key)) gapsOfCounterparts.set(key, gapAmong(rule, counterparts));
    const unchecked = gapsOfCounterparts.get(key) ?? gapInOther(rule, object) ?? poolGap(finding, own, other);
    if (unchecked || seen(finding)) return unchecked;
    return (
      gapInNarrowed(rule, object) ??
      (resourceOf(object).isDerived ? undefined : other.reach.gapOf(object)) ??
      getOrMake(lackingByRule, rule, () => lackingInput(rule, own.cluster, narrowed.cluster))
    );
  }

  return { seen, gapOf };
}

const podsByOwner = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), ({ namespace, owner }) => (owner === undefined ? [] : [`${namespace} ${owner}`])),
);

/** The same object on the other side or, if a pod is not there, the other pods of its workload. */
function counterpartsOf(object: ObjectRef, cluster: Snapshot): readonly SlimObject[] {
  const same = cluster.find(object);
  if (same) return [same];
  return podsByOwner(cluster).get(`${object.namespace ?? ""} ${object.owner ?? ""}`) ?? [];
}

/** Names the kinds that the rule reads, and of which the narrowed cluster has lost objects. */
function lackingInput(rule: string, whole: Snapshot, narrowed: Snapshot): Gap {
  const lost = RESOURCES.filter((kind) => reads(rule, kind) && narrowed.all(kind).length < whole.all(kind).length);
  const what = lost.length > 0 ? listed(lost.map(({ plural }) => plural)) : "settings";
  return { code: "not-in-input", reason: `the input lacks the ${what} that show it` };
}
