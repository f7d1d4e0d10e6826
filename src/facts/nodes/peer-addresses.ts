import { holdsIP, parsedIPs } from "../../address/ip.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { isIPType, Node } from "../../resources/core/node.ts";
import { domainOf } from "../../resources/metadata.ts";
import { groupBy, indexBy, unique } from "../../util/collections.ts";
import { podsOfComponent } from "../control-plane.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { liveNodesHolding } from "../ip-holders.ts";
import { networkPlans } from "../networks/index.ts";
import type { PeerAddress } from "../networks/types.ts";

/** A network's address for reaching a node. */
export interface Peering extends PeerAddress {
  readonly system: string;
  readonly node: Node;
  /** Whether the node lists it among its addresses. */
  readonly isOwn: boolean;
}

export const peeringsOf = oncePerObject((node: Node, cluster): Peering[] | Gap => {
  const listed = parsedIPs(node.addresses.filter(isIPType));
  const peerings: Peering[] = [];
  for (const { system, peerAddresses } of networkPlans(cluster)) {
    const found = peerAddresses?.(node) ?? [];
    if ("code" in found) return found;
    // A node need not list a family that its CNI uses, and there is then nothing to compare with.
    for (const peer of found.filter(({ ip }) => listed.some(({ family }) => family === ip.family))) {
      peerings.push({ ...peer, system, node, isOwn: holdsIP(node.addresses, peer.ip) });
    }
  }
  return peerings;
});

const readyPeerings = oncePerSnapshot((cluster) =>
  cluster.all(Node).flatMap((node) => {
    const found = node.ready?.status === "True" ? peeringsOf(node, cluster) : [];
    return "code" in found ? [] : found;
  }),
);

const peeringsByIP = oncePerSnapshot((cluster) => indexBy(readyPeerings(cluster), ({ ip }) => [ip.text]));

/** The other Ready nodes that have this address, or that the network would reach at it too. */
export function rivalsFor({ ip, node }: Peering, cluster: Snapshot): Node[] {
  const holders = liveNodesHolding(ip, cluster).filter(({ ready }) => ready?.status === "True");
  const sharers = (peeringsByIP(cluster).get(ip.text) ?? []).slice(0, MAX_RELATED + 1).map((other) => other.node);
  return unique([...holders, ...sharers]).filter((other) => other !== node);
}

function kindOf({ system, ip }: Peering): string {
  return `${system} ${ip.family}`;
}

const tallies = oncePerSnapshot(
  (cluster) =>
    new Map(
      groupBy(readyPeerings(cluster), kindOf).map((group) => [
        kindOf(group[0]),
        { total: group.length, own: group.filter(({ isOwn }) => isOwn).length },
      ]),
    ),
);

/** For a peering that is not its node's own: how many other Ready nodes have one, and how many of those are their own. */
export function tallyOfOthers(peering: Peering, cluster: Snapshot): { total: number; own: number } {
  const { total = 0, own = 0 } = tallies(cluster).get(kindOf(peering)) ?? {};
  return { total: total - (peering.node.ready?.status === "True" ? 1 : 0), own };
}

/** Whether something says that the node has another address than the one that it reports first. */
export function mayHaveVirtualIP(node: Node, cluster: Snapshot): boolean {
  const [primary] = hostIPs(node.addresses);
  if (!primary) return false;
  if ([...node.annotationDomains, ...Object.keys(node.labels).map(domainOf)].includes("kube-vip.io")) return true;
  const peerings = peeringsOf(node, cluster);
  const isPeeredElsewhere = !("code" in peerings) && peerings.some(({ isOwn }) => !isOwn);
  const advertisesOther = podsOfComponent("kube-apiserver", cluster).some(
    ({ nodeName, component }) =>
      nodeName === node.name && (component?.flags["advertise-address"] ?? primary.text) !== primary.text,
  );
  const endpoint = cluster.get(ConfigMap, "kubeadm-config", "kube-system")?.settings.controlPlaneIP;
  const isShared = liveNodesHolding(primary, cluster).length > 1;
  return isPeeredElsewhere || advertisesOther || isShared || endpoint === primary.text;
}
