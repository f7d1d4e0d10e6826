// The hop `nodes`: whether a packet for a backend's address arrives in that pod.
import type { IP } from "../../address/ip.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { isOnDeadNode } from "../../facts/services/backends.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Delivery, HopCheck } from "../connection.ts";
import type { Fault } from "../fault.ts";
import { whyNotReady } from "../service/readiness.ts";
import { formerNodeIPs, lostIPs, sharedIPs } from "./pod-address.ts";

export const NODE_CHECKS: readonly HopCheck[] = [
  deadNode,
  ofPodAddress(formerNodeIPs),
  ofPodAddress(lostIPs),
  ofPodAddress(sharedIPs),
];

function deadNode({ target: { pod, address } }: Delivery, cluster: Snapshot): Fault | undefined {
  if (!pod || !address.ip || !isOnDeadNode(pod, cluster)) return undefined;
  const { because, remedy } = whyNotReady(pod, cluster);
  return {
    link: "backends",
    effect: "threatens",
    because: `it still sends traffic to a pod although ${because}`,
    remedy,
  };
}

/** Only the address that the connection is sent to counts, and only while a kubelet keeps the pod's status up to date. */
function ofPodAddress(faultOf: (pod: Pod, cluster: Snapshot, only: IP) => Fault | undefined): HopCheck {
  return ({ target: { pod, address } }, cluster) =>
    pod && address.ip && isLivePod(pod, cluster) ? faultOf(pod, cluster, address.ip) : undefined;
}
