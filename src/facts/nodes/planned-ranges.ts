import type { CIDR } from "../../address/cidr.ts";
import { type IP, toNumber } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { hasPodCIDR, Node, podCIDRsOf } from "../../resources/core/node.ts";
import { oncePerSnapshot } from "../fact.ts";
import { networkPlans, nodePlan, ownAddressesAt, podNetwork, unreadPodNetwork } from "../networks/index.ts";
import type { Allocation, NetworkPlan } from "../networks/types.ts";
import { type OwnedCIDR, RangeIndex } from "./range-index.ts";

// The nodes' ranges where the CNI has a plan of its own.

export const plannedRanges = oncePerSnapshot(
  (cluster) => new RangeIndex(cluster.all(Node), (node) => nodePlan(node, cluster)?.cidrs ?? []),
);

/** The ranges of the CNI's plan that hold this IP. A cloud's subnet is shared with other machines, so it has none. */
export function plannedRangesWith(ip: IP, cluster: Snapshot): OwnedCIDR[] {
  const network = podNetwork(cluster);
  return network && network.layout !== "cloud" ? plannedRanges(cluster).containing(ip) : [];
}

/** The ranges that a node's pods get their IPs from, as far as that is known. */
export function rangesInUse(node: Node, cluster: Snapshot): readonly CIDR[] {
  return nodePlan(node, cluster)?.cidrs ?? podCIDRsOf(node);
}

/** The nodes that would give one of these IPs to a pod. All nodes of a cloud's subnet would, so they are left out. */
export function nodesWithRangeHolding(ips: readonly IP[], cluster: Snapshot): Node[] {
  if (ips.length === 0 || podNetwork(cluster)?.layout === "cloud") return [];
  const values = ips.map((ip) => ({ family: ip.family, value: toNumber(ip) }));
  const holdsOne = (cidr: CIDR): boolean =>
    values.some(({ family, value }) => family === cidr.family && value >= cidr.first && value <= cidr.last);
  return cluster.all(Node).filter((node) => rangesInUse(node, cluster).some(holdsOne));
}

/**
 * Whether a node's address is one that no pod is ever given. Some clouds list a node's tunnel among its addresses, and
 * an IPv6 node may use the network address of its own range.
 */
export function isFromOwnRange(node: Node, ip: IP, cluster: Snapshot): boolean {
  if (ownAddressesAt(ip, cluster).some((own) => own.node === node.name && own.role === "tunnel")) return true;
  return ip.family === "IPv6" && rangesInUse(node, cluster).some(({ first }) => first === toNumber(ip));
}

/** Why a rule on podCIDRs has nothing to go by. A plan that could not be read says more than that they are ignored. */
export function whyNoRanges(authority: Gap, cluster: Snapshot): Gap {
  return (authority.code === "not-applicable" ? unreadPodNetwork(cluster) : undefined) ?? authority;
}

/** The CNI that cannot work because no node has a podCIDR, if there is one. */
export const stalledForPodCIDRs = oncePerSnapshot((cluster): NetworkPlan | undefined => {
  const nodes = cluster.all(Node);
  if (cluster.supplied.podCIDRs === "ignored" || podNetwork(cluster) || nodes.some(hasPodCIDR)) return undefined;
  return networkPlans(cluster).find(({ lacksPodCIDRs }) => lacksPodCIDRs);
});

/** The IPAM's entry for an address of the pod network, where it keeps any. */
export function allocationAt(ip: IP, cluster: Snapshot): Allocation | undefined {
  return podNetwork(cluster)?.allocationAt?.(ip);
}
