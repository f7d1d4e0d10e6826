import { type IP, parseIP, toNumber } from "../../../address/ip.ts";
import { parseInterfaceIP } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { CALICO_PEER_ANNOTATIONS, CALICO_TUNNEL_ANNOTATIONS } from "../../../resources/calico/annotations.ts";
import { CALICO_AFFINITIES } from "../../../resources/calico/blocks.ts";
import { Node, podCIDRsOf } from "../../../resources/core/node.ts";
import { groupBy, indexBy, unique } from "../../../util/collections.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { FAMILIES } from "../parts.ts";
import { malformedAnnotation } from "../presence.ts";
import { addressedPods } from "../trust.ts";
import type { NodeRanges, OwnAddress, PeerAddress } from "../types.ts";
import { type Block, blockIndex, calicoBlocks } from "./ledger.ts";
import { calicoObjects } from "./objects.ts";

export function calicoTunnels(cluster: Snapshot): OwnAddress[] {
  return cluster.all(Node).flatMap((node) =>
    // The tunnels of one node may share an address.
    groupBy(tunnelIPs(node), ({ text }) => text).map(([ip]) => ({
      ip,
      node: node.name,
      role: "tunnel",
      system: "Calico",
      isUnique: true,
    })),
  );
}

function tunnelIPs({ cniAnnotations }: Node): IP[] {
  return CALICO_TUNNEL_ANNOTATIONS.flatMap((key) => parseIP(cniAnnotations[key] ?? "") ?? []);
}

/** With host-local IPAM, a node's tunnel has the second address of its podCIDR. */
export function hasHostLocalTunnels(cluster: Snapshot): boolean {
  const withTunnel = cluster.all(Node).filter((node) => tunnelIPs(node).length > 0);
  const fits = (node: Node): boolean =>
    tunnelIPs(node).some((ip) => podCIDRsOf(node).some(({ first }) => toNumber(ip) === first + 1n));
  return withTunnel.length > 1 && withTunnel.every(fits);
}

export function calicoPeerAddresses(node: Node): PeerAddress[] | Gap {
  const peers: PeerAddress[] = [];
  for (const annotation of CALICO_PEER_ANNOTATIONS) {
    const written = node.cniAnnotations[annotation];
    if (written === undefined) continue;
    const ip = parseInterfaceIP(written);
    if (!ip) return malformedAnnotation(annotation, written);
    const variable = ip.family === "IPv4" ? "IP_AUTODETECTION_METHOD" : "IP6_AUTODETECTION_METHOD";
    const remedy = `Set Calico's ${variable} to kubernetes-internal-ip or to the right interface, and restart calico-node there.`;
    peers.push({ ip, annotation, remedy });
  }
  return peers;
}

/** The blocks that each node has claimed. A node that Calico has neither annotated nor served is on another network. */
export function calicoNodeRanges(cluster: Snapshot): Map<string, NodeRanges> {
  const blocks = calicoBlocks(cluster);
  const cidrsByText = new Map(blocks.map(({ cidr }) => [cidr.text, cidr]));
  const claims = [
    ...blocks.map(({ object, cidr }) => ({ node: object.node, cidr })),
    // An affinity without a block heals by itself.
    ...calicoObjects(CALICO_AFFINITIES, cluster).map(({ node, cidr }) => ({ node, cidr: cidrsByText.get(cidr) })),
  ];
  const claimsByNode = indexBy(claims, ({ node }) => (node === undefined ? [] : [node]));
  const annotated = cluster.all(Node).filter((node) => node.annotationDomains.includes("projectcalico.org"));
  const names = unique([...claimsByNode.keys(), ...annotated.map(({ name }) => name)]);
  // An IPv6 pool alone gives pods no IPv6, as the CNI's file on the node has to ask for it. So this goes by the pods.
  const dualStackPods = addressedPods(cluster).filter(({ ips }) => ips.length > 1);
  const dualStackNodes = new Set(dualStackPods.map(({ pod }) => pod.nodeName));
  return new Map(
    names.map((name) => [
      name,
      {
        record: { ...Node.ref, name },
        field: "IPAMBlock.spec.affinity",
        cidrs: unique(claimsByNode.get(name)?.flatMap(({ cidr }) => cidr ?? []) ?? []),
        families: dualStackNodes.has(name) ? FAMILIES : [],
        keptAddresses: 0,
      },
    ]),
  );
}

const blocksByNode = oncePerSnapshot((cluster) =>
  indexBy(calicoBlocks(cluster), ({ object: { node } }) => (node === undefined ? [] : [node])),
);

/**
 * The least that makes Calico give up one of two overlapping blocks. It gives up a block that has been empty for a while,
 * but not a node's last, and the block with a tunnel's address is never empty.
 */
export function howToEndOverlap(nodeName: string, cluster: Snapshot): string {
  const blocksOf = (name: string | undefined): readonly Block[] => blocksByNode(cluster).get(name ?? "") ?? [];
  const overlapping = blocksOf(nodeName)
    .map(({ cidr }) => blockIndex(cluster).overlapping(cidr))
    .find((blocks) => blocks.length > 1);
  const canBeEmptied = ({ object, allocations }: Block): boolean =>
    blocksOf(object.node).length > 1 && allocations.every(({ holder }) => holder.type === "pod");
  const [spare] = overlapping?.filter(canBeEmptied).sort((a, b) => a.allocations.length - b.allocations.length) ?? [];
  if (!spare) {
    return `Drain node ${nodeName}, delete its Node and join it again. A drain alone frees neither the block with a node's tunnel address nor its last one.`;
  }
  const block = `block ${spare.cidr.text} of node ${spare.object.node ?? ""}`;
  if (spare.allocations.length === 0) {
    return `Check that calico-kube-controllers runs, as it gives up the empty ${block} after 15 minutes.`;
  }
  return `Empty the ${block}: cordon that node, and recreate the pods that "ip ${spare.cidr.text} -o wide" lists for that block. calico-kube-controllers gives it up 15 minutes later.`;
}
