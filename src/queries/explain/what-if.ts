import { type IP, parsedIPs, sameAddress, texts } from "../../address/ip.ts";
import { annotatedIPs, hasCloudProvider, nodeIPFlag } from "../../facts/nodes/node-ip.ts";
import { isLivePod, sharesHostNetwork } from "../../facts/pods/liveness.ts";
import { kubeletMinor } from "../../model/release.ts";
import { compareObjects, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sortsStatusIPs } from "../../replay/kubelet/downward-api.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import {
  absentFrom,
  cloudAddresses,
  concreteIPs,
  kubeletAddresses,
  unusableNodeIP,
} from "../../replay/kubelet/node-addresses.ts";
import { parseNodeIPFlag } from "../../replay/kubelet/node-ip.ts";
import { preferredFamily, sortPodIPs } from "../../replay/kubelet/pod-ips.ts";
import { isIPType, type Node, type NodeAddress } from "../../resources/core/node.ts";
import { Pod, podAddresses, podHostAddresses } from "../../resources/core/pod.ts";
import { nodeIPFault } from "../../rules/wording/evidence.ts";
import { sameList } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { PodChange, TypedAddress, WhatIf } from "./types.ts";

export interface Proposal {
  /** The new `--node-ip`. If absent, the kubelet keeps its present flag. An empty list removes the flag. */
  readonly nodeIP?: readonly IP[];
  readonly cloudAddresses: readonly NodeAddress[];
}

interface Result extends Pick<WhatIf, "outcome" | "because"> {
  readonly addresses?: readonly NodeAddress[];
}

/** What would follow from restarting the node's kubelet with another `--node-ip`, or under a cloud's address list. */
export function whatIf(node: Node, proposal: Proposal, cluster: Snapshot): WhatIf {
  const flag = proposal.nodeIP ?? nodeIPFlag(node)?.ips;
  const ips = flag ?? [];
  const usesCloud = proposal.cloudAddresses.length > 0 || hasCloudProvider(node);
  const takesPair = !usesCloud || takesPairWithCloud(node);
  const ifStarted = usesCloud ? byCloud(node, ips, proposal.cloudAddresses) : byKubelet(node, ips);
  const result =
    kubeletRefusal(ips) ?? (takesPair || ips.length < 2 ? ifStarted : withPairOnOldKubelet(node, ifStarted));
  const { outcome, because, addresses } = result;

  const dropped = addresses ? droppedAddresses([...node.addresses, ...proposal.cloudAddresses], addresses) : [];
  const newHostIPs = addresses && hostIPs(addresses);
  const pods = cluster
    .all(Pod)
    .filter((pod) => pod.nodeName === node.name && isLivePod(pod, cluster))
    .sort(compareObjects);
  const changes = outcome === "refused" ? [] : pods.flatMap((pod) => podChanges(pod, node, flag, newHostIPs));
  const lostFamily = parsedIPs(dropped).find(({ family }) => newHostIPs?.every((ip) => ip.family !== family))?.family;
  const podGap = cluster.holdsAllPodsOn(node.name) ? undefined : cluster.gap(Pod);
  const toKeepBoth = takesPair
    ? "name one IP of each family in --node-ip to keep it"
    : "to keep it, leave out --node-ip, as a pair needs a kubelet from 1.29 on";
  const notes = [
    !flag && "The kubelet's present --node-ip is not visible, so none is assumed. Pass --node-ip if it has one.",
    lostFamily && `The node loses ${lostFamily}: ${toKeepBoth}.`,
    changes.length > 0 && "Running containers keep their old Downward API values until they restart.",
    podGap && `Its pods are not known: ${podGap.reason}.`,
  ];
  return {
    nodeIP: texts(ips),
    writer: usesCloud ? "cloud controller" : "kubelet",
    outcome,
    because,
    addresses: addresses?.map(typed),
    dropped: dropped.map(typed),
    hostIPs: newHostIPs && texts(newHostIPs),
    pods: changes,
    mayChangeOtherPods: outcome !== "refused" && (!addresses || podGap !== undefined),
    notes: notes.filter((note) => typeof note === "string"),
  };
}

/** The IPs of `before` that `after` lacks, each once. */
function droppedAddresses(before: readonly NodeAddress[], after: readonly NodeAddress[]): NodeAddress[] {
  const ips = before.filter(isIPType);
  const distinct = ips.filter((address, index) => ips.findIndex((each) => sameAddress(each, address)) === index);
  return distinct.filter((address) => !after.some((kept) => sameAddress(kept, address)));
}

function typed({ type, text }: NodeAddress): TypedAddress {
  return { type, address: text };
}

function kubeletRefusal(ips: readonly IP[]): Result | undefined {
  const parsed = parseNodeIPFlag(texts(ips).join());
  if ("fault" in parsed) return { outcome: "refused", because: `the kubelet would not start: ${nodeIPFault(parsed)}` };
  const unusable = unusableNodeIP(ips);
  const because = `the kubelet refuses ${unusable?.text ?? ""}, which is loopback, link-local or multicast, and the addresses stay as they are`;
  return unusable && { outcome: "refused", because };
}

/**
 * Whether the kubelet takes two node IPs under a cloud provider. Before 1.29 that needs a feature gate, which an
 * annotation with two IPs shows to be on.
 */
function takesPairWithCloud(node: Node): boolean {
  return kubeletMinor(node) >= 29 || annotatedIPs(node)?.length === 2;
}

function withPairOnOldKubelet(node: Node, ifStarted: Result): Result {
  if (kubeletMinor(node) < 27)
    return {
      outcome: "refused",
      because: "the kubelet would not start: before 1.27 it takes no pair with a cloud provider",
    };
  if (ifStarted.outcome === "refused") return ifStarted;
  const condition =
    "before 1.29 the kubelet starts only with the feature gate CloudDualStackNodeIPs and an external provider";
  return { ...ifStarted, outcome: "unknown", because: `${condition}. With those, ${ifStarted.because}` };
}

function byKubelet(node: Node, ips: readonly IP[]): Result {
  if (concreteIPs(ips).length === 0) {
    const because = `the kubelet would detect one address, ${preferredFamily(ips)} if it can, from the node's name or its default route`;
    return { outcome: "unknown", because };
  }
  const addresses = kubeletAddresses(ips, node.addresses);
  const unseen = listed(texts(absentFrom(node.addresses, ips)));
  if (!unseen)
    return {
      outcome: "accepted",
      because: "without a cloud provider, the node's InternalIPs are exactly these",
      addresses,
    };
  return {
    outcome: "unknown",
    because: `the node does not report ${unseen}. If the machine has that on an interface, the result is as below; otherwise the addresses stay as they are`,
    addresses,
  };
}

function byCloud(node: Node, ips: readonly IP[], given: readonly NodeAddress[]): Result {
  const isListGiven = given.length > 0;
  const isFiltering = concreteIPs(ips).length > 0;
  const match = cloudAddresses(ips, isListGiven ? given : node.addresses, node.addresses);
  const passList = "Pass the cloud's whole list, in order, with --cloud-address TYPE=IP";
  if (!isListGiven && node.isUninitialized)
    return {
      outcome: "unknown",
      because: `the node is uninitialized, so its addresses are not the cloud's. ${passList}`,
    };
  if ("unmatched" in match) {
    const missing = listed(texts(match.unmatched));
    return isListGiven
      ? {
          outcome: "refused",
          because: `the cloud controller would refuse ${missing}, which the cloud does not list. A new node would stay uninitialized, and this one's addresses would no longer be updated`,
        }
      : {
          outcome: "unknown",
          because: `the node does not report ${missing}, but its addresses may already be filtered. ${passList}`,
        };
  }
  if (!isListGiven && !isFiltering && node.providedNodeIP !== undefined)
    return {
      outcome: "unknown",
      because: `the node would get the cloud's whole list, of which it reports only a filtered part. ${passList}`,
    };
  const rule = isFiltering
    ? "the cloud controller puts the node IPs first, and drops the other addresses of their type"
    : "without a concrete node IP, the cloud controller takes the cloud's list as it is";
  return {
    outcome: "accepted",
    because: isListGiven ? rule : `${rule}; the reported addresses stand in for the cloud's`,
    addresses: match.addresses,
  };
}

function podChanges(
  pod: Pod,
  node: Node,
  flag: readonly IP[] | undefined,
  newHostIPs: readonly IP[] | undefined,
): PodChange[] {
  const hostNetworkIPs = sharesHostNetwork(pod, node) ? newHostIPs : undefined;
  const own = pod.hostNetwork ? hostNetworkIPs : parsedIPs(podAddresses(pod));
  const podIPs = own && flag && sortsStatusIPs(node) ? sortPodIPs(own, preferredFamily(flag)) : own;
  const change = (field: PodChange["field"], before: readonly IP[], after: readonly IP[] | undefined): PodChange[] =>
    after && !sameList(texts(before), texts(after))
      ? [{ pod: refTo(pod), field, before: texts(before), after: texts(after) }]
      : [];
  // An older kubelet writes only the singular field.
  const hasList = pod.hostIPs.length > 0;
  const shownHostIPs = hasList ? newHostIPs : newHostIPs?.slice(0, pod.hostIP ? 1 : 0);
  return [
    ...change("status.podIPs", parsedIPs(podAddresses(pod)), podIPs),
    ...change(hasList ? "status.hostIPs" : "status.hostIP", parsedIPs(podHostAddresses(pod)), shownHostIPs),
  ];
}
