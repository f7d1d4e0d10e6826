import { type CIDR, overlaps } from "../../../address/cidr.ts";
import { sizeOf, withoutEnds } from "../../../address/span.ts";
import type { ObjectRef } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { Node } from "../../../resources/core/node.ts";
import { Network } from "../../../resources/openshift/network.ts";
import { interfaceAddressesIn, OVN_NODE_ANNOTATIONS } from "../../../resources/ovn/annotations.ts";
import { BareRange } from "../../../resources/pool.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { groupBy } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import { cidrsAmong, partInBlocks } from "../parts.ts";
import type { NodeRanges, Pool } from "../types.ts";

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
    return groupBy(cidrsAmong(written), ({ text }) => text).map((uses): Pool => {
      const [cidr] = uses;
      return {
        object: { ...BareRange.ref, name: cidr.text },
        field: `metadata.annotations[${annotation}]`,
        system: `OVN's ${name} switch`,
        title: `OVN's ${name} subnet`,
        label: `OVN ${name} subnet`,
        use: "routers",
        certainty: "known",
        source: `the nodes' annotation ${annotation} has addresses in ${cidr.text}`,
        parts: [{ span: cidr, used: BigInt(uses.length), total: sizeOf(withoutEnds(cidr)) }],
        unit: "IPs",
        isInUse: true,
        isRestricted: true,
        growth: `Give OVN another ${name} subnet.`,
      };
    });
  });
}
