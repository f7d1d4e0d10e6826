import { type IP, parsedIPs, sameAddress, texts } from "../../../address/ip.ts";
import { OLD_VARIABLES } from "../../../advice/remedies.ts";
import { wereKubeletsAsked } from "../../../facts/nodes/kubelet.ts";
import { annotatedIPs, hasCloudProvider, nodeIPFlag } from "../../../facts/nodes/node-ip.ts";
import { isLivePod } from "../../../facts/pods/liveness.ts";
import { compareObjects } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { hostIPs } from "../../../replay/kubelet/host-ips.ts";
import { isIPType, type Node, type NodeAddress } from "../../../resources/core/node.ts";
import { Pod } from "../../../resources/core/pod.ts";
import type { TypedAddress, WhatIf } from "../types.ts";
import { byCloud, takesPairWithCloud } from "./cloud.ts";
import { byKubelet, kubeletRefusal } from "./kubelet.ts";
import { laggingPodsNote, type NodeChange, podChanges } from "./pods.ts";
import type { Proposal } from "./types.ts";

/** What would follow from restarting the node's kubelet with another `--node-ip`, or under a cloud's address list. */
export function whatIf(node: Node, proposal: Proposal, cluster: Snapshot): WhatIf {
  const flag = proposal.nodeIP ?? nodeIPFlag(node, cluster)?.ips;
  const ips = flag ?? [];
  const hasCloud = hasCloudProvider(node, cluster);
  const usesCloud = proposal.cloudAddresses.length > 0 || hasCloud;
  const result = usesCloud ? byCloud(node, ips, proposal) : (kubeletRefusal(ips) ?? byKubelet(node, ips));
  const { outcome, because, addresses } = result;
  const dropped = addresses ? droppedAddresses([...node.addresses, ...proposal.cloudAddresses], addresses) : [];
  const newHostIPs = addresses && hostIPs(addresses);

  // A kubelet whose flag is refused still runs, and sorts the IPs of its pods by that flag.
  const restart = restartFor(proposal, usesCloud, hasCloud);
  const isRefused = outcome === "refused";
  const reachesPods = !result.stopsKubelet && !(isRefused && restart === "none");
  const pods = reachesPods ? livePodsOn(node, cluster) : [];
  const change: NodeChange = { node, flag, restart, newHostIPs: isRefused ? hostIPs(node.addresses) : newHostIPs };
  const changes = pods.flatMap((pod) => podChanges(pod, change));
  const podGap = cluster.holdsAllPodsOn(node.name) ? undefined : cluster.gap(Pod);

  const keepsInvalidAnnotation = !proposal.nodeIP && node.providedNodeIP !== undefined && !annotatedIPs(node);
  const notes = [
    !flag &&
      !keepsInvalidAnnotation &&
      `The kubelet's present --node-ip is not visible, so none is assumed. Pass --node-ip if it has one${wereKubeletsAsked(cluster) ? "" : ", or --kubelet to read it"}.`,
    ...(result.notes ?? []),
    lostFamilyNote(dropped, newHostIPs ?? [], !usesCloud || takesPairWithCloud(node)),
    !isRefused && laggingPodsNote(pods, change),
    changes.length > 0 && OLD_VARIABLES,
    podGap && `Its pods are not known: ${podGap.reason}.`,
  ];
  return {
    nodeIP: texts(ips),
    keepsInvalidAnnotation,
    writer: usesCloud ? "cloud controller" : "kubelet",
    outcome,
    because,
    addresses: addresses?.map(typed),
    dropped: dropped.map(typed),
    hostIPs: newHostIPs && texts(newHostIPs),
    pods: changes,
    mayChangeOtherPods: reachesPods && (!change.newHostIPs || podGap !== undefined),
    notes: notes.filter((note) => typeof note === "string"),
  };
}

/** The cloud controller comes round only every few minutes, so a restarted kubelet still finds the old addresses. */
function restartFor(proposal: Proposal, usesCloud: boolean, hasCloud: boolean): NodeChange["restart"] {
  if (!usesCloud) return "with new addresses";
  const onlyCloudChanges = proposal.nodeIP === undefined && hasCloud;
  return onlyCloudChanges ? "none" : "before new addresses";
}

function livePodsOn(node: Node, cluster: Snapshot): Pod[] {
  return cluster
    .all(Pod)
    .filter((pod) => pod.nodeName === node.name && isLivePod(pod, cluster))
    .sort(compareObjects);
}

/** The IPs of `before` that `after` lacks, each once. */
function droppedAddresses(before: readonly NodeAddress[], after: readonly NodeAddress[]): NodeAddress[] {
  const ips = before.filter(isIPType);
  const distinct = ips.filter((address, index) => ips.findIndex((each) => sameAddress(each, address)) === index);
  return distinct.filter((address) => !after.some((kept) => sameAddress(kept, address)));
}

function lostFamilyNote(
  dropped: readonly NodeAddress[],
  newHostIPs: readonly IP[],
  takesPair: boolean,
): string | undefined {
  const lost = parsedIPs(dropped).find(({ family }) => newHostIPs.every((ip) => ip.family !== family));
  const toKeepIt = takesPair
    ? "name one IP of each family in --node-ip to keep it"
    : "to keep it, leave out --node-ip, as a pair needs a kubelet from 1.29 on";
  return lost && `The node loses ${lost.family}: ${toKeepIt}.`;
}

function typed({ type, text }: NodeAddress): TypedAddress {
  return { type, address: text };
}
