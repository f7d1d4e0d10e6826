import { oncePerObject } from "../../facts/fact.ts";
import { type Enforcer, enforcersIn, type PolicyFamily } from "../../facts/policies/enforcer.ts";
import { familyOf, policyObjects } from "../../facts/policies/objects.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { DaemonSet } from "../../resources/apps/workloads.ts";
import { Node } from "../../resources/core/node.ts";
import { resourceOf } from "../../resources/index.ts";
import { isOlder, qualifiedName } from "../../resources/reference.ts";
import { countOf, type SlimObject } from "../../resources/resource.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { policyRule } from "../policy-rule.ts";
import { unknownFact } from "../rule.ts";

export const policyNotEnforced = policyRule({
  id: "policy-not-enforced",
  summary: "Policies exist that the cluster's network does not enforce.",
  docs: {
    fires:
      "The network is recognised, and on no node does it enforce policies of that kind. There is one finding for each " +
      "kind. It stands on the oldest policy in scope, and a baseline accepts it whichever policies come and go.",
    severity: "Warning. The apiserver accepts such policies, but they block nothing.",
    quietOn:
      "A kind that any node enforces. On a network that is not recognised it is not checked, unless `--enforcer` " +
      "names the engine.",
    fix:
      "Review the policies first, as they will all take effect at once. Then turn on enforcement, or rewrite them in " +
      "a kind that the network enforces. Delete them if they are left over from an earlier network.",
  },
  check(policy, cluster, _isNamed, inScope) {
    const family = familyOf(policy);
    const enforcers = enforcersIn(cluster);
    if (enforcers.some(({ enforces }) => enforces[family] === true)) return;
    const doubtful = enforcers.find(({ enforces }) => enforces[family] === "maybe");
    if (doubtful) return inDoubt(doubtful, cluster);

    const ofKind = kindsByOldest(inScope, cluster).get(policy);
    if (!ofKind) return;
    const resource = resourceOf(policy);
    const network = listed(unique(enforcers.map(({ name = "the network" }) => name)));
    const subject =
      ofKind.length === 1
        ? `${resource.singular} ${qualifiedName(policy)} has`
        : `${countOf(ofKind.length, resource)} have`;
    return {
      severity: "warning",
      field: "kind",
      reported: [policy.kind],
      computed: [],
      message: `${subject} no effect, as ${resource.plural} are not enforced by ${network} in this cluster.`,
      remedy: remedyFor(family, enforcers),
      evidence: [
        ...unique(enforcers.map(({ because }) => because)),
        ...(ofKind.length > 1 ? [`they are ${listed(ofKind.map(qualifiedName))}`] : []),
      ],
      related: ofKind.slice(1),
      rereads: [refTo(policy)],
      cause: resource.plural,
    };
  },
});

/** The policies of each kind, under the oldest of them. Calico's two API groups give a kind the same name. */
const kindsByOldest = oncePerObject((policies: readonly SlimObject[]) => {
  const byAge = policies.toSorted((a, b) => (isOlder(a, b) ? -1 : 1));
  return new Map(groupBy(byAge, (policy) => resourceOf(policy).plural).map((ofKind) => [ofKind[0], ofKind]));
});

/** The policy on which the finding about this one's kind stands, if all that were read are in scope. */
export function oldestOfKind(policy: SlimObject, cluster: Snapshot): SlimObject[] {
  const oldest = [...kindsByOldest(policyObjects(cluster), cluster).keys()];
  return oldest.filter((each) => resourceOf(each).plural === resourceOf(policy).plural);
}

/** A read that went wrong may be all that hides the engine, and then makes the answer partial. */
function inDoubt({ because }: Enforcer, cluster: Snapshot): Gap {
  const failure = [Node, DaemonSet].flatMap((kind) => cluster.failureOf(kind) ?? []).find(isReadFailure);
  return failure ?? { ...unknownFact(`it is unknown what is enforced: ${because}`), nextStep: "Pass --enforcer" };
}

/** Policies that were never in force were never tested, so turning them on can cut traffic off. */
function remedyFor(family: PolicyFamily, enforcers: readonly Enforcer[]): string {
  const caution = "Review such policies first, as they will all take effect at once.";
  if (family === "NetworkPolicy") {
    return `${caution} Then turn on the network's support for policies, or add an engine that enforces them.`;
  }
  const step = enforcers.some(({ enforces }) => enforces.NetworkPolicy === true)
    ? "rewrite them as Kubernetes NetworkPolicies, which are enforced here, or set up an engine for their kind"
    : "set up an engine for their kind";
  return `${caution} Then ${step}. If they are left over from an earlier network, delete them instead.`;
}
