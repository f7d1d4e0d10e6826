import { isFinished, type Node, type Pod, type Subject } from "../../model/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { latest, type Time } from "../../util/time.ts";

export function nodeOf(pod: Pod, cluster: Snapshot): Node | undefined {
  return pod.nodeName === undefined ? undefined : cluster.get("Node", pod.nodeName);
}

/** Why a node's status is not a kubelet's current word. */
export function whyNodeIsNotLive(node: Node): "virtual" | "unreachable" | undefined {
  if (node.isVirtual) return "virtual";
  return node.ready?.status === "Unknown" ? "unreachable" : undefined;
}

/** Why a pod's status is history, or not there yet. */
export function whyPodIsNotLive(pod: Pod, cluster: Snapshot): string | undefined {
  if (isFinished(pod)) return "finished";
  if (pod.isTerminating) return "terminating";
  if (pod.nodeName === undefined) return "unscheduled";
  const node = nodeOf(pod, cluster);
  if (!node) return cluster.gap("Node") ? undefined : "node not found";
  const reason = whyNodeIsNotLive(node);
  return reason && `node ${reason}`;
}

export function whyNotLive(object: Subject, cluster: Snapshot): string | undefined {
  if (object.kind === "Pod") return whyPodIsNotLive(object, cluster);
  return object.kind === "Node" ? whyNodeIsNotLive(object) : undefined;
}

export function isLivePod(pod: Pod, cluster: Snapshot): boolean {
  return whyPodIsNotLive(pod, cluster) === undefined;
}

/** On Windows only a HostProcess pod surely has the node's network, so other hostNetwork pods there have neither. */
export function sharesHostNetwork(pod: Pod, node: Node | undefined): boolean {
  return pod.hostNetwork && (pod.isHostProcess || !(pod.wantsWindows || node?.isWindows));
}

/** The last event after which the kubelet needs a while to bring the pod's status up to date. */
export function lastDisturbed(pod: Pod, cluster: Snapshot): Time | undefined {
  return latest(pod.created, pod.scheduled?.since, pod.sandbox?.since, nodeOf(pod, cluster)?.ready?.since);
}
