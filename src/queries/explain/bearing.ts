import { missingFromInterfaces } from "../../facts/pods/interfaces.ts";
import { hasFamily } from "../../facts/pods/pod-families.ts";
import { isOnDeadNode } from "../../facts/services/backends.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";

type Test = (pod: Pod, service: Service, cluster: Snapshot) => boolean;

const never: Test = () => false;
const isNotReady: Test = (pod) => !pod.isReady;
const usesPodNetwork: Test = (pod) => !pod.hostNetwork;
const waitsForIP: Test = (pod) => !pod.hostNetwork && podAddresses(pod).length === 0;
const lacksFamily: Test = (pod, service) =>
  !pod.hostNetwork && sliceFamilies(service).some((family) => !hasFamily(pod, family));
const lacksOwnIP: Test = (pod, service, cluster) =>
  missingFromInterfaces(pod, cluster).some(({ family }) => sliceFamilies(service).includes(family));

/** The rules whose findings matter to a Service only at times. Any other finding on a backend or its node may matter. */
const MATTERS_IF = new Map<string, Test>([
  // The controller picks a pod's IP by its family, and never looks at the order or at host IPs.
  ["pod-ip-order", never],
  ["pod-host-ip", never],
  // Its traffic does not pass through the apiserver, but a hostNetwork pod shares the address that may be dead.
  ["node-kubelet-unreachable", (pod) => pod.hostNetwork],
  // A Service sends its traffic over the cluster's own network.
  ["pod-secondary-ip-duplicate", never],
  ["node-cni-address", usesPodNetwork],
  ["pod-sandbox-condition", isNotReady],
  ["pod-bandwidth", isNotReady],
  ["pod-interface-ip", lacksOwnIP],
  ["pod-ip-family-missing", lacksFamily],
  ["node-cidr-family-missing", lacksFamily],
  ["node-cidr-capacity", waitsForIP],
  ["node-cidr-missing", usesPodNetwork],
  ["node-cidr-invalid", usesPodNetwork],
  ["node-cidr-overlap", usesPodNetwork],
  ["node-cidr-outside-cluster", usesPodNetwork],
]);

/** The rules on a Service itself that concern its records or a later change, and not today's traffic. */
export const RULES_WITHOUT_BEARING: readonly string[] = [
  "service-ip-allocation",
  "service-headless-conversion",
  "service-address-ambiguous",
];

/** Whether a finding of this rule, on a selected pod or its node, could keep the Service's traffic from that pod. */
export function bearsOnTraffic(rule: string, pod: Pod, service: Service, cluster: Snapshot): boolean {
  // Mending the finding would not bring such a pod back.
  if (isFinished(pod) || isOnDeadNode(pod, cluster)) return false;
  return MATTERS_IF.get(rule)?.(pod, service, cluster) ?? true;
}
