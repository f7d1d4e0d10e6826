// The hop `nodes` for a Service's verdict, whose clients can be anywhere. crossing.ts has it for one client.
import type { IP } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { isLivePod, nodeOf } from "../../facts/pods/liveness.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, type Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { listed } from "../../util/words.ts";
import type { Delivery, HopCheck } from "../connection.ts";
import type { Fault } from "../fault.ts";
import { cniFaults, isEstablished, proxyFaults } from "./agents.ts";
import { insideFaults } from "./inside.ts";
import { deadNode, hasLasted, unavailableNetwork } from "./node-state.ts";
import { formerNodeIPs, lostIPs, sharedIPs } from "./pod-address.ts";
import { unroutedIPs } from "./unrouted.ts";

export const NODE_CHECKS: readonly HopCheck[] = [
  onDeadNode,
  ofPodAddress(formerNodeIPs),
  ofPodAddress(lostIPs),
  ofPodAddress(sharedIPs),
  ofPodAddress((pod, cluster, only) => (hasSingleNode(cluster) ? undefined : unroutedIPs(pod, cluster, only))),
  ofPodAddress(ofPodNetwork),
  (delivery, cluster) => insideFaults(delivery, cluster).forAll,
];

function onDeadNode({ target: { pod, address } }: Delivery, cluster: Snapshot): Fault | undefined {
  const node = pod && address.ip && !isFinished(pod) ? nodeOf(pod, cluster) : undefined;
  const fault = node && deadNode(node);
  return fault && { ...fault, because: `it still sends traffic to a pod although ${fault.because}` };
}

/** Only the address that the connection is sent to counts, and only while a kubelet keeps the pod's status up to date. */
function ofPodAddress(faultOf: (pod: Pod, cluster: Snapshot, only: IP) => Fault | undefined): HopCheck {
  return ({ target: { pod, address } }, cluster) =>
    pod && address.ip && isLivePod(pod, cluster) ? faultOf(pod, cluster, address.ip) : undefined;
}

const hasSingleNode = oncePerSnapshot((cluster) => cluster.provesAbsence(Node) && cluster.all(Node).length === 1);

function ofPodNetwork(pod: Pod, cluster: Snapshot): Fault | undefined {
  const node = pod.hostNetwork ? undefined : nodeOf(pod, cluster);
  return node && networkFaultOf(node, cluster);
}

const networkFaultOf = oncePerObject((node: Node, cluster): Fault | undefined => {
  const [agentFault] = cniFaults(node, cluster).filter((fault) => isEstablished(fault, cluster));
  // The rule gives one finding for a node, with the advice for kube-proxy if that is down too.
  if (agentFault) return proxyFaults(node, cluster).length > 0 ? { ...agentFault, rule: undefined } : agentFault;
  const unavailable = hasSingleNode(cluster) ? undefined : unavailableNetwork(node);
  return unavailable && hasLasted(unavailable, cluster) ? unavailable : undefined;
});

/** The clients on some nodes may not get through to the Service, because kube-proxy is down there. */
export function proxiesDown(service: Service, cluster: Snapshot): Fault[] {
  return isHeadless(service) || service.hasOtherProxy ? [] : proxiesDownIn(cluster);
}

const proxiesDownIn = oncePerSnapshot((cluster): Fault[] => {
  const faults = cluster
    .all(Node)
    .flatMap((node) => proxyFaults(node, cluster))
    .filter((fault) => fault.rule !== undefined && isEstablished(fault, cluster));
  const [first, ...others] = faults;
  if (!first) return [];
  const elsewhere = others.length > 0 ? `; it is down on ${listed(others.map(({ node }) => node.name))} too` : "";
  return [{ ...first, effect: "threatens", because: first.because + elsewhere }];
});
