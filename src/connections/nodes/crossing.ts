// The way of one connection from its client's node, over the node that translates a Service's address, to its target's.
import { contains } from "../../address/cidr.ts";
import { type IP, parsedIPs } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { type AgentState, cniOn, proxyOn } from "../../facts/nodes/agents.ts";
import { nodesWithRangeHolding } from "../../facts/nodes/planned-ranges.ts";
import { isLivePod, nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure, withNextStep } from "../../model/source.ts";
import { defaultBridgeOf } from "../../replay/cni/host-local.ts";
import type { Node } from "../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique, uniqueBy } from "../../util/collections.ts";
import { asFarAsProven, type Fault, undecided, type Unknown, unseen } from "../fault.ts";
import { isOnPodNetwork, threatening } from "../leg.ts";
import { absentFlannel, absentProxy } from "./absent-agents.ts";
import { cniFaults, proxyFaults } from "./agents.ts";
import { overlappingRanges, sharedPeerings, sharedPrimaryIP, sharedTunnels } from "./node-address.ts";
import { deadNode, missingNetwork, unavailableNetwork, unreadyNode } from "./node-state.ts";
import { formerNodeIPs, lostIPs, sharedIPs } from "./pod-address.ts";
import { unroutedIPs } from "./unrouted.ts";

/** All is absent for something outside the cluster. A node itself has only `node` and `ip`. */
export interface End {
  readonly pod?: Pod;
  readonly node?: Node;
  readonly ip?: IP;
}

export interface Crossing {
  readonly from: End;
  readonly to: End;
  /** The node whose kube-proxy translates a Service's address: the client's for a ClusterIP, or the one dialled. */
  readonly proxyNode?: Node;
}

type Found = Fault | Unknown;

/** All that can be wrong with a node, whichever connections it then matters to. */
const troublesOf = oncePerObject((node: Node, cluster) => ({
  dead: deadNode(node),
  proxy: ofProxy(node, cluster),
  cni: ofCNI(node, cluster),
  unavailable: unavailableNetwork(node),
  unready: unreadyNode(node),
  missingNetwork: missingNetwork(node),
  sharedPrimaryIP: sharedPrimaryIP(node, cluster),
  peerings: sharedPeerings(node, cluster),
  tunnels: sharedTunnels(node, cluster),
  overlap: overlappingRanges(node, cluster),
}));

const isSoundNode = oncePerObject((node: Node, cluster) =>
  Object.values(troublesOf(node, cluster))
    .flat()
    .every((trouble) => trouble === undefined),
);

/** Whether nothing is wrong with an end's node or addresses. Between such ends, it does not matter where each runs. */
export function isSound({ pod, node }: End, cluster: Snapshot): boolean {
  if (!node) return !pod;
  return isSoundNode(node, cluster) && (!pod || faultyAddresses(pod, cluster).length === 0);
}

/** What the objects show to be wrong on the way. The faults that block come first, and what is unknown comes last. */
export function crossingFaults(given: Crossing, cluster: Snapshot): Found[] {
  const isProxySound = !given.proxyNode || isSoundNode(given.proxyNode, cluster);
  if (isProxySound && isSound(given.from, cluster) && isSound(given.to, cluster)) return [];

  const crossing = { ...given, from: withNode(given.from, cluster), to: withNode(given.to, cluster) };
  const { from, to, proxyNode } = crossing;
  const nodes = unique([from.node, proxyNode, to.node].filter((node) => node !== undefined));
  const troubles = nodes.map((node) => troublesOf(node, cluster));
  // The status of a dead node's agents is as old as its own.
  const alive = troubles.filter(({ dead }) => !dead);
  const atProxy = proxyNode && troublesOf(proxyNode, cluster);
  const usesPodNetwork = isOnPodNetwork(from) || isOnPodNetwork(to);
  const leavesNode = nodes.length > 1 || !from.node || !to.node;
  const found = [
    ...troubles.flatMap(({ dead }) => dead ?? []),
    ...(atProxy && !atProxy.dead ? atProxy.proxy : []),
    ...(usesPodNetwork ? alive.flatMap(({ cni }) => cni) : []),
    ...(usesPodNetwork && leavesNode ? alive.flatMap(({ unavailable }) => unavailable ?? []) : []),
    // These come after the agents, as one that is down is the likely cause.
    ...[from, to].flatMap(({ node }) => (node && troublesOf(node, cluster).unready) ?? []),
    ...(usesPodNetwork ? troubles.flatMap((each) => each.missingNetwork ?? []) : []),
    ...(nodes.length > 1 || !from.node ? troubles.flatMap((each) => each.sharedPrimaryIP ?? []).slice(0, 1) : []),
    ...ofWayBetweenNodes(crossing, cluster),
    ...ofTargetAddress(crossing, cluster),
    ...ofClientAddress(crossing, cluster),
    ...[from, to].flatMap((end) => ofUnreadNode(end, cluster)),
  ];
  if (found.length === 0) return found;
  const proven = found.map((fault) => asFarAsProven(fault, cluster));
  return uniqueBy(proven, ({ because }) => because).sort((a, b) => ORDER.indexOf(a.effect) - ORDER.indexOf(b.effect));
}

const ORDER: readonly Found["effect"][] = ["blocks", "threatens", "undecided", "unseen"];

function withNode(end: End, cluster: Snapshot): End {
  return end.pod && !end.node ? { ...end, node: nodeOf(end.pod, cluster) } : end;
}

function ofProxy(node: Node, cluster: Snapshot): Found[] {
  return [
    ...proxyFaults(node, cluster),
    ...[absentProxy(node, cluster) ?? []].flat(),
    ...ofUnreadAgent(proxyOn(node, cluster), `kube-proxy runs on node ${node.name}`),
  ];
}

function ofCNI(node: Node, cluster: Snapshot): Found[] {
  return [
    ...cniFaults(node, cluster),
    ...[absentFlannel(node, cluster) ?? []].flat(),
    ...ofUnreadAgent(cniOn(node, cluster), `the CNI's agent runs on node ${node.name}`),
  ];
}

function ofUnreadAgent({ gap }: AgentState, question: string): Unknown[] {
  return gap ? [asUnknown(question, gap)] : [];
}

function ofUnreadNode({ pod, node }: End, cluster: Snapshot): Unknown[] {
  if (node || pod?.nodeName === undefined) return [];
  const gap = nodeGap(pod, cluster);
  if (gap) return [asUnknown(`node ${pod.nodeName} is up`, gap)];
  return [undecided("backends", `node ${pod.nodeName}, which pod ${qualifiedName(pod)} was on, no longer exists`)];
}

function asUnknown(question: string, gap: Gap): Unknown {
  const because = `nothing shows whether ${question}, as ${withNextStep(gap)}`;
  return isReadFailure(gap) ? undecided("backends", because) : unseen("backends", because);
}

/** The CNI carries a connection only to a pod of another node. What else leaves a node has that node's address. */
function ofWayBetweenNodes({ from, to, proxyNode }: Crossing, cluster: Snapshot): Fault[] {
  const sender = proxyNode ?? from.node;
  if (!isOnPodNetwork(to) || sender === to.node) return [];
  const isOfFamily = ({ family }: IP): boolean => family === (to.ip?.family ?? family);
  const peerings = [to.node, sender].flatMap((node) => (node ? troublesOf(node, cluster).peerings : []));
  // A node sends from its tunnel's address, both for itself and for what it passes on.
  const keepsPodAddress = isOnPodNetwork(from) && sender === from.node;
  const tunnels = sender && !keepsPodAddress ? troublesOf(sender, cluster).tunnels : [];
  const ranges = (keepsPodAddress ? [to, from] : [to]).flatMap((end) => ofRange(end, cluster) ?? []);
  // Both nodes often have the same fault, and one of each kind says enough.
  const kinds = [peerings.filter(({ ip }) => isOfFamily(ip)), tunnels.filter(({ own }) => isOfFamily(own.ip)), ranges];
  return kinds.flatMap((faults): Fault[] => faults.slice(0, 1));
}

/** A node may have several ranges, and a pod in a sound one is spared. */
function ofRange({ node, ip }: End, cluster: Snapshot): Fault | undefined {
  const clash = node && troublesOf(node, cluster).overlap;
  if (!clash?.isInUse) return undefined;
  return !ip || clash.cidrs.some((cidr) => contains(cidr, ip)) ? clash : undefined;
}

/** What is wrong with one IP of a pod, wherever the other end is, and what is wrong with it only across nodes. */
interface AddressFaults {
  readonly ip: IP;
  readonly anywhere: readonly Fault[];
  readonly unrouted?: Fault;
}

const ADDRESS_CHECKS = [formerNodeIPs, lostIPs, sharedIPs, unroutedIPs];
const NO_FAULTS: readonly AddressFaults[] = [];

/** It holds only the IPs that have a fault, and only while a kubelet keeps the pod's status up to date. */
const faultyAddresses = oncePerObject((pod: Pod, cluster): readonly AddressFaults[] => {
  // Nearly every pod has no such fault, and then its IPs need not be judged one by one.
  if (!ADDRESS_CHECKS.some((check) => check(pod, cluster)) || !isLivePod(pod, cluster)) return NO_FAULTS;
  const all = parsedIPs(podAddresses(pod)).map((ip) => ({
    ip,
    anywhere: [formerNodeIPs(pod, cluster, ip), lostIPs(pod, cluster, ip), sharedIPs(pod, cluster, ip)]
      .filter((fault) => fault !== undefined)
      .map((fault) => ({ ...fault, because: `on node ${pod.nodeName ?? ""}, ${fault.ofPod}` })),
    unrouted: unroutedIPs(pod, cluster, ip),
  }));
  return all.filter(({ anywhere, unrouted }) => anywhere.length > 0 || unrouted);
});

/** An end without an IP has the one of the other end's family, or else its first. */
function faultsAt({ pod, ip }: End, other: End, cluster: Snapshot): AddressFaults | undefined {
  const faulty = pod ? faultyAddresses(pod, cluster) : [];
  if (!pod || faulty.length === 0) return undefined;
  const used = ip ?? parsedIPs(podAddresses(pod)).find(({ family }) => family === (other.ip?.family ?? family));
  return faulty.find((each) => each.ip.text === used?.text);
}

function ofTargetAddress({ from, to, proxyNode }: Crossing, cluster: Snapshot): Fault[] {
  const { anywhere = [], unrouted } = faultsAt(to, from, cluster) ?? {};
  // The pod's address is in the packet only from the node that has translated the Service's.
  const sender = proxyNode ?? from.node;
  if (!unrouted || sender === to.node) return [...anywhere];
  // From outside, a load balancer may send it straight to the pod's node.
  return [sender ? unrouted : threatening(unrouted), ...anywhere];
}

/** The client's address matters for the replies. */
function ofClientAddress({ from, to, proxyNode }: Crossing, cluster: Snapshot): Fault[] {
  // The kernel picks the source address of a hostNetwork pod, whatever the pod's status says.
  const faults = isOnPodNetwork(from) ? faultsAt(from, to, cluster) : undefined;
  if (!faults) return [];
  const { ip, unrouted } = faults;
  // A pod that has lost one address may send from another.
  const anywhere = faults.anywhere.map(threatening);
  const firstStop = proxyNode && proxyNode !== from.node ? proxyNode : to.node;
  if (!unrouted || firstStop === from.node) return anywhere;
  const staysOnPodNetwork = isOnPodNetwork(to) && firstStop === to.node && (proxyNode ?? from.node) === from.node;
  return [staysOnPodNetwork && isInPodRange(ip, cluster) ? unrouted : threatening(unrouted), ...anywhere];
}

/** Nodes masquerade what does not both come from and go to the pods' range, and the replies then do come back. */
function isInPodRange(ip: IP, cluster: Snapshot): boolean {
  if (defaultBridgeOf(ip)) return false;
  return anyContains(clusterCIDRs(cluster)?.ranges ?? [], ip) || nodesWithRangeHolding([ip], cluster).length > 0;
}
