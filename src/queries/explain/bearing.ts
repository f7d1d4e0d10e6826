import { missingFromInterfaces } from "../../facts/pods/interfaces.ts";
import { hasFamily } from "../../facts/pods/pod-families.ts";
import { isOnDeadNode } from "../../facts/services/backends.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import type { RuleID } from "../../rules/index.ts";

type Test = (pod: Pod, service: Service, cluster: Snapshot) => boolean;

const never: Test = () => false;
const isNotReady: Test = (pod) => !pod.isReady;
const usesPodNetwork: Test = (pod) => !pod.hostNetwork;
const waitsForIP: Test = (pod) => !pod.hostNetwork && podAddresses(pod).length === 0;
const lacksFamily: Test = (pod, service) =>
  !pod.hostNetwork && sliceFamilies(service).some((family) => !hasFamily(pod, family));
const lacksOwnIP: Test = (pod, service, cluster) =>
  missingFromInterfaces(pod, cluster).some(({ family }) => sliceFamilies(service).includes(family));

/** When a finding of a rule could keep a Service's traffic from a pod. A finding of any other rule always could. */
const MATTERS_IF: ReadonlyMap<string, Test> = new Map<RuleID, Test>([
  ["pod-interface-ip", lacksOwnIP],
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
  ["pod-ip-family-missing", lacksFamily],
  ["node-cidr-family-missing", lacksFamily],
  ["node-cidr-capacity", waitsForIP],
  ["node-cidr-missing", usesPodNetwork],
  ["node-cidr-invalid", usesPodNetwork],
  ["node-cidr-overlap", usesPodNetwork],
  ["node-cidr-outside-cluster", usesPodNetwork],
  // These concern a Service's records or a later change, and not today's traffic.
  ["service-ip-allocation", never],
  ["service-headless-conversion", never],
  ["service-address-ambiguous", never],
]);

export function neverBearsOnTraffic(rule: string): boolean {
  return MATTERS_IF.get(rule) === never;
}

/** Whether a finding of this rule, on a selected pod or its node, could keep the Service's traffic from that pod. */
export function bearsOnTraffic(rule: string, pod: Pod, service: Service, cluster: Snapshot): boolean {
  if (rule === "node-down") return isOnDeadNode(pod, cluster);
  // Mending the finding would not bring such a pod back.
  if (isFinished(pod) || isOnDeadNode(pod, cluster)) return false;
  return MATTERS_IF.get(rule)?.(pod, service, cluster) ?? true;
}
