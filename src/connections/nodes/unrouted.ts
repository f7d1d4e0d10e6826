// A pod's IP that lies outside the ranges which other nodes route to the pod's node.
import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { type NodePlan, nodePlan } from "../../facts/networks/index.ts";
import { poolRanges } from "../../facts/networks/parts.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { defaultBridgeOf, outsidePodCIDRs } from "../../replay/cni/host-local.ts";
import { type Node, podCIDRsOf } from "../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import type { Fault } from "../fault.ts";
import { isJudged, type PodAddressFault } from "./pod-address.ts";

export interface UnroutedIPs extends Omit<PodAddressFault, "ofPod"> {
  /** A sentence on where the IPs come from, with a space before it. It is empty if that is unknown. */
  readonly origin: string;
}

/** Its effect is that on a connection from another node. It judges all of the pod's IPs, or `only` one. */
export function unroutedIPs(pod: Pod, cluster: Snapshot, only?: IP): UnroutedIPs | undefined {
  const node = pod.hostNetwork ? undefined : nodeOf(pod, cluster);
  if (!node) return undefined;
  const plan = nodePlan(node, cluster);
  const stray = plan ? outsidePlan(pod, node, plan, cluster) : outsideOwnCIDRs(pod, node, cluster);
  const ips = stray?.ips.filter((ip) => isJudged(ip, only)) ?? [];
  if (!stray || ips.length === 0) return undefined;

  const { where, isSure, lead, restsOn } = stray;
  const runtime = runtimeOf(ips);
  const origin = runtime ? ` That is the range of the default bridge of ${runtime}.` : "";
  const clause = `${qualifiedName(pod)} has ${listed(texts(ips))}, outside ${where}, so other nodes ${plan ? "may have" : "have"} no route to it`;
  return {
    link: "backends",
    effect: isSure ? "blocks" : "threatens",
    isInferred: true,
    rule: "pod-ip-outside-cidr",
    because: where.includes(`node ${node.name}`) ? `pod ${clause}` : `on node ${node.name}, pod ${clause}`,
    message: `${clause}.${origin}`,
    ...recreatePod(lead, pod),
    sharedRemedy: `${lead} recreate these pods.`,
    restsOn,
    ips,
    origin,
  };
}

interface Stray extends Pick<Fault, "restsOn"> {
  readonly ips: readonly IP[];
  /** The ranges that should hold them, as a noun. */
  readonly where: string;
  /** Whether the network is known to route nothing but those ranges. */
  readonly isSure: boolean;
  /** The first part of the remedy, before the pod is recreated. */
  readonly lead: string;
}

function runtimeOf(ips: readonly IP[]): string | undefined {
  return ips.map(defaultBridgeOf).find(Boolean);
}

function outsideOwnCIDRs(pod: Pod, node: Node, cluster: Snapshot): Stray | undefined {
  if (!isAuthoritative(podCIDRAuthority(node, cluster))) return undefined;
  // A KubeVirt machine can keep its IP when it moves to another node, so only a default bridge's IP counts for it.
  const ips = outsidePodCIDRs(parsedIPs(podAddresses(pod)), podCIDRsOf(node)).filter(
    (ip) => pod.virtualMachine === undefined || defaultBridgeOf(ip),
  );
  if (ips.length === 0) return undefined;
  const repair = runtimeOf(ips)
    ? `On ${node.name}, remove the runtime's sample file from /etc/cni/net.d if it is still there.`
    : `On ${node.name}, check that the CNI's file in /etc/cni/net.d and its bridge use ${listed(texts(podCIDRsOf(node)))}.`;
  return { ips, where: `the podCIDR of node ${node.name}`, isSure: true, lead: `${repair} Then` };
}

function outsidePlan(pod: Pod, node: Node, { network, cidrs }: NodePlan, cluster: Snapshot): Stray | undefined {
  const severity = network.severityOfStray(pod);
  if (pod.virtualMachine !== undefined || !severity) return undefined;
  const mayBorrow = network.layout === "borrowing";
  const isAllowed = (ip: IP): boolean =>
    mayBorrow ? poolRanges(network, cluster).all.firstWith([ip]) !== undefined : anyContains(cidrs, ip);
  // A fixed range that is missing is the node's fault, and a rule of its own.
  const isComparable = (ip: IP): boolean => mayBorrow || cidrs.some(({ family }) => family === ip.family);
  const ips = parsedIPs(podAddresses(pod)).filter((ip) => !isAllowed(ip) && isComparable(ip));
  if (ips.length === 0) return undefined;
  const { system, poolKind } = network;
  const what = `a pool for ${listed(texts(ips))}, which ${qualifiedName(pod)} has`;
  return {
    ips,
    where: mayBorrow ? `every pool of ${system}` : `the ranges that ${system} gives node ${node.name}`,
    isSure: severity === "error",
    lead: `Check that ${system}'s is the first file in /etc/cni/net.d on ${node.name}. Then`,
    restsOn: poolKind && !runtimeOf(ips) ? { absenceOf: poolKind, what } : undefined,
  };
}
