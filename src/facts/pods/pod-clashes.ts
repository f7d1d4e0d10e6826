import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { anyOverlap } from "../../address/span.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import type { Node } from "../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { latest, type Time } from "../../util/time.ts";
import { liveNodesHolding, livePodsHolding, nodesListing, podsListing } from "../ip-holders.ts";
import { ownAddressesAt } from "../networks/index.ts";
import type { OwnAddress } from "../networks/types.ts";
import { isOnAWSOrAzure } from "../nodes/clouds.ts";
import { rangesInUse } from "../nodes/planned-ranges.ts";
import { type IPUsers, usersAmong, usesItsIP, workloadKey } from "./ip-users.ts";
import { lastDisturbed, nodeOf } from "./liveness.ts";

/** What else has one of a pod's IPs. */
export interface Clash {
  readonly ip: IP;
  /** The other pods, oldest first. This list and `nodes` are cut short for the report; the counts are complete. */
  readonly pods: readonly Pod[];
  readonly podCount: number;
  readonly nodes: readonly Node[];
  readonly nodeCount: number;
  /** A tunnel or router of the CNI that has the IP. */
  readonly ownAddress?: OwnAddress;
  /** When the oldest of these clashes began. */
  readonly since?: Time;
  /** Whether overlapping podCIDRs explain the clash: it is only with pods on other nodes, whose podCIDRs overlap. */
  readonly isAcrossOverlap: boolean;
}

/** One clash for each of the pod's IPs that another pod or a node also uses. */
export function clashesOf(pod: Pod, cluster: Snapshot): Clash[] {
  if (!usesItsIP(pod, cluster)) return [];
  return parsedIPs(podAddresses(pod))
    .map((ip) => clashOn(ip, pod, cluster))
    .filter((clash) => clash !== undefined);
}

function clashOn(ip: IP, pod: Pod, cluster: Snapshot): Clash | undefined {
  if (isOnlyOfOnePod(ip, cluster)) return undefined;
  const holders = livePodsHolding(ip, cluster, pod.vpc);
  const { nodes, nodeCount } = clashingNodes(pod, ip, cluster);
  const [ownAddress] = pod.vpc === undefined ? ownAddressesAt(ip, cluster) : [];
  const involvesNode = nodes.length > 0 || ownAddress !== undefined;
  const users = usersAmong(holders, cluster);
  const { pods, podCount } = clashingPods(pod, users);
  if (podCount === 0 && !involvesNode) return undefined;

  // A clash of two pods began when the later one got the IP. A node is taken to have had its IP all along.
  const [oldestOther] = pods;
  const otherSince = oldestOther && !involvesNode ? lastDisturbed(oldestOther, cluster) : undefined;
  const since = latest(lastDisturbed(pod, cluster), otherSince);
  const isAcrossOverlap = !involvesNode && isExplainedByOverlap(pod, users, cluster);
  return { ip, pods, podCount, nodes, nodeCount, ownAddress, since, isAcrossOverlap };
}

/** This holds for nearly every IP, which then needs no closer look. */
function isOnlyOfOnePod(ip: IP, cluster: Snapshot): boolean {
  const others = nodesListing(ip, cluster).length + ownAddressesAt(ip, cluster).length;
  return others === 0 && podsListing(ip.text, cluster).length <= 1;
}

function clashingPods(pod: Pod, users: IPUsers): Pick<Clash, "pods" | "podCount"> {
  const ownKey = workloadKey(pod);
  // Cutting the list before filtering it keeps the cost constant. The extra entry allows for the pod's own workload.
  const others = users.workloads.slice(0, MAX_RELATED + 1).filter(([first]) => workloadKey(first) !== ownKey);
  return {
    pods: others.flatMap((workload) => workload.slice(0, MAX_RELATED)),
    podCount: users.podCount - (users.podCountByWorkload.get(ownKey) ?? 0),
  };
}

function clashingNodes(pod: Pod, ip: IP, cluster: Snapshot): Pick<Clash, "nodes" | "nodeCount"> {
  // A Kube-OVN VPC is an address space of its own, in which no node has an address.
  const holders = pod.vpc === undefined ? liveNodesHolding(ip, cluster) : [];
  const ownNode = holders.length > 0 ? nodeOf(pod, cluster) : undefined;
  const excused = ownNode && listsIPForItsPod(ownNode, ip) ? ownNode : undefined;
  return {
    nodes: holders.slice(0, MAX_RELATED + 1).filter((node) => node !== excused),
    nodeCount: holders.length - (excused ? 1 : 0),
  };
}

/**
 * Whether the node lists this IP on behalf of one of its pods. On Fargate, a pod has the IP of its node.
 * On AWS and Azure, a node's secondary InternalIPs include those that its pods use.
 */
function listsIPForItsPod(node: Node, ip: IP): boolean {
  const isListed = node.addresses.some((address) => address.type === "InternalIP" && address.ip?.text === ip.text);
  if (node.labels["eks.amazonaws.com/compute-type"] === "fargate") return isListed;
  return isListed && isOnAWSOrAzure(node) && !texts(hostIPs(node.addresses)).includes(ip.text);
}

function isExplainedByOverlap(pod: Pod, users: IPUsers, cluster: Snapshot): boolean {
  const isOnlyUserOnItsNode = users.podCountByNode.get(pod.nodeName ?? "") === 1;
  const ownNode = nodeOf(pod, cluster);
  return isOnlyUserOnItsNode && users.sampleNodes.every((node) => rangesOverlap(node, ownNode, cluster));
}

function rangesOverlap(a: Node | undefined, b: Node | undefined, cluster: Snapshot): boolean {
  if (!a || !b) return false;
  return anyOverlap(rangesInUse(a, cluster), rangesInUse(b, cluster));
}
