import type { Snapshot } from "../../model/snapshot.ts";
import { syncProgress, type SyncProgress } from "../../replay/kubelet/sandbox-stages.ts";
import { Event } from "../../resources/core/event.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { objectKey } from "../../resources/reference.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";

const eventsByObject = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Event), ({ namespace, about: { kind = "", name = "", ...about } }) => [
    objectKey({ kind, name, namespace: kind === "Node" ? undefined : (about.namespace ?? namespace) }),
  ]),
);

/** How far the kubelet has come in starting the pod. Events of an earlier pod of the same name are ignored. */
export function podProgress(pod: Pod, cluster: Snapshot): SyncProgress | undefined {
  const isOwn = ({ about: { uid } }: Event): boolean => !uid || !pod.uid || uid === pod.uid || uid === pod.configHash;
  return syncProgress(eventsByObject(cluster).get(objectKey(pod))?.filter(isOwn) ?? []);
}

export function isPulling(pod: Pod, cluster: Snapshot): boolean {
  return pod.phase === "Pending" && !pod.hasRunningContainer && podProgress(pod, cluster)?.stage === "images";
}

/** Whether the pod shows no sign of a sandbox, so that only its events can say what it is waiting for. */
export function showsNoSandbox(pod: Pod): boolean {
  if (pod.hasRunningContainer) return false;
  return pod.sandbox ? pod.sandbox.status === "False" : !pod.hostNetwork && !pod.podIP && pod.podIPs.length === 0;
}

const NODE_TOPICS = { podCIDR: ["CIDRNotAvailable", "CIDRAssignmentFailed"], route: ["FailedToCreateRoute"] };

export function newestNodeEvent(node: Node, topic: keyof typeof NODE_TOPICS, cluster: Snapshot): Event | undefined {
  const events = eventsByObject(cluster).get(objectKey(node)) ?? [];
  return events
    .filter(({ reason }) => NODE_TOPICS[topic].includes(reason))
    .sort(oldestFirst)
    .at(-1);
}

/** Oldest first. Events of an earlier Service of the same name are left out. */
export function serviceEvents(service: Service, cluster: Snapshot): Event[] {
  const events = eventsByObject(cluster).get(objectKey(service)) ?? [];
  return events.filter(({ about: { uid } }) => !uid || !service.uid || uid === service.uid).sort(oldestFirst);
}

function oldestFirst(a: Event, b: Event): number {
  return (a.lastSeen ?? 0) - (b.lastSeen ?? 0);
}
