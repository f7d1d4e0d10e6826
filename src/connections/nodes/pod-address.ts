// A pod's address that leads nowhere, or somewhere else too. Each function judges all of the pod's IPs, or `only` one.
import { holdsIP, type IP, parsedIPs, texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { type Advice, OLD_VARIABLES, recreatePod, repairNodeAddress } from "../../advice/remedies.ts";
import { describeOwn } from "../../facts/networks/index.ts";
import { hasRoutableHostIP } from "../../facts/nodes/node-ip.ts";
import { missingFromInterfaces } from "../../facts/pods/interfaces.ts";
import { nodeOf, sharesHostNetwork } from "../../facts/pods/liveness.ts";
import { type Clash, clashesOf } from "../../facts/pods/pod-clashes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type OwnMessage } from "../fault.ts";

/** `because` speaks of a Service. This is the same clause for a connection that may have none. */
interface OfPod {
  readonly ofPod: string;
}

export interface PodAddressFault extends Fault, OwnMessage, OfPod {
  /** The IPs at fault. */
  readonly ips: readonly IP[];
  /** The remedy for all the pods that have this fault for one reason, if it is another. */
  readonly sharedRemedy?: string;
}

export function isJudged(ip: IP, only: IP | undefined): boolean {
  return only === undefined || ip.text === only.text;
}

/** A hostNetwork pod keeps the IP that it started with, even after its node's address has changed. */
export function formerNodeIPs(pod: Pod, cluster: Snapshot, only?: IP): PodAddressFault | undefined {
  const node = pod.hostNetwork ? nodeOf(pod, cluster) : undefined;
  if (!node || !sharesHostNetwork(pod, node)) return undefined;
  const ips = parsedIPs(podAddresses(pod)).filter((ip) => isJudged(ip, only) && !holdsIP(node.addresses, ip));
  if (ips.length === 0) return undefined;
  const gone = listed(texts(ips));
  return {
    link: "backends",
    effect: "threatens",
    rule: "pod-host-network-ip",
    because: `it sends traffic to ${gone}, which node ${node.name} no longer has`,
    ofPod: `pod ${qualifiedName(pod)} still reports ${gone}, which the node no longer has`,
    message: `${qualifiedName(pod)} shares the network of node ${node.name}, which no longer has ${gone}. Services that select the pod still send traffic there.`,
    ...(hasRoutableHostIP(node) ? renewHostIP(pod, node) : repairNodeAddress(node)),
    ips,
  };
}

function renewHostIP(pod: Pod, node: Node): Advice & Pick<PodAddressFault, "sharedRemedy"> {
  const restart = `Restart the kubelet on ${node.name}`;
  const advice = recreatePod(`${restart}, or`, pod);
  return {
    ...advice,
    remedy: `${advice.remedy} ${OLD_VARIABLES}`,
    sharedRemedy: `${restart}, which corrects them all. ${OLD_VARIABLES}`,
  };
}

/** The IPs that `--exec` found on none of the pod's interfaces. */
export function lostIPs(pod: Pod, cluster: Snapshot, only?: IP): PodAddressFault | undefined {
  const ips = missingFromInterfaces(pod, cluster).filter((ip) => isJudged(ip, only));
  if (ips.length === 0) return undefined;
  const lost = listed(texts(ips));
  const lead = `Find what removed it: a program in the pod, or the CNI or a network manager on ${nodeRef(pod).name}. To get the address back,`;
  return blocks("backends", {
    rule: "pod-interface-ip",
    because: `it sends traffic to ${lost}, which no interface of its pod ${pod.name} has`,
    ofPod: `pod ${qualifiedName(pod)} reports ${lost}, which none of its interfaces has`,
    message: `${qualifiedName(pod)} reports ${lost}, which none of its interfaces has. The address was removed after the pod started, and Services still send traffic there.`,
    ...recreatePod(lead, pod),
    sharedRemedy: `${lead} recreate these pods.`,
    ips,
  });
}

/** Its remedy covers all the holders, as traffic is safe only once each of them has been dealt with. */
export interface SharedIPs extends Fault, OwnMessage, OfPod {
  readonly clashes: NonEmpty<Clash>;
  /** This pod's part of that remedy. */
  readonly ownAdvice: Advice;
}

/** The IPs that another pod, a node or the CNI itself has too. */
export function sharedIPs(pod: Pod, cluster: Snapshot, only?: IP): SharedIPs | undefined {
  const all = clashesOf(pod, cluster);
  const [first, ...rest] = all.filter(({ ip }) => isJudged(ip, only));
  if (!first) return undefined;
  const clashes: NonEmpty<Clash> = [first, ...rest];
  const shares = groupBy(clashes, otherHolders).map(
    (alike) => `${listed(alike.map(({ ip }) => ip.text))} with ${otherHolders(alike[0])}`,
  );
  // Recreating a pod renews all its IPs, so the remedy is the same whichever of them are judged.
  const lead = repair(pod, all[0] ?? first);
  const involvesNode = all.some(({ nodes }) => nodes.length > 0);
  return {
    link: "backends",
    effect: "threatens",
    rule: "pod-ip-duplicate",
    because: `its pod ${pod.name} shares ${first.ip.text} with ${oneOtherHolder(first)}`,
    ofPod: `pod ${qualifiedName(pod)} shares ${first.ip.text} with ${oneOtherHolder(first)}`,
    message: `${qualifiedName(pod)} shares ${shares.join(", and ")}. Traffic to that address reaches only one of them.`,
    remedy: `${lead} Then recreate ${involvesNode ? "these pods" : "all of these pods, as one that stays may have lost its route"}.`,
    ownAdvice: recreatePod(`${lead} Then`, pod),
    clashes,
  };
}

function oneOtherHolder({ pods, nodes, ownAddress }: Clash): string {
  const [other] = [...pods, ...nodes];
  if (other) return `${other.kind.toLowerCase()} ${qualifiedName(other)}`;
  return ownAddress ? describeOwn(ownAddress) : "";
}

function otherHolders({ pods, podCount, nodes, nodeCount, ownAddress }: Clash): string {
  const ofCNI = ownAddress ? [describeOwn(ownAddress)] : [];
  const names = [...ofCNI, ...nodes.map(({ name }) => `node ${name}`), ...pods.map(qualifiedName)];
  return listed(names, ofCNI.length + nodeCount + podCount);
}

function repair(pod: Pod, { pods, nodes, ownAddress, isAcrossOverlap }: Clash): string {
  if (ownAddress) {
    return `If another CNI assigns pod IPs here, keep its range apart from ${ownAddress.system}'s. Otherwise restart ${ownAddress.system}'s pod on ${ownAddress.node}.`;
  }
  if (nodes.length > 0) return "Make the CNI's pod range exclude the nodes' addresses.";
  if (isAcrossOverlap) return "Their nodes' ranges overlap: drain one of the nodes, delete it and join it again.";
  return pods.every(({ nodeName }) => nodeName === pod.nodeName)
    ? `The CNI on ${nodeRef(pod).name} has lost track of the IPs in use (host-local keeps them in /var/lib/cni/networks): find what removed its records.`
    : "The CNI hands out one range on several nodes: compare their files in /etc/cni/net.d, or check its IPAM.";
}
