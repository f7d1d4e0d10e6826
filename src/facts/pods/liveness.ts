import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, mayLackSomeGap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { latest, type Time } from "../../util/time.ts";

export function nodeOf(pod: Pod, cluster: Snapshot): Node | undefined {
  return pod.nodeName === undefined ? undefined : cluster.get(Node, pod.nodeName);
}

/** Why the pod's node was not read. Undefined if it was, or if it is known not to exist. */
export function nodeGap(pod: Pod, cluster: Snapshot): Gap | undefined {
  if (nodeOf(pod, cluster)) return undefined;
  return cluster.gap(Node) ?? (cluster.mayLackSome(Node) ? mayLackSomeGap(Node) : undefined);
}

type NodeNotLive = "virtual" | "unreachable" | "without status";
export type NotLive = NodeNotLive | `node ${NodeNotLive | "not found"}` | "finished" | "terminating" | "unscheduled";

/** Why the node's status cannot be trusted, if so. A node is live while a real kubelet keeps its status up to date. */
export function whyNodeIsNotLive(node: Node): NodeNotLive | undefined {
  if (node.isVirtual) return "virtual";
  if (!node.ready && !node.kubeletVersion && node.addresses.length === 0) return "without status";
  return node.ready?.status === "Unknown" ? "unreachable" : undefined;
}

/** Why the pod's status is out of date or not yet written, if so. A pod is live while a kubelet keeps it up to date. */
export function whyPodIsNotLive(pod: Pod, cluster: Snapshot): NotLive | undefined {
  if (isFinished(pod)) return "finished";
  if (pod.isTerminating) return "terminating";
  if (pod.nodeName === undefined) return "unscheduled";
  // An apiserver gives each pod a phase at once, but backups leave the status out.
  if (pod.phase === undefined && podAddresses(pod).length === 0) return "without status";
  const node = nodeOf(pod, cluster);
  if (!node) return nodeGap(pod, cluster) ? undefined : "node not found";
  const reason = whyNodeIsNotLive(node);
  return reason && `node ${reason}`;
}

/** Why the status of a node or pod says nothing of today. Unlike one that has finished, such an object may be at fault. */
export function whyStatusIsOld(object: SlimObject, cluster: Snapshot): string | undefined {
  if (isOfResource(object, Node)) {
    const reason = whyNodeIsNotLive(object);
    return reason === "virtual" ? undefined : reason;
  }
  if (!isOfResource(object, Pod) || isFinished(object) || object.nodeName === undefined) return undefined;
  if (whyPodIsNotLive(object, cluster) === "without status") return "without status";
  const node = nodeOf(object, cluster);
  if (!node) return cluster.gap(Node) ? undefined : "node not found";
  const reason = whyStatusIsOld(node, cluster);
  return reason && `node ${reason}`;
}

export function isLivePod(pod: Pod, cluster: Snapshot): boolean {
  return whyPodIsNotLive(pod, cluster) === undefined;
}

/** Whether the pod surely has its node's addresses. On Windows, hostNetwork guarantees that only for a HostProcess pod. */
export function sharesHostNetwork(pod: Pod, node: Node | undefined): boolean {
  return pod.hostNetwork && (pod.isHostProcess || !(pod.wantsWindows || node?.isWindows));
}

/** The last event after which the kubelet needs a while to bring the pod's status up to date. */
export function lastDisturbed(pod: Pod, cluster: Snapshot): Time | undefined {
  return latest(pod.created, pod.scheduled?.since, pod.sandbox?.since, nodeOf(pod, cluster)?.ready?.since);
}
