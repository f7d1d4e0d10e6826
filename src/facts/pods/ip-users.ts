import { texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { objectKey } from "../../resources/reference.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import type { Time } from "../../util/time.ts";
import { oncePerObject } from "../fact.ts";
import { rangesInUse } from "../nodes/planned-ranges.ts";
import { lastDisturbed, nodeOf } from "./liveness.ts";

/** A pod's status keeps its IP after the sandbox has gone, so only a running container shows that it is in use. */
export function usesItsIP(pod: Pod, cluster: Snapshot): boolean {
  if (pod.hostNetwork || !pod.hasRunningContainer) return false;
  // If its node was not read, only readiness tells a running pod from one whose node has died.
  return pod.isReady || (pod.sandbox?.status !== "False" && nodeOf(pod, cluster) !== undefined);
}

/** Names the pod or, for KubeVirt, its virtual machine, whose two pods rightly share an IP during a live migration. */
export function workloadKey(pod: Pod): string {
  return pod.virtualMachine === undefined ? objectKey(pod) : `${pod.namespace} ${pod.virtualMachine}`;
}

/** A summary of the pods that use one IP. */
export interface IPUsers {
  readonly podCount: number;
  /** The pods grouped by `workloadKey`, oldest first. */
  readonly workloads: readonly NonEmpty<Pod>[];
  readonly podCountByWorkload: ReadonlyMap<string, number>;
  readonly podCountByNode: ReadonlyMap<string, number>;
  /** One of their nodes for each distinct set of ranges. Undefined stands for a node that was not found. */
  readonly sampleNodes: readonly (Node | undefined)[];
}

/**
 * Summarizes a list from `livePodsHolding`, which returns the same array for every pod on an IP. The summary is cached
 * by that array, so that 10,000 pods on one IP cost one pass over them, and not 10,000 passes.
 */
export const usersAmong = oncePerObject(summarize);

function summarize(holders: readonly Pod[], cluster: Snapshot): IPUsers {
  const since = (pod: Pod): Time => lastDisturbed(pod, cluster) ?? 0;
  const pods = holders.filter((pod) => usesItsIP(pod, cluster)).sort((a, b) => since(a) - since(b));
  const nodes = pods.map((pod) => nodeOf(pod, cluster));
  const nodesByRanges = groupBy(nodes, (node) => (node ? texts(rangesInUse(node, cluster)).join() : ""));
  return {
    podCount: pods.length,
    workloads: groupBy(pods, workloadKey),
    podCountByWorkload: countBy(pods, workloadKey),
    podCountByNode: countBy(pods, (pod) => pod.nodeName ?? ""),
    sampleNodes: nodesByRanges.map(([node]) => node),
  };
}

function countBy(pods: readonly Pod[], keyOf: (pod: Pod) => string): Map<string, number> {
  return new Map(groupBy(pods, keyOf).map((group) => [keyOf(group[0]), group.length]));
}
