import { type IP, parsedIPs, texts } from "../address/ip.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import { isIPType, isReadyMachine, Node } from "../resources/core/node.ts";
import { Pod, podAddresses } from "../resources/core/pod.ts";
import { indexBy } from "../util/collections.ts";
import { oncePerSnapshot } from "./fact.ts";
import { isLivePod, whyNodeIsNotLive } from "./pods/liveness.ts";

function ipsOf(node: Node): string[] {
  return texts(parsedIPs(node.addresses.filter(isIPType)));
}

const nodesByIP = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Node), (node) => (node.isVirtual ? [] : ipsOf(node))),
);

/** The nodes that list this IP. That includes unreachable nodes, whose addresses may since have been reused. */
export function nodesListing(ip: IP, cluster: Snapshot): readonly Node[] {
  return nodesByIP(cluster).get(ip.text) ?? [];
}

const liveNodesByIP = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Node), (node) => (whyNodeIsNotLive(node) ? [] : ipsOf(node))),
);

export function liveNodesHolding(ip: IP, cluster: Snapshot): readonly Node[] {
  return liveNodesByIP(cluster).get(ip.text) ?? [];
}

const readyNodesByPrimary = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Node), (node) => (isReadyMachine(node) ? texts(hostIPs(node.addresses).slice(0, 1)) : [])),
);

export function readyNodesWithPrimary(ip: IP, cluster: Snapshot): readonly Node[] {
  return readyNodesByPrimary(cluster).get(ip.text) ?? [];
}

function addressKey(ip: IP, vpc: string | undefined): string {
  return vpc === undefined ? ip.text : `${ip.text} ${vpc}`;
}

const podsByIP = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) =>
    isLivePod(pod, cluster) ? parsedIPs(podAddresses(pod)).map((ip) => addressKey(ip, pod.vpc)) : [],
  ),
);

/** The live pods with this IP, in a Kube-OVN VPC or else in the cluster's own address space. */
export function livePodsHolding(ip: IP, cluster: Snapshot, vpc?: string): readonly Pod[] {
  return podsByIP(cluster).get(addressKey(ip, vpc)) ?? [];
}

const allPodsByIP = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => texts(parsedIPs(podAddresses(pod)))),
);

/** The pods whose status has this IP, given in its canonical spelling. That includes those that are not live. */
export function podsListing(ipText: string, cluster: Snapshot): readonly Pod[] {
  return allPodsByIP(cluster).get(ipText) ?? [];
}
