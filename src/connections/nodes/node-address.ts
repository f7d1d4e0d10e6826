// Addresses and ranges that stand for more than one node. The objects do not show which of them gets a packet.
import type { CIDR } from "../../address/cidr.ts";
import type { IP } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { controllerManager, OLD_VARIABLES, rejoinNode } from "../../advice/remedies.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { readyNodesWithPrimary } from "../../facts/ip-holders.ts";
import { describeOwn, type NodePlan, nodePlan, ownAddressesAt, uniqueAddressesOf } from "../../facts/networks/index.ts";
import type { OwnAddress } from "../../facts/networks/types.ts";
import { type Peering, peeringsOf, rivalsFor } from "../../facts/nodes/peer-addresses.ts";
import { plannedRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { overlapsOf } from "../../facts/nodes/pod-cidrs.ts";
import type { Overlap } from "../../facts/nodes/range-index.ts";
import { othersAmong } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import type { Node } from "../../resources/core/node.ts";
import { isOlder } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Fault } from "../fault.ts";

/** Its `because` stands alone, and names the node. */
export interface Clash extends Fault {
  /** Some of the other nodes. */
  readonly others: readonly Node[];
}

const THREAT = { link: "backends", effect: "threatens" } as const;

export const sharedPrimaryIP = oncePerObject((node: Node, cluster): (Clash & { readonly ip: IP }) | undefined => {
  const [ip] = hostIPs(node.addresses);
  if (!ip || node.ready?.status !== "True") return undefined;
  const others = othersAmong(readyNodesWithPrimary(ip, cluster), node);
  if (!others) return undefined;
  return {
    ...THREAT,
    rule: "node-address-duplicate",
    because: `node ${node.name} shares its primary IP ${ip.text} with ${others.names}`,
    remedy: `Set --node-ip on the kubelet of ${node.name}, and of each of the others, to an address that only that machine has. Then restart them. ${OLD_VARIABLES}`,
    others: others.some,
    ip,
  };
});

export function describePeering({ system, node, ip }: Peering): string {
  return `${system} tells other nodes to reach ${node.name} at ${ip.text}`;
}

/** An address that an administrator has set may well be shared, as behind NAT. */
export function sharedPeering(peering: Peering, cluster: Snapshot): Clash | undefined {
  const { node, isOwn, isOverwritten, setBy, remedy } = peering;
  if ((isOwn && !isOverwritten) || setBy !== undefined || node.ready?.status !== "True") return undefined;
  const others = rivalsFor(peering, cluster);
  if (others.length === 0) return undefined;
  const because = `${describePeering(peering)}, which also stands for node ${listed(others.map(({ name }) => name))}`;
  return { ...THREAT, rule: "node-cni-address", because, remedy, others };
}

export const sharedPeerings = oncePerObject((node: Node, cluster): (Clash & { readonly ip: IP })[] => {
  const peerings = peeringsOf(node, cluster);
  if ("code" in peerings) return [];
  return peerings.flatMap((peering) => {
    const clash = sharedPeering(peering, cluster);
    return clash ? { ...clash, ip: peering.ip } : [];
  });
});

export interface SharedTunnel extends Fault {
  readonly own: OwnAddress;
  readonly sharers: readonly string[];
}

export const sharedTunnels = oncePerObject((node: Node, cluster): SharedTunnel[] =>
  uniqueAddressesOf(node, cluster).flatMap((own) => {
    const sharers = ownAddressesAt(own.ip, cluster)
      .filter((other) => other.isUnique && other.node !== node.name)
      .map((other) => other.node);
    if (sharers.length === 0 || node.ready?.status !== "True") return [];
    return {
      ...THREAT,
      rule: "node-cni-address",
      because: `${describeOwn(own)} has ${own.ip.text}, as on node ${listed(sharers)}`,
      remedy: `Restart ${own.system}'s pod on all but one of these nodes, so that it takes another address.`,
      own,
      sharers,
    };
  }),
);

export interface RangeClash extends Clash {
  /** The range that `because` names. */
  readonly cidr: CIDR;
  /** All of the node's ranges that overlap another's. */
  readonly cidrs: readonly CIDR[];
  readonly newest: Node;
  /** Set if the ranges come from the CNI's own plan rather than from podCIDRs. */
  readonly plan?: NodePlan;
  /** False for podCIDRs that the CNI may not use. */
  readonly isInUse: boolean;
}

export const overlappingRanges = oncePerObject(
  (node: Node, cluster): RangeClash | undefined => overlapInPlan(node, cluster) ?? overlapOfPodCIDRs(node, cluster),
);

const IF_GONE = "If one of them no longer exists, delete its Node.";

function overlapInPlan(node: Node, cluster: Snapshot): RangeClash | undefined {
  const plan = nodePlan(node, cluster);
  const overlaps = plan ? plannedRanges(cluster).overlapsOf(node) : [];
  const [first] = overlaps;
  if (!plan || !first) return undefined;
  const { cidr, others } = first;
  const { system, remedies } = plan.network;
  const newest = others.reduce((latest, other) => (isOlder(latest, other) ? other : latest), node);
  const repair = remedies.overlap(newest.name);
  return {
    ...THREAT,
    rule: "node-cidr-overlap",
    because: `${system} has given node ${node.name} the range ${cidr.text}, which overlaps one of ${namesIn(first)}`,
    remedy: `${IF_GONE} Otherwise ${repair.charAt(0).toLowerCase()}${repair.slice(1)}`,
    others,
    cidr,
    cidrs: overlaps.map((overlap) => overlap.cidr),
    newest,
    plan,
    isInUse: true,
  };
}

function overlapOfPodCIDRs(node: Node, cluster: Snapshot): RangeClash | undefined {
  const overlaps = overlapsOf(node, cluster);
  const [first] = overlaps;
  if (!first) return undefined;
  const others = unique(overlaps.flatMap((overlap) => overlap.others));
  const newestFirst = [node, ...others].sort(
    (a, b) => (b.created ?? 0) - (a.created ?? 0) || (a.name < b.name ? 1 : -1),
  );
  const [newest = node] = newestFirst;
  const leaving = newestFirst.find(({ isTerminating }) => isTerminating);
  const recount = `restart ${controllerManager(node)} so that it recounts the blocks in use`;
  return {
    ...THREAT,
    rule: "node-cidr-overlap",
    because: `the podCIDR ${first.cidr.text} of node ${node.name} overlaps that of ${namesIn(first)}`,
    remedy: leaving
      ? `Node ${leaving.name} is being deleted. Make sure that its pods have stopped, and see which finalizer holds it up. Once it has gone, ${recount}.`
      : `${IF_GONE} Otherwise ${recount}, then ${rejoinNode(newest)}.`,
    kubectl: leaving && [kubectl("get", leaving, "-o", "yaml")],
    others,
    cidr: first.cidr,
    cidrs: overlaps.map((overlap) => overlap.cidr),
    newest,
    isInUse: isAuthoritative(podCIDRAuthority(node, cluster)),
  };
}

function namesIn({ others, count }: Overlap): string {
  const names = others.map(({ name }) => name);
  return listed(names, count);
}
