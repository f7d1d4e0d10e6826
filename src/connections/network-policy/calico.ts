// Which pods Calico's own policies select.
import { groupInUse } from "../../facts/networks/calico/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { allMatch, type Match, mayMatchSelector, type PartialLabels } from "../../replay/apiserver/label-selector.ts";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES, type CalicoPolicy } from "../../resources/calico/policies.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource } from "../../resources/resource.ts";
import { uniqueBy } from "../../util/collections.ts";
import { asLabelSelector } from "./calico-selector.ts";
import { type Engine, namespaceLabelsOf, type Policy, type Subject } from "./engine.ts";

const KINDS = [CALICO_POLICIES, CALICO_GLOBAL_POLICIES];

export const calico: Engine = {
  kinds: (cluster) => KINDS.flatMap((kind) => [groupInUse(kind, cluster), ...kind.filter(hasFailed(cluster))]),
  // Files can hold a policy in either group, or in both.
  policies: (cluster) =>
    KINDS.flatMap(([store, v3]) => uniqueBy([...cluster.all(store), ...cluster.all(v3)], qualifiedName)).map(toPolicy),
};

function hasFailed(cluster: Snapshot): (group: Resource) => boolean {
  return (group) => cluster.failureOf(group)?.code === "failed";
}

const NOTHING_KNOWN: PartialLabels = { known: {}, isUnknown: () => true };

function toPolicy(object: CalicoPolicy): Policy {
  const isOnlyForHosts = object.namespaceSelector?.trim() === "global()";
  const isOnlyForPods = (object.namespace ?? object.namespaceSelector ?? object.serviceAccountSelector) !== undefined;
  const matchesPod = matcherOf(object.selector);
  const matchesNamespace = matcherOf(object.namespaceSelector);
  const matchesAccount = matcherOf(object.serviceAccountSelector);
  return {
    object,
    selects(pod, direction) {
      if (!object.directions.includes(direction)) return "no";
      // A global policy also guards each node that has a HostEndpoint, and those are not read.
      if (pod.hostNetwork) return isOnlyForPods && !isOnlyForHosts ? "no" : "maybe";
      if (isOnlyForHosts) return "no";
      return allMatch([
        matchesPod(podLabels(pod)),
        matchesNamespace(namespaceLabels(pod)),
        matchesAccount(NOTHING_KNOWN),
      ]);
    },
  };
}

function matcherOf(text = ""): (labels: PartialLabels) => Match {
  const selector = asLabelSelector(text);
  return (labels) => (selector ? mayMatchSelector(selector, labels) : "maybe");
}

/** Calico adds labels of its own to a pod, and those of its namespace and its service account. */
function podLabels({ labels, namespace }: Subject): PartialLabels {
  return {
    known: { ...labels, "projectcalico.org/namespace": namespace, "projectcalico.org/orchestrator": "k8s" },
    isUnknown: (key) => /^(pcns\.|pcsa\.|projectcalico\.org\/)/.test(key),
  };
}

function namespaceLabels(pod: Subject): PartialLabels {
  const { known, isUnknown } = namespaceLabelsOf(pod);
  return { known: { ...known, "projectcalico.org/name": pod.namespace }, isUnknown };
}
