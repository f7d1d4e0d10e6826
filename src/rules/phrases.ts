import { texts } from "../address/ip.ts";
import { KINDS } from "../model/kinds.ts";
import {
  type Event,
  isFinished,
  isIPType,
  type Node,
  type Pod,
  podCIDRsOf,
  qualifiedName,
  type Service,
} from "../model/objects.ts";
import { MAX_RELATED, type ObjectRef } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { listed, quoted, quotedMessage } from "../model/words.ts";
import type { NodeIPFault } from "../replay/node-ip.ts";
import type { Advice } from "./rule.ts";

/** The words of `kubectl VERB KIND NAME -n NAMESPACE`. */
export function kubectl(verb: string, { kind, name, namespace }: ObjectRef, ...flags: string[]): string[] {
  const scope = namespace === undefined ? [] : ["-n", namespace];
  const words = [verb, KINDS[kind].singular.toLowerCase()];
  // An edited file can hold a name that kubectl would take for a flag.
  return name.startsWith("-") ? [...words, ...scope, ...flags, "--", name] : [...words, name, ...scope, ...flags];
}

export function nodeRef(pod: Pod): ObjectRef & { readonly kind: "Node" } {
  return { kind: "Node", name: pod.nodeName ?? "" };
}

export function repairNodeAddress(node: Node): Advice {
  return {
    remedy: `Give node ${node.name} a routable address first: check its kubelet's --node-ip and its cloud controller.`,
    kubectl: [kubectl("describe", node)],
  };
}

export function addressEvidence(node: Node): string {
  const entries = node.addresses.filter(isIPType).map(({ type, text, ip }) => `${type} ${ip ? text : quoted(text)}`);
  return `node ${node.name} lists ${entries.length > 0 ? listed(entries) : "no InternalIP or ExternalIP"}`;
}

const REPLACES_PODS = /^(Deployment|ReplicaSet|ReplicationController|StatefulSet|DaemonSet|Job)\//;

/** Completes `lead` with the way to replace this pod. Deleting one is suggested only where it comes back. */
export function recreatePod(lead: string, pod: Pod): Advice {
  const name = qualifiedName(pod);
  if (isFinished(pod) || pod.isTerminating) return { remedy: `None for pod ${name}, which no longer runs.` };
  if (pod.isMirror) {
    return { remedy: `${lead} move the manifest of static pod ${name} out of the kubelet's manifest folder and back.` };
  }
  if (pod.owner === undefined) return { remedy: `${lead} recreate pod ${name} from its manifest; no controller will.` };
  if (!REPLACES_PODS.test(pod.owner))
    return {
      remedy: `${lead} restart pod ${name} through its owner, ${pod.owner}, which may not replace a deleted pod.`,
    };
  const cost = pod.owner.startsWith("Job/") ? " That interrupts its work and counts as a failure." : "";
  return {
    remedy: `${lead} delete pod ${name} so that ${pod.owner} replaces it.${cost}`,
    kubectl: [kubectl("delete", pod)],
  };
}

/** For a state that the apiserver refuses, so that it can only come from edited files or damaged storage. */
export function recreateDamagedService(service: Service): Advice {
  return {
    remedy:
      `Compare with the live Service ${qualifiedName(service)}. If it shows the same, the stored object is damaged: ` +
      "recreate it from its manifest, which interrupts its traffic.",
    kubectl: [kubectl("get", service, "-o", "yaml")],
  };
}

/** What follows when the cloud controller refuses a node's IP. */
export function frozenAddresses(node: Node): string {
  return node.isUninitialized
    ? "The node stays uninitialized, and ordinary pods are not scheduled there."
    : "The node's addresses are no longer updated.";
}

export function clusterIPEvidence({ clusterIP, clusterIPs }: Service): string {
  const singular = clusterIP ? quoted(clusterIP.text) : "unset";
  const plural = clusterIPs.length > 0 ? listed(clusterIPs.map(({ text }) => quoted(text))) : "unset";
  return `spec.clusterIP is ${singular}; spec.clusterIPs is ${plural}`;
}

export function podCIDREvidence(node: Node): string {
  return `node ${node.name} has the podCIDR ${listed(texts(podCIDRsOf(node)))}`;
}

/** The one way to give a node other podCIDRs, as a clause. */
export function rejoinNode({ name, k3s }: Node): string {
  return `drain node ${name}, delete it and restart ${k3s ? "k3s there" : "its kubelet"} so that it joins again`;
}

/** What hands out this node's podCIDRs. On k3s it is no program of its own. */
export function controllerManager({ k3s }: Node): string {
  return `kube-controller-manager${k3s ? " (part of the k3s server)" : ""}`;
}

export function eventEvidence({ reason, message }: Event): string {
  const gist = message.replace(/^.*?rpc error: code = \w+ desc = /, "").replace(/ "?[0-9a-f]{64}"?/g, "");
  return `event ${reason} says ${quotedMessage(gist)}`;
}

/** The parties to a clash besides `own`, if any: enough of them for a report, and their names as a phrase. */
export function othersAmong<T extends ObjectRef>(all: readonly T[], own: T): { some: T[]; names: string } | undefined {
  const some = all.slice(0, MAX_RELATED + 1).filter((each) => each !== own);
  return some.length > 0 ? { some, names: listed(some.map(qualifiedName), all.length - 1) } : undefined;
}

export function otherNamespacesUnseen(cluster: Snapshot): string | undefined {
  return cluster.coversAllNamespaces("Pod")
    ? undefined
    : 'A pod of another namespace could hold one of these IPs too; "all -A" checks that.';
}

export function otherServicesUnseen(cluster: Snapshot): string | undefined {
  return cluster.coversAllNamespaces("Service")
    ? undefined
    : "Services of other namespaces could not be read, so a ClusterIP or node port that is also held there is not seen.";
}

export function nodeIPFault(fault: NodeIPFault): string {
  switch (fault.fault) {
    case "unparsable":
      return `${quoted(fault.piece)} is not an IP`;
    case "too-many":
      return "it has more than two IPs";
    case "same-family":
      return "both IPs are of one family";
    case "unspecified-in-pair":
      return "a pair may not include 0.0.0.0 or ::";
  }
}
