// Which pods NetworkPolicies and the cluster-wide policies of Kubernetes select. Neither applies to hostNetwork pods.
import { allMatch, type Match, mayMatchSelector } from "../../replay/apiserver/label-selector.ts";
import type { SelectorObject } from "../../resources/add-on.ts";
import { ADMIN_POLICIES, type AdminPolicy } from "../../resources/policies/admin.ts";
import { NetworkPolicy } from "../../resources/policies/network-policy.ts";
import { type Engine, namespaceLabelsOf, type Policy, type Subject } from "./engine.ts";

export const kubernetes: Engine = {
  kinds: () => [NetworkPolicy, ...ADMIN_POLICIES],
  policies: (cluster) => [
    ...cluster.all(NetworkPolicy).map(fromNetworkPolicy),
    ...ADMIN_POLICIES.flatMap((kind) => cluster.all(kind)).map(fromAdminPolicy),
  ],
};

function fromNetworkPolicy(object: NetworkPolicy): Policy {
  const { spec } = object;
  return {
    object,
    selects(pod, direction) {
      if (pod.hostNetwork) return "no";
      if (!spec) return "maybe";
      return spec.directions.includes(direction) ? matchesPod(spec.podSelector, pod) : "no";
    },
  };
}

function fromAdminPolicy(object: AdminPolicy): Policy {
  const { subject, directions } = object;
  return {
    object,
    selects(pod, direction) {
      if (pod.hostNetwork || !directions.includes(direction)) return "no";
      if (!subject) return "maybe";
      const ofNamespace = mayMatchSelector(subject.namespaceSelector, namespaceLabelsOf(pod));
      return allMatch([ofNamespace, matchesPod(subject.podSelector, pod)]);
    },
  };
}

function matchesPod(selector: SelectorObject, { labels }: Subject): Match {
  return mayMatchSelector(selector, { known: labels, isUnknown: () => false });
}
