import { type CIDR, cidrOf, overlaps } from "../../../address/cidr.ts";
import { parsedIPs } from "../../../address/ip.ts";
import { anyOverlap, sizeOf, withoutEnds } from "../../../address/span.ts";
import type { ObjectRef } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { Node } from "../../../resources/core/node.ts";
import { Service, serviceAddresses } from "../../../resources/core/service.ts";
import { Network } from "../../../resources/openshift/network.ts";
import { interfaceAddressesIn, OVN_NODE_ANNOTATIONS } from "../../../resources/ovn/annotations.ts";
import { BareRange } from "../../../resources/pool.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { groupBy } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import type { Evidenced } from "../../fact.ts";
import { serviceRanges } from "../../ranges/service-ranges.ts";
import { cidrsAmong, partInBlocks } from "../parts.ts";
import type { NetworkPlan, NodeRanges, Pool } from "../types.ts";

export const OVN_GROWTH =
  "Delete Nodes that no longer exist, or widen the cluster network so that it still covers the old one.";

export function isOpenShift({ labels }: Node): boolean {
  return labels["node.openshift.io/os_id"] !== undefined;
}

export function ovnConfigMap(cluster: Snapshot): ConfigMap | undefined {
  return cluster.all(ConfigMap).find(({ name }) => name === "ovn-config");
}

interface ClusterNetwork {
  readonly cidr: CIDR;
  readonly hostPrefix?: number;
}

function statedNetworks(
  cluster: Snapshot,
): { object: ObjectRef; field: string; networks: ClusterNetwork[] } | undefined {
  const network = (written: string, hostPrefix: number | undefined): ClusterNetwork[] =>
    cidrsAmong([written]).map((cidr) => ({ cidr, hostPrefix }));
  const ofOpenShift = cluster.get(Network, "cluster");
  if (ofOpenShift) {
    const networks = ofOpenShift.clusterCIDRs.flatMap((cidr, index) => network(cidr, ofOpenShift.hostPrefixes[index]));
    return { object: ofOpenShift, field: "status.clusterNetwork", networks };
  }
  const object = ovnConfigMap(cluster);
  // An entry such as 10.244.0.0/16/24 also gives the size of a node's subnet.
  const networks = (object?.networkData?.net_cidr ?? "").split(",").flatMap((entry) => {
    const [address, length, hostPrefix] = entry.trim().split("/");
    return network(`${address ?? ""}/${length ?? ""}`, Number(hostPrefix) || undefined);
  });
  return object && { object, field: "data.net_cidr", networks };
}

export function ovnPodPools(nodes: ReadonlyMap<string, NodeRanges>, cluster: Snapshot): Pool[] {
  const stated = statedNetworks(cluster);
  if (!stated) return [];
  const { object, field, networks } = stated;
  const taken = [...nodes.values()].flatMap(({ cidrs }) => cidrs);
  const lengthOf = ({ cidr, hostPrefix }: ClusterNetwork): number =>
    Math.trunc(
      hostPrefix ?? taken.find((subnet) => overlaps(subnet, cidr))?.length ?? (cidr.family === "IPv4" ? 24 : 64),
    );
  return groupBy(networks, (each) => `${each.cidr.family} ${lengthOf(each)}`).map((group) => {
    const { family } = group[0].cidr;
    const lacking = [...nodes.values()].filter(({ cidrs }) => !cidrs.some((cidr) => cidr.family === family));
    return {
      object,
      field,
      system: "OVN",
      title: "OVN's cluster network",
      label: "OVN cluster network",
      use: "pods",
      certainty: "known",
      source: `${field} of ${object.kind} ${qualifiedName(object)} has ${listed(group.map(({ cidr }) => cidr.text))}`,
      parts: group.map((each) => partInBlocks(each.cidr, lengthOf(each), taken)),
      unit: `/${lengthOf(group[0])}`,
      isInUse: true,
      waiting: lacking.map(({ record }) => record),
      growth: OVN_GROWTH,
    };
  });
}

/** The ranges that join OVN's own routers. Each node has one address in each. */
export function ovnRouterPools(cluster: Snapshot): Pool[] {
  return (["join", "transit"] as const).flatMap((name) => {
    const annotation = OVN_NODE_ANNOTATIONS[name];
    const written = cluster
      .all(Node)
      .flatMap((node) => interfaceAddressesIn(node.cniAnnotations[annotation] ?? "{}") ?? []);
    return groupBy(cidrsAmong(written), ({ text }) => text).map((uses) =>
      routerPool(name, uses[0], uses.length, {
        certainty: "known",
        source: `the nodes' annotation ${annotation} has addresses in ${uses[0].text}`,
      }),
    );
  });
}

function routerPool(name: "join" | "transit", cidr: CIDR, nodeCount: number, evidence: Evidenced): Pool {
  return {
    ...evidence,
    object: { ...BareRange.ref, name: cidr.text },
    field: `metadata.annotations[${OVN_NODE_ANNOTATIONS[name]}]`,
    system: `OVN's ${name} switch`,
    title: `OVN's ${name} subnet`,
    label: `OVN ${name} subnet`,
    use: "routers",
    parts: [{ span: cidr, used: BigInt(nodeCount), total: sizeOf(withoutEnds(cidr)) }],
    unit: "IPs",
    isInUse: true,
    isRestricted: true,
    growth: `Give OVN another ${name} subnet.`,
  };
}

const DEFAULT_JOIN_SUBNETS = cidrsAmong(["100.64.0.0/16", "fd98::/64"]);

/**
 * From 1.2, no annotation shows the join subnet, so it is taken to be the default. A cluster that uses those addresses
 * for something else has either moved the subnet or is broken, and the API does not tell which.
 */
export function unstatedJoinSubnets(
  nodes: ReadonlyMap<string, NodeRanges>,
  cluster: Snapshot,
): Pick<NetworkPlan, "pools" | "gap"> {
  if (cluster.all(Node).some(({ cniAnnotations }) => cniAnnotations[OVN_NODE_ANNOTATIONS.join])) return { pools: [] };
  const subnets = [...nodes.values()].flatMap(({ cidrs }) => cidrs);
  const defaults = DEFAULT_JOIN_SUBNETS.filter(({ family }) => subnets.some((subnet) => subnet.family === family));
  const addresses = [
    ...cluster.all(Node).flatMap((node) => node.addresses),
    ...cluster.all(Service).flatMap(serviceAddresses),
  ];
  const inUse = [
    ...subnets,
    ...(statedNetworks(cluster)?.networks.map(({ cidr }) => cidr) ?? []),
    ...(serviceRanges(cluster)?.ranges ?? []),
    ...(cluster.supplied.reserved?.map(({ cidr }) => cidr) ?? []),
    ...parsedIPs(addresses).map(cidrOf),
  ];
  const contested = defaults.find((cidr) => anyOverlap([cidr], inUse));
  const evidence: Evidenced = {
    certainty: "inferred",
    source: "that is OVN's default, and no annotation shows another",
  };
  return {
    pools: defaults
      .filter((cidr) => !anyOverlap([cidr], inUse))
      .map((cidr) => routerPool("join", cidr, nodes.size, evidence)),
    gap: contested && {
      code: "unknown-fact",
      reason: `the API does not show OVN's join subnet, and its default ${contested.text} would overlap addresses in use`,
      nextStep: "Check that OVN was given another join subnet",
    },
  };
}
