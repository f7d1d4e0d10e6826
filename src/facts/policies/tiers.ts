// Puts the policies that select a pod into tiers, as each engine does.
import type { Snapshot } from "../../model/snapshot.ts";
import type { Applied, Policy, Rule, Tier } from "../../replay/policy/model.ts";
import type { Doubt } from "../../replay/policy/selector.ts";
import { CALICO_TIERS } from "../../resources/calico/policy-parts.ts";
import { groupBy, sameList } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { ciliumSetting } from "../networks/cilium/settings.ts";
import type { Dialect } from "./enforcer.ts";
import { familyOf, inEitherGroup } from "./objects.ts";
import { ADMIN_TIER, BASELINE_TIER, DEFAULT_TIER } from "./translation.ts";

/** One way in which an engine can have arranged the policies. */
export interface Arrangement {
  readonly tiers: readonly Tier[];
  /** What sets it apart from the other arrangements of the same engine. */
  readonly doubt?: Doubt;
}

/** There is more than one only where the input does not show which holds. */
export function arrangementsOf(applied: readonly Applied[], dialect: Dialect, cluster: Snapshot): Arrangement[] {
  if (dialect === "calico") return inCalico(applied, cluster);
  const tiers = dialect === "cilium" ? inCilium(applied, cluster) : inKubernetes(applied);
  return [{ tiers: tiers.filter(({ ranks, denies }) => ranks.length > 0 || denies === "always") }];
}

/** The policies of these tiers, in the order in which they are heard. */
export function appliedIn(tiers: readonly Tier[]): Applied[] {
  return tiers.flatMap(({ ranks }) => ranks.flat());
}

function inTier(applied: readonly Applied[], name: string): Applied[] {
  return applied.filter(({ policy }) => policy.tier === name);
}

function compareOrders(
  { order: a = Infinity }: { order?: number },
  { order: b = Infinity }: { order?: number },
): number {
  return a === b ? 0 : a - b;
}

function compareTexts(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

function inOrder(applied: readonly Applied[], keyOf: (applied: Applied) => string = currentKey): Applied[] {
  return applied.toSorted((a, b) => compareOrders(a.policy, b.policy) || compareTexts(keyOf(a), keyOf(b)));
}

function oneByOne(applied: readonly Applied[], keyOf?: (applied: Applied) => string): Applied[][] {
  return inOrder(applied, keyOf).map((each) => [each]);
}

/** Policies of one priority have no defined order. */
function byPriority(applied: readonly Applied[], name: string): Tier {
  const ranks = groupBy(inOrder(inTier(applied, name)), ({ policy }) => String(policy.order));
  return { name, ranks, denies: "never" };
}

function inKubernetes(applied: readonly Applied[]): Tier[] {
  const ranks = oneByOne(inTier(applied, DEFAULT_TIER));
  return [
    byPriority(applied, ADMIN_TIER),
    { name: DEFAULT_TIER, ranks, denies: "if isolated", admitsOwnNode: true },
    byPriority(applied, BASELINE_TIER),
  ];
}

const UNSETTLED_IN_CILIUM: Doubt = {
  because: "it depends on a ClusterNetworkPolicy, which Cilium's releases do not all decide as its specification says",
};

/** A deny wins over every allow, and even over the pod's own node. */
function inCilium(applied: readonly Applied[], cluster: Snapshot): Tier[] {
  const own = withNamesInDoubt(inOrder(inTier(applied, DEFAULT_TIER)));
  const only = (some: readonly Applied[], action: Rule["action"]): Applied[] =>
    some.map((each) => ({ ...each, rules: each.rules.filter((rule) => rule.action === action) }));
  const denying = only(own, "deny").filter(({ rules }) => rules.length > 0);
  const unsettled = applied.map((each) => ({ ...each, doubt: each.doubt ?? UNSETTLED_IN_CILIUM }));
  return [
    byPriority(unsettled, ADMIN_TIER),
    { name: DEFAULT_TIER, ranks: denying.map((each) => [each]), denies: "never" },
    // One release lets what the baseline accepts past a policy that isolates.
    byPriority(only(unsettled, "allow"), BASELINE_TIER),
    {
      name: DEFAULT_TIER,
      ranks: only(own, "allow").map((each) => [each]),
      denies: ciliumSetting("enable-policy", cluster)?.toLowerCase() === "always" ? "always" : "if isolated",
      admitsOwnNode: ciliumSetting("allow-localhost", cluster)?.toLowerCase() !== "policy",
    },
    byPriority(unsettled, BASELINE_TIER),
  ];
}

/** Cilium learns the addresses of names only from the queries that a rule sends through its proxy. */
function withNamesInDoubt(applied: readonly Applied[]): readonly Applied[] {
  if (applied.some(({ rules }) => rules.some(({ watchesDNS }) => watchesDNS))) return applied;
  const proviso = { because: "a rule has toFQDNs, but no rule with dns lets Cilium learn the addresses of names" };
  const hasNames = ({ peers }: Rule): boolean => peers.flat().some(({ aspect }) => aspect === "name");
  return applied.map((each) => ({
    ...each,
    rules: each.rules.map((rule) => (hasNames(rule) ? { ...rule, proviso } : rule)),
  }));
}

interface CalicoTier {
  readonly order?: number;
  readonly passes: boolean;
}

const calicoTiers = oncePerSnapshot(
  (cluster) =>
    new Map<string, CalicoTier>([
      [ADMIN_TIER, { order: 1000, passes: true }],
      [DEFAULT_TIER, { order: 1_000_000, passes: false }],
      [BASELINE_TIER, { order: 10_000_000, passes: true }],
      ...inEitherGroup(CALICO_TIERS, cluster).map((tier) => [tier.name, tier] as const),
    ]),
);

/** Calico breaks a tie by name. Before 3.32, which brought the tier kube-admin, that was an internal name. */
function inCalico(applied: readonly Applied[], cluster: Snapshot): Arrangement[] {
  const current = calicoOrder(applied, currentKey, cluster);
  const former = calicoTiers(cluster).has("kube-admin") ? current : calicoOrder(applied, formerKey, cluster);
  const orderOf = (tiers: readonly Tier[]): Policy[] => tiers.filter(hasRivalRules).flatMap(policiesWithRules);
  if (sameList(orderOf(current), orderOf(former))) return [{ tiers: current }];
  const doubt = { because: "policies of the same order disagree, and Calico's releases break that tie differently" };
  return [{ tiers: current }, { tiers: former, doubt }];
}

/** The order of a tier's policies makes no difference if all their rules have one action. */
function hasRivalRules({ ranks }: Tier): boolean {
  return new Set(ranks.flat().flatMap(({ rules }) => rules.map(({ action }) => action))).size > 1;
}

function policiesWithRules({ ranks }: Tier): Policy[] {
  return ranks.flat().flatMap(({ rules, policy }) => (rules.length > 0 ? policy : []));
}

function currentKey({ policy: { object } }: Applied): string {
  const kind = familyOf(object) === "NetworkPolicy" ? "KubernetesNetworkPolicy" : object.kind;
  return `${object.name}/${object.namespace ?? ""}/${kind}`;
}

function formerKey({ policy: { object, tier } }: Applied): string {
  const { namespace, name } = object;
  const prefix = familyOf(object) === "NetworkPolicy" ? "knp.default." : `${tier}.`;
  return `${namespace === undefined ? "" : `${namespace}/`}${name.startsWith(prefix) ? "" : prefix}${name}`;
}

function calicoOrder(applied: readonly Applied[], keyOf: (applied: Applied) => string, cluster: Snapshot): Tier[] {
  const tiers = groupBy(applied, ({ policy }) => policy.tier).map((same) => {
    const { tier: name } = same[0].policy;
    const known = calicoTiers(cluster).get(name);
    // A tier that was not read may come anywhere, so it is put first and left in doubt.
    const doubt = { because: `the input lacks Calico's tier ${name}, and so its place among the others` };
    const policies = known ? same : same.map((each) => ({ ...each, doubt }));
    return { name, ...(known ?? { order: -Infinity, passes: false }), ranks: oneByOne(policies, keyOf) };
  });
  return tiers
    .sort((a, b) => compareOrders(a, b) || compareTexts(a.name, b.name))
    .map(({ name, ranks, passes }) => ({ name, ranks, denies: passes ? "never" : "if isolated", admitsOwnNode: true }));
}
