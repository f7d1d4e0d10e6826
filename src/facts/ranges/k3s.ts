import { type CIDR, overlaps, parseCIDRList } from "../../address/cidr.ts";
import type { Family } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { nodeIPFlag } from "../nodes/node-ip.ts";
import { type Setting, setting } from "./range-settings.ts";

const DEFAULT_CLUSTER_CIDRS: Record<Family, string> = { IPv4: "10.42.0.0/16", IPv6: "fd00:42::/56" };

export function k3sClusterCIDRs(cluster: Snapshot): Setting | undefined {
  const servers = cluster.all(Node).filter(({ k3s }) => k3s?.isServer);
  if (servers.length === 0) return undefined;
  const stated = servers.flatMap(({ k3s }) => k3s?.clusterCIDR ?? []);
  if (stated.length > 0) return setting("the k3s server's --cluster-cidr", "known", stated.map(parseCIDRList));
  return setting("k3s's default", "inferred", [defaultRange(servers, cluster)]);
}

/**
 * k3s is never dual-stack by default: it takes the one range of the family of its first node IP (`GetDefaultAddresses`).
 * A node need not list its addresses in that order, so a range that holds a server's podCIDR comes first.
 */
function defaultRange(servers: readonly Node[], cluster: Snapshot): CIDR[] {
  const nodeIPs = servers.flatMap((server) => nodeIPFlag(server, cluster)?.ips ?? hostIPs(server.addresses));
  const families: Family[] = nodeIPs.length > 0 ? nodeIPs.map(({ family }) => family) : ["IPv4", "IPv6"];
  const candidates = families.flatMap((family) => parseCIDRList(DEFAULT_CLUSTER_CIDRS[family]) ?? []);
  const podCIDRs = servers.flatMap(podCIDRsOf);
  const inUse = candidates.find((range) => podCIDRs.some((cidr) => overlaps(range, cidr)));
  return inUse ? [inUse] : candidates.slice(0, 1);
}

const FLAGS = { serviceCIDR: "--service-cidr", clusterCIDR: "--cluster-cidr" };

/** A range that the servers of k3s or RKE2 are started with. */
export function serverSetting(name: keyof typeof FLAGS, cluster: Snapshot): Setting | undefined {
  const servers = cluster.all(Node).filter(({ k3s, rke2 }) => (k3s ?? rke2)?.isServer);
  const lists = servers.map(({ k3s, rke2 }) => parseCIDRList((k3s ?? rke2)?.[name] ?? ""));
  return setting(`the ${servers[0]?.k3s ? "k3s" : "RKE2"} server's ${FLAGS[name]}`, "inferred", lists);
}

export function k3sDefaultServiceRange(cluster: Snapshot): Setting | undefined {
  const node = cluster.all(Node).find(({ k3s, rke2 }) => (k3s ?? rke2)?.isServer);
  return node && setting(`${node.k3s ? "k3s" : "RKE2"}'s default`, "inferred", [parseCIDRList("10.43.0.0/16")]);
}
