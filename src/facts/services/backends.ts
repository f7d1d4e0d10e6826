import type { Snapshot } from "../../model/snapshot.ts";
import { backendIPs, isReadyBackend } from "../../replay/controllers/endpoints.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { nodeOf } from "../pods/liveness.ts";

/** Whether nodes were read, and the pod's is not among them. */
export function isNodeAbsent(pod: Pod, cluster: Snapshot): boolean {
  return nodeOf(pod, cluster) === undefined && cluster.gap(Node) === undefined;
}

/** A pod's node is assumed to exist unless the input proves that it does not. */
export function nodeExists(pod: Pod, cluster: Snapshot): boolean {
  return !isNodeAbsent(pod, cluster) || (pod.nodeName !== undefined && cluster.mayLackSome(Node));
}

/** Whether the controller would offer a selected pod as ready. A redacted IP is taken to be of the right family. */
export function shouldServe(service: Service, pod: Pod, cluster: Snapshot): boolean {
  const hasAddress = backendIPs(service, pod).length > 0 || podAddresses(pod).some(({ text }) => isRedacted(text));
  return hasAddress && isReadyBackend(service, pod, nodeExists(pod, cluster));
}

/** Whether the pod should be running on a node that has stopped reporting. That includes a pod being evicted from it. */
export function isOnDeadNode(pod: Pod, cluster: Snapshot): boolean {
  return !isFinished(pod) && nodeOf(pod, cluster)?.ready?.status === "Unknown";
}
