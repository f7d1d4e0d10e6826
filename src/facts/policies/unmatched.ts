// The selectors of a policy that match nothing that was read.
import type { Snapshot } from "../../model/snapshot.ts";
import { keysOf, termsOf } from "../../replay/policy/selector.ts";
import { CALICO_HOST_ENDPOINTS } from "../../resources/calico/policy-parts.ts";
import { Namespace } from "../../resources/core/namespace.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { oncePerObject } from "../fact.ts";
import { familyOf, inEitherGroup } from "./objects.ts";
import { CILIUM_LABELS } from "./parties.ts";
import {
  hasMember,
  isRead,
  knownNamespaces,
  namespacesOf,
  narrowsBy,
  podGroups,
  type PodSet,
  podSetsOf,
  templates,
} from "./pod-sets.ts";
import { unreadDoubt } from "./translation.ts";

export interface Unmatched {
  readonly set: PodSet;
  readonly lacks: "namespace" | "pod";
}

export const unmatchedSets = oncePerObject((object: SlimObject, cluster): Unmatched[] =>
  podSetsOf(object, cluster).flatMap((set): Unmatched[] => {
    if (mayMeanOthers(set, cluster)) return [];
    if (lacksNamespace(set, cluster)) return [{ set, lacks: "namespace" }];
    if (!narrowsBy(set, "labels") || !isRead(set, cluster)) return [];
    const isMatched = hasMember(set, podGroups(cluster), cluster) || hasMember(set, templates(cluster), cluster);
    return isMatched ? [] : [{ set, lacks: "pod" }];
  }),
);

function lacksNamespace(set: PodSet, cluster: Snapshot): boolean {
  if (!narrowsBy(set, "namespace") || !cluster.coversAllNamespaces(Namespace) || !cluster.holdsAny(Namespace))
    return false;
  if (set.namespace !== undefined && set.namespace === set.policy.object.namespace) return false;
  return namespacesOf(set, cluster)?.some((name) => knownNamespaces(cluster).has(name)) === false;
}

/** Calico's selectors also match network sets and nodes, and Cilium's its own endpoints and the pods of other clusters. */
function mayMeanOthers({ policy, peer, of }: PodSet, cluster: Snapshot): boolean {
  const selectors = peer.flatMap(({ selector }) => selector ?? []);
  if (selectors.flatMap(keysOf).some((key) => key.includes(":") || key === CILIUM_LABELS.cluster)) return true;
  if (familyOf(policy.object) !== "Calico") return false;
  // A peer that may be a network set has a second form.
  if (of) return of.rule.peers.length > 1 || selectors.flatMap(termsOf).some(({ type }) => type === "global");
  if (!policy.guardsHosts) return false;
  return (
    inEitherGroup(CALICO_HOST_ENDPOINTS, cluster).length > 0 ||
    unreadDoubt(CALICO_HOST_ENDPOINTS, cluster) !== undefined
  );
}
