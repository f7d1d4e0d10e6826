import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, type Pod } from "../../resources/core/pod.ts";
import { latest, type Time } from "../../util/time.ts";

export function nodeOf(pod: Pod, cluster: Snapshot): Node | undefined {
  return pod.nodeName === undefined ? undefined : cluster.get(Node, pod.nodeName);
}

/** Why the node's status cannot be trusted, if so. A node is live while a real kubelet keeps its status up to date. */
export function whyNodeIsNotLive(node: Node): "virtual" | "unreachable" | undefined {
  if (node.isVirtual) return "virtual";
  return node.ready?.status === "Unknown" ? "unreachable" : undefined;
}

/** Why the pod's status is out of date or not yet written, if so. A pod is live while a kubelet keeps it up to date. */
export function whyPodIsNotLive(pod: Pod, cluster: Snapshot): string | undefined {
  if (isFinished(pod)) return "finished";
  if (pod.isTerminating) return "terminating";
  if (pod.nodeName === undefined) return "unscheduled";
  const node = nodeOf(pod, cluster);
  if (!node) return cluster.gap(Node) ? undefined : "node not found";
  const reason = whyNodeIsNotLive(node);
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
