import type { Kind } from "../model/objects.ts";

export interface InputInfo {
  readonly kind: Kind;
  readonly description: string;
  /** Set where the input is one object, which lies in kube-system if its kind has namespaces. */
  readonly name?: string;
}

function configMap(name: string): InputInfo {
  return { kind: "ConfigMap", name, description: `ConfigMap kube-system/${name}` };
}

/** What a rule can ask to have read, besides the objects that it reports on. */
export const INPUTS = {
  nodes: { kind: "Node", description: "nodes" },
  "node-mates": { kind: "Pod", description: "other pods on the same node" },
  "namespace-pods": { kind: "Pod", description: "pods of the namespace" },
  "all-pods": { kind: "Pod", description: "pods of all namespaces" },
  "node-pods": { kind: "Pod", description: "pods of the node" },
  "namespace-services": { kind: "Service", description: "Services of the namespace" },
  "pod-sample": { kind: "Pod", description: "a sample of pods" },
  "pod-events": { kind: "Event", description: "events of pods without a sandbox" },
  "node-events": { kind: "Event", description: "events of nodes without a podCIDR or route" },
  "all-services": { kind: "Service", description: "Services of all namespaces" },
  "endpoint-slices": { kind: "EndpointSlice", description: "EndpointSlices" },
  "ip-addresses": { kind: "IPAddress", description: "IPAddresses" },
  "service-cidrs": { kind: "ServiceCIDR", description: "ServiceCIDRs" },
  "control-plane-pods": { kind: "Pod", description: "control plane pods in kube-system" },
  "cni-pods": { kind: "Pod", description: "CNI pods in kube-system" },
  "proxy-pods": { kind: "Pod", description: "kube-proxy pods" },
  "kubeadm-config": configMap("kubeadm-config"),
  "cilium-config": configMap("cilium-config"),
  "proxy-config": configMap("kube-proxy"),
  "openshift-network": { kind: "Network", name: "cluster", description: "OpenShift's Network" },
} satisfies Record<string, InputInfo>;

export type Input = keyof typeof INPUTS;

/** What shows whether the CNI uses podCIDRs. */
export const POD_CIDR_EVIDENCE: readonly Input[] = ["cni-pods", "cilium-config", "pod-sample"];
export const CLUSTER_CIDR_EVIDENCE: readonly Input[] = ["control-plane-pods", "kubeadm-config", "openshift-network"];
export const SERVICE_RANGE_EVIDENCE: readonly Input[] = ["service-cidrs", "control-plane-pods", "kubeadm-config"];
