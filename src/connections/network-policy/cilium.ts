// Which pods Cilium's own policies select.
import type { Snapshot } from "../../model/snapshot.ts";
import {
  type Match,
  mayMatchSelector,
  type PartialLabels,
  requirementsOf,
} from "../../replay/apiserver/label-selector.ts";
import {
  CiliumClusterwidePolicy,
  CiliumNetworkPolicy,
  type CiliumPolicy,
  type CiliumSpec,
} from "../../resources/cilium/policies.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { undecided, type Unknown } from "../fault.ts";
import { type Engine, NAMESPACE_NAME_LABEL, type Policy, type Subject } from "./engine.ts";

const KINDS = [CiliumNetworkPolicy, CiliumClusterwidePolicy];

export const cilium: Engine = {
  kinds: () => KINDS,
  policies: (cluster) => KINDS.flatMap((kind) => cluster.all(kind)).map(toPolicy),
};

/** Cilium can be set to deny all that no policy allows, even to a pod that no policy selects. */
export function whyCiliumMayIsolate(cluster: Snapshot): Unknown | undefined {
  if (cluster.failureOf(CiliumNetworkPolicy)?.code === "not-applicable") return undefined;
  const isAlways = cluster.all(ConfigMap).some(({ networkData }) => networkData?.["enable-policy"] === "always");
  if (!isAlways) return undefined;
  return undecided("network-policy", 'Cilium has enable-policy "always", so it may deny what no policy allows');
}

function toPolicy(object: CiliumPolicy): Policy {
  return {
    object,
    selects(pod, direction) {
      const specs = object.specs.filter(({ directions }) => directions.includes(direction));
      const matches = specs.map((spec) => specSelects(spec, pod));
      if (matches.includes("yes")) return "yes";
      return matches.includes("maybe") ? "maybe" : "no";
    },
  };
}

function specSelects({ endpointSelector, isForNodes }: CiliumSpec, pod: Subject): Match {
  // A policy for nodes takes effect only with the host firewall.
  if (pod.hostNetwork) return isForNodes ? "maybe" : "no";
  if (!endpointSelector) return isForNodes ? "no" : "maybe";
  const matchExpressions = requirementsOf(endpointSelector).map((requirement) => ({
    ...requirement,
    key: requirement.key.replace(/^(k8s|any):/, ""),
  }));
  return mayMatchSelector({ matchLabels: {}, matchExpressions }, identityOf(pod));
}

/** Cilium leaves these out of a pod's identity by default, but can be set to keep them. */
const DROPPED_LABEL =
  /^(pod-template-(hash|generation)$|controller-revision-hash$|annotation|k8s\.io|((apps|batch|beta|statefulset|topology)\.)?kubernetes\.io)/;

/** The labels that Cilium gives a pod include those of its namespace, its service account and its cluster. */
function identityOf({ labels, namespace }: Subject): PartialLabels {
  return {
    known: {
      ...Object.fromEntries(Object.entries(labels).filter(([key]) => !DROPPED_LABEL.test(key))),
      "io.kubernetes.pod.namespace": namespace,
      [`io.cilium.k8s.namespace.labels.${NAMESPACE_NAME_LABEL}`]: namespace,
    },
    isUnknown: (key) => key.startsWith("io.cilium.k8s.") || Object.hasOwn(labels, key),
  };
}
