import { overlaps } from "../../address/cidr.ts";
import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { type Node, objectKey, type Pod, podAddresses, podCIDRsOf } from "../../model/objects.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { oncePerSnapshot } from "../fact.ts";
import { liveNodesHolding, livePodsHolding } from "../ip-holders.ts";
import { lastDisturbed, nodeOf } from "./liveness.ts";

/** What else has one of a pod's IPs. */
export interface Clash {
  readonly ip: IP;
  /** Enough of the other pods (oldest first) and of the nodes for a report, and how many there are. */
  readonly pods: readonly Pod[];
  readonly podCount: number;
  readonly nodes: readonly Node[];
  readonly nodeCount: number;
  /** When the oldest of these clashes began. */
  readonly since?: Time;
  /** Whether all that it clashes with are pods on other nodes whose podCIDRs overlap its node's. */
  readonly isAcrossOverlap: boolean;
}

/** A pod's status keeps its IP after the sandbox has gone, so only a running container shows that it is in use. */
function usesItsIP(pod: Pod, cluster: Snapshot): boolean {
  if (pod.hostNetwork || !pod.hasRunningContainer) return false;
  // Without nodes, only readiness tells a pod on a dead one from a running one.
  return pod.isReady || (pod.sandbox?.status !== "False" && !cluster.gap("Node"));
}

/** The two pods of a KubeVirt machine in live migration share its IP, and count as one party. */
function party(pod: Pod): string {
  return pod.virtualMachine === undefined ? objectKey(pod) : `${pod.namespace} ${pod.virtualMachine}`;
}

/** All that use one IP, summed up once so that each of 10,000 of them costs no more than one of two. */
interface Users {
  readonly count: number;
  readonly parties: readonly NonEmpty<Pod>[];
  readonly partySizes: ReadonlyMap<string, number>;
  readonly podsOnNode: ReadonlyMap<string, number>;
  /** One node for each distinct set of podCIDRs among theirs. */
  readonly nodeKinds: readonly (Node | undefined)[];
}

const usersByHolders = oncePerSnapshot(() => new Map<readonly Pod[], Users>());

function usersAmong(holders: readonly Pod[], cluster: Snapshot): Users {
  const known = usersByHolders(cluster).get(holders);
  if (known) return known;
  const age = (pod: Pod): Time => lastDisturbed(pod, cluster) ?? 0;
  const pods = holders.filter((pod) => usesItsIP(pod, cluster)).sort((a, b) => age(a) - age(b));
  const sizes = (keyOf: (pod: Pod) => string): Map<string, number> =>
    new Map(groupBy(pods, keyOf).map((group) => [keyOf(group[0]), group.length]));
  const nodes = pods.map((pod) => nodeOf(pod, cluster));
  const users = {
    count: pods.length,
    parties: groupBy(pods, party),
    partySizes: sizes(party),
    podsOnNode: sizes((pod) => pod.nodeName ?? ""),
    nodeKinds: groupBy(nodes, (node) => (node ? texts(podCIDRsOf(node)).join() : "")).map(([node]) => node),
  };
  usersByHolders(cluster).set(holders, users);
  return users;
}

/** On Fargate a pod is its node. And AWS and Azure list among a node's further InternalIPs those that its pods use. */
function lendsItsIP(node: Node, ip: IP): boolean {
  const isListed = node.addresses.some((address) => address.type === "InternalIP" && address.ip?.text === ip.text);
  if (node.labels["eks.amazonaws.com/compute-type"] === "fargate") return isListed;
  const hasCloud = [node.providerID ?? "", ...Object.keys(node.labels)].some((sign) => /aws|azure/.test(sign));
  return isListed && hasCloud && !texts(hostIPs(node.addresses)).includes(ip.text);
}

function clashingNodes(pod: Pod, ip: IP, cluster: Snapshot): Pick<Clash, "nodes" | "nodeCount"> {
  const holders = pod.vpc === undefined ? liveNodesHolding(ip, cluster) : [];
  const own = holders.length > 0 ? nodeOf(pod, cluster) : undefined;
  const lender = own && lendsItsIP(own, ip) ? own : undefined;
  return {
    nodes: holders.slice(0, MAX_RELATED + 1).filter((node) => node !== lender),
    nodeCount: holders.length - (lender ? 1 : 0),
  };
}

export function clashesOf(pod: Pod, cluster: Snapshot): Clash[] {
  if (!usesItsIP(pod, cluster)) return [];
  return parsedIPs(podAddresses(pod)).flatMap((ip) => {
    const holders = livePodsHolding(ip, cluster, pod.vpc);
    const { nodes, nodeCount } = clashingNodes(pod, ip, cluster);
    if (holders.length < 2 && nodes.length === 0) return [];

    const { count, parties, partySizes, podsOnNode, nodeKinds } = usersAmong(holders, cluster);
    const podCount = count - (partySizes.get(party(pod)) ?? 0);
    if (podCount === 0 && nodes.length === 0) return [];
    const others = parties.slice(0, MAX_RELATED + 1).filter(([first]) => party(first) !== party(pod));
    const pods = others.flatMap((group) => group.slice(0, MAX_RELATED));
    const oldestOther = nodes.length === 0 && pods[0] ? lastDisturbed(pods[0], cluster) : undefined;
    const ownNode = nodeOf(pod, cluster);
    const isAcrossOverlap =
      nodes.length === 0 &&
      podsOnNode.get(pod.nodeName ?? "") === 1 &&
      nodeKinds.every((node) => haveOverlap(node, ownNode));
    return {
      ip,
      pods,
      podCount,
      nodes,
      nodeCount,
      since: latest(lastDisturbed(pod, cluster), oldestOther),
      isAcrossOverlap,
    };
  });
}

function haveOverlap(a: Node | undefined, b: Node | undefined): boolean {
  return (
    a !== undefined &&
    b !== undefined &&
    podCIDRsOf(a).some((cidr) => podCIDRsOf(b).some((other) => overlaps(cidr, other)))
  );
}
