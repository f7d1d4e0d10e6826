// What guards one side of a pod, and what that does with a connection. Where the engine is not known for sure, each one
// that it could be is asked, and the answer is unknown unless they all agree.
import type { IP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { decide, type Decision } from "../../replay/policy/decide.ts";
import type { Applied, Condition, Endpoint, Party, Policy, Port, Rule, Traffic } from "../../replay/policy/model.ts";
import type { Doubt } from "../../replay/policy/selector.ts";
import { switchValue } from "../../resources/command-line.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { resourceOf } from "../../resources/index.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { flatMap, getOrMake, type NonEmpty, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { ciliumSetting } from "../networks/cilium/settings.ts";
import { type Dialect, type Enforcer, enforcerOfPod, type PolicyFamily } from "./enforcer.ts";
import { familyOf } from "./objects.ts";
import { NO_LABELS, partyOf } from "./parties.ts";
import { dividesPods } from "./pod-ranges.ts";
import { dialectFor, type Likeness, likenessOf, policiesSelecting, type Selecting } from "./policies.ts";
import { type Arrangement, arrangementsOf } from "./tiers.ts";
import { doubtOf } from "./translation.ts";

/** One engine that may be at work, with the policies that it would enforce. */
export interface Reading extends Arrangement {
  readonly dialect: Dialect;
  /** Set if it only logs what it would deny. */
  readonly isAudited: boolean;
}

/** The pods of a namespace that the same policies select share one, as far as their nodes have the same enforcer. */
export interface Guard {
  readonly direction: Direction;
  readonly enforcer: Enforcer;
  /** The policies that select the pod for this direction, or may, whether or not they are enforced. */
  readonly policies: readonly SlimObject[];
  /** In those that come first, the most is enforced. */
  readonly readings: NonEmpty<Reading>;
  /** Why there is more than one reading. */
  readonly whyUnsure: Doubt;
  /** Whether it lets every connection through, whoever enforces what. */
  readonly isOpen: boolean;
  /** Those by which two pods with equal labels can fare differently. */
  readonly addressConditions: readonly Condition[];
  /** Whether a rule asks more of the pod than that its policy selects it. */
  readonly looksAtOwnPod: boolean;
}

/** The policies that select a pod if the engine is of this dialect. */
interface Selection {
  readonly dialect: Dialect;
  readonly selecting: readonly Selecting[];
}

/** What guards the pods with some labels, on the nodes with one enforcer. Each side is worked out on first use. */
interface BothSides extends Partial<Record<Direction, Guard>> {
  readonly enforcer: Enforcer;
  readonly selections: readonly Selection[];
}

const guardsOfLikeness = oncePerObject<Likeness, Map<Enforcer, BothSides>>(() => new Map());

const guardsOfPod = oncePerObject((pod: Pod, cluster): BothSides => {
  const enforcer = enforcerOfPod(pod, cluster);
  return getOrMake(guardsOfLikeness(likenessOf(pod, cluster), cluster), enforcer, () => ({
    enforcer,
    selections: enforcer.dialects.map((dialect) => ({ dialect, selecting: policiesSelecting(pod, dialect, cluster) })),
  }));
});

export function guardOf(pod: Pod, direction: Direction, cluster: Snapshot): Guard {
  const sides = guardsOfPod(pod, cluster);
  return (sides[direction] ??= sharedGuard(pod, direction, sides, cluster));
}

const guardsBySelection = oncePerObject<Enforcer, Map<string, Guard>>(() => new Map());
const policyNumbers = oncePerSnapshot(() => new Map<Policy, number>());

/** Many workloads of a namespace have no policy of their own on one side, and those get the very same guard there. */
function sharedGuard(pod: Pod, direction: Direction, sides: BothSides, cluster: Snapshot): Guard {
  const numbers = policyNumbers(cluster);
  // What is said of a guard also depends on whether the policies of the pod's namespace, or of hosts, were all read.
  let key = `${pod.namespace} ${String(pod.hostNetwork)} ${direction}`;
  for (const { dialect, selecting } of sides.selections) {
    key += ` ${dialect}`;
    for (const { policy, match } of selecting) {
      if (!policy.sides[direction]) continue;
      key += ` ${getOrMake(numbers, policy, () => numbers.size)}${match === true ? "" : JSON.stringify(match)}`;
    }
  }
  return getOrMake(guardsBySelection(sides.enforcer, cluster), key, () => workOutGuard(pod, direction, sides, cluster));
}

function workOutGuard(pod: Pod, direction: Direction, { enforcer, selections }: BothSides, cluster: Snapshot): Guard {
  const byDialect = selections.map(({ dialect, selecting }) => ({ dialect, applied: appliedOn(direction, selecting) }));
  const enforced = flatMap(byDialect, ({ dialect, applied }) => readingsOf(applied, dialect, enforcer, cluster));
  const idle: Reading = { dialect: enforcer.dialects[0] ?? "kubernetes", tiers: [], isAudited: false };
  // Unless the engine is known to take NetworkPolicies, there may be none at all.
  const mayBeIdle = enforcer.enforces.NetworkPolicy === "maybe" && enforced.some(({ tiers }) => tiers.length > 0);
  const [first = idle, ...others] = pod.hostNetwork ? [] : [...enforced, ...(mayBeIdle ? [idle] : [])];
  const applied = flatMap(byDialect, (each) => each.applied);
  const traits = applied.map(({ rules }) => traitsOf(rules, cluster));
  return {
    direction,
    enforcer,
    policies: unique(applied.map(({ policy }) => policy.object)),
    readings: [first, ...others],
    whyUnsure: others.find(({ doubt }) => doubt)?.doubt ?? unsureEnforcement(applied, enforcer),
    isOpen: [first, ...others].every(({ tiers }) => tiers.length === 0),
    looksAtOwnPod: traits.some(({ looksAtOwnPod }) => looksAtOwnPod),
    addressConditions: unique(flatMap(traits, ({ addressConditions }) => addressConditions)),
  };
}

/** Many guards have a policy in common. */
const traitsOf = oncePerObject((rules: readonly Rule[]): Pick<Guard, "addressConditions" | "looksAtOwnPod"> => {
  const conditions = rules.flatMap(({ peers, subjects = [] }) => [...peers, ...subjects]).flat();
  return {
    addressConditions: conditions.filter(({ aspect }) => aspect === "address"),
    looksAtOwnPod: rules.some(({ subjects }) => subjects),
  };
});

/** Whether two pods with equal labels can fare differently for their addresses, if those are of one family. */
export const tellsPodsApart = oncePerObject(({ addressConditions }: Guard, cluster) =>
  addressConditions.some((condition) => dividesPods(condition, cluster)),
);

function appliedOn(direction: Direction, selecting: readonly Selecting[]): Applied[] {
  return flatMap(selecting, ({ policy, match }) => {
    const side = policy.sides[direction];
    // An engine that refuses a change goes on with what the policy said before.
    const rejection = policy.flaws.find(({ isRejected }) => isRejected);
    const ofFlaw = rejection && doubtOf(policy.object, rejection);
    return side ? [{ rules: side.rules, isolates: side.isolates, policy, doubt: match === true ? ofFlaw : match }] : [];
  });
}

function readingsOf(applied: readonly Applied[], dialect: Dialect, enforcer: Enforcer, cluster: Snapshot): Reading[] {
  const isCilium = dialect === "cilium";
  if (isCilium && enforcer.enforces.Cilium === false) return [];
  const native = applied.filter(({ policy }) => dialectFor(policy, dialect) === dialect);
  const present = unique(native.map(({ policy }) => familyOf(policy.object)));
  const possible = present.filter((family) => enforcer.enforces[family] !== false);
  const optional = possible.filter((family) => enforcer.enforces[family] === "maybe" && family !== "NetworkPolicy");
  const isAudited = isCilium && switchValue(ciliumSetting("policy-audit-mode", cluster)) === true;
  return flatMap(subsetsOf(optional), (leftOut) => {
    const isEnforced = (family: PolicyFamily): boolean => possible.includes(family) && !leftOut.includes(family);
    const enforced = native.filter(({ policy }) => isEnforced(familyOf(policy.object)));
    return arrangementsOf(enforced, dialect, cluster).map((arrangement) => ({ ...arrangement, dialect, isAudited }));
  });
}

function subsetsOf<T>([first, ...rest]: readonly T[]): T[][] {
  return first === undefined ? [[]] : subsetsOf(rest).flatMap((subset) => [subset, [first, ...subset]]);
}

/** It is equal for two addresses that no rule of the guard tells apart. */
export function addressKey(
  { addressConditions, direction }: Guard,
  ip: IP | undefined,
  port: Port | undefined,
): string {
  if (addressConditions.length === 0) return "";
  const party: Party = { type: "outside", ip, labels: NO_LABELS, namespaceLabels: NO_LABELS, isMatchedByAddress: true };
  const traffic = { direction, subject: party, peer: party, port };
  return addressConditions.map(({ holds }) => Number(holds(party, traffic))).join("");
}

/** A connection, as it appears on the side of one pod. */
export interface Flow {
  readonly subject: Endpoint;
  readonly peer: Endpoint;
  readonly port?: Port;
}

/** What one engine makes of a connection. */
export interface Hearing {
  readonly reading: Reading;
  readonly traffic: Traffic;
  readonly decision: Decision;
}

/** The hearing that it has is the one that explains it best. */
export interface Ruling extends Hearing {
  readonly outcome: Decision["outcome"];
  /** Why the outcome is unknown. */
  readonly doubt?: Doubt;
}

export function hear(reading: Reading, direction: Direction, flow: Flow, cluster: Snapshot): Hearing {
  const subject = partyOf(flow.subject, reading.dialect, cluster);
  const traffic = { direction, subject, peer: partyOf(flow.peer, reading.dialect, cluster), port: flow.port };
  return { reading, traffic, decision: decide(reading.tiers, traffic) };
}

export function ruleOn({ readings, direction, whyUnsure }: Guard, flow: Flow, cluster: Snapshot): Ruling {
  const hearings = readings.map((each) => hear(each, direction, flow, cluster)) as NonEmpty<Hearing>;
  const [first] = hearings;
  const dissent = hearings.find((each) => outcomeOf(each) !== outcomeOf(first));
  const { reading, traffic, decision } = first;
  if (!dissent) return { reading, traffic, decision, outcome: outcomeOf(first), doubt: decision.doubt };
  const telling = hearings.find((each) => outcomeOf(each) !== "allowed") ?? first;
  return { ...telling, outcome: "unknown", doubt: telling.decision.doubt ?? whyUnsure };
}

/** Audit mode lets through what would be denied for its address or its port, but a proxy goes on judging requests. */
function outcomeOf({ reading, decision: { outcome, endings } }: Hearing): Decision["outcome"] {
  const mayBeProxied = endings.some((ending) => ending.by === "rule" && ending.rule.isOnLayer7);
  return reading.isAudited && !mayBeProxied ? "allowed" : outcome;
}

function unsureEnforcement(applied: readonly Applied[], { name, enforces, because }: Enforcer): Doubt {
  if (name === undefined) return { because: `it is unknown who enforces policies, as ${because}` };
  const unsure = applied.map(({ policy }) => policy.object).filter((object) => enforces[familyOf(object)] === "maybe");
  const kinds = listed(unique(unsure.map((object) => resourceOf(object).plural)));
  return {
    because: kinds
      ? `it is unknown whether ${name} enforces ${kinds}, as ${because}`
      : `the engines differ, and ${because}`,
  };
}
