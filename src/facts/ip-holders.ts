import { type IP, parsedIPs, texts } from "../address/ip.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import { isIPType, isReadyMachine, Node } from "../resources/core/node.ts";
import { Pod, podAddresses } from "../resources/core/pod.ts";
import { indexBy } from "../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "./fact.ts";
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

/** Nearly every IP has one pod, and a list for each would take more memory than the rest of the index. */
const podsByIP = oncePerSnapshot((cluster) => {
  const index = new Map<string, Pod | Pod[]>();
  for (const pod of cluster.all(Pod)) {
    for (const { ip } of podAddresses(pod)) {
      if (!ip) continue;
      const known = index.get(ip.text);
      if (!known) index.set(ip.text, pod);
      else if (!Array.isArray(known)) index.set(ip.text, known === pod ? pod : [known, pod]);
      else if (known.at(-1) !== pod) known.push(pod);
    }
  }
  return index;
});

/** The pods whose status has this IP, given in its canonical spelling. That includes those that are not live. */
export function podsListing(ipText: string, cluster: Snapshot): readonly Pod[] {
  const known = podsByIP(cluster).get(ipText) ?? [];
  return Array.isArray(known) ? known : [known];
}

const livePodsByVPC = oncePerObject((pods: readonly Pod[], cluster) =>
  indexBy(pods, (pod) => (isLivePod(pod, cluster) ? [pod.vpc ?? ""] : [])),
);

/** The live pods with this IP, in a Kube-OVN VPC or else in the cluster's own address space. */
export function livePodsHolding(ip: IP, cluster: Snapshot, vpc?: string): readonly Pod[] {
  const pods = podsListing(ip.text, cluster);
  if (pods.length <= 1) return pods.filter((pod) => pod.vpc === vpc && isLivePod(pod, cluster));
  return livePodsByVPC(pods, cluster).get(vpc ?? "") ?? [];
}
