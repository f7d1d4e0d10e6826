import type { Snapshot } from "../../../model/snapshot.ts";
import type { SyncProgress } from "../../../replay/kubelet/sandbox-stages.ts";
import type { Node } from "../../../resources/core/node.ts";
import { isFinished, Pod, podAddresses } from "../../../resources/core/pod.ts";
import { indexBy } from "../../../util/collections.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { agentSetting } from "../presence.ts";

// None of the AWS VPC CNI's objects lists a node's addresses, so it has no plan to read. Only its pods tell anything.

export function foundNoAWSAddress(progress: SyncProgress | undefined): boolean {
  return progress?.event.message.includes("failed to assign an IP address to container") ?? false;
}

/** With custom networking, a node's first interface serves no pods. */
export function hasCustomNetworking(cluster: Snapshot): boolean {
  return agentSetting("aws-node", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", cluster) === "true";
}

const unfinishedPodsByNode = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => (pod.nodeName === undefined || isFinished(pod) ? [] : [pod.nodeName])),
);

/** How many of a node's pods have got an IP, and how many need none. Undefined if its pods were not all read. */
export function servedPods({ name }: Node, cluster: Snapshot): { withIP: number; onHostNetwork: number } | undefined {
  if (!cluster.holdsAllPodsOn(name) || cluster.mayLackSome(Pod)) return undefined;
  const pods = unfinishedPodsByNode(cluster).get(name) ?? [];
  return {
    withIP: pods.filter((pod) => !pod.hostNetwork && podAddresses(pod).length > 0).length,
    onHostNetwork: pods.filter(({ hostNetwork }) => hostNetwork).length,
  };
}
