import type { CIDR } from "../../../address/cidr.ts";
import { fromNumber } from "../../../address/ip.ts";
import { parseInterfaceIP } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { Node } from "../../../resources/core/node.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { Network } from "../../../resources/openshift/network.ts";
import {
  interfaceAddressesIn,
  OVN_NODE_ANNOTATIONS,
  POD_NETWORKS_ANNOTATION,
  subnetsIn,
} from "../../../resources/ovn/annotations.ts";
import { unique } from "../../../util/collections.ts";
import { cidrsAmong } from "../parts.ts";
import { malformedAnnotation, presenceOf, type Traces } from "../presence.ts";
import { planEvidence, trustInRanges } from "../trust.ts";
import type { NetworkAdapter, NetworkPlan, NodeRanges, OwnAddress, PeerAddress, PodRecord } from "../types.ts";
import { isOpenShift, OVN_GROWTH, ovnPodPools, ovnRouterPools, unstatedJoinSubnets } from "./pools.ts";

const TRACES: Traces = { agents: ["ovnkube-node"], domain: "k8s.ovn.org" };
const SYSTEM = "OVN";

export const ovn: NetworkAdapter = {
  reads: [
    {
      topic: "pod network",
      resource: ConfigMap,
      name: "ovn-config",
      namespaces: (cluster) =>
        cluster.all(Node).some((node) => hasSubnets(node) && !isOpenShift(node)) ? ["ovn-kubernetes"] : [],
    },
    {
      topic: "pod network",
      resource: Network,
      name: "cluster",
      namespaces: (cluster) => (cluster.all(Node).some(isOpenShift) ? [undefined] : []),
    },
  ],
  plan,
};

function hasSubnets({ cniAnnotations }: Node): boolean {
  return cniAnnotations[OVN_NODE_ANNOTATIONS.subnets] !== undefined;
}

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const presence = presenceOf(TRACES, cluster);
  if (presence === "replaced") return undefined;
  const common = { system: SYSTEM, pools: [], podRecord, peerAddresses };
  if (!cluster.all(Node).some(hasSubnets)) {
    // Files can hold pods without their nodes.
    if (presence === "no sign") return cluster.holdsAny(Node) ? undefined : common;
    return common;
  }
  const nodes = nodeRanges(cluster);
  if (!(nodes instanceof Map)) return { ...common, gap: nodes, podNetworkGap: nodes };
  const trust = trustInRanges(nodes, cluster);
  const { wantsMorePods } = trust;
  if (!trust.isBorneOut) return { system: SYSTEM, pools: [], wantsMorePods };
  const pools = ovnPodPools(nodes, cluster);
  const join = unstatedJoinSubnets(nodes, cluster);
  return {
    ...common,
    wantsMorePods,
    pools: [...pools, ...ovnRouterPools(cluster), ...join.pools],
    gap: join.gap,
    ownAddresses: [
      ...[...nodes].flatMap(([node, { cidrs }]) => cidrs.flatMap((cidr) => ownAddressesIn(cidr, node))),
      ...cluster.all(Node).flatMap(routerPortsOf),
    ],
    podNetwork: {
      ...planEvidence(SYSTEM, trust),
      system: SYSTEM,
      layout: "fixed",
      nodes,
      pools,
      severityOfStray: () => "warning",
      remedies: {
        missing: `Look at the log of OVN's control plane. If the cluster network is full: ${OVN_GROWTH}`,
        overlap: (name) => `Drain node ${name}, delete it and join it again. Never edit the annotation.`,
        avoid: "Give OVN a cluster network that is apart from those addresses.",
      },
    },
  };
}

function nodeRanges(cluster: Snapshot): Map<string, NodeRanges> | Gap {
  const key = OVN_NODE_ANNOTATIONS.subnets;
  const all: { record: Node; cidrs: CIDR[] }[] = [];
  // Windows nodes get their subnets from the hybrid overlay.
  for (const record of cluster.all(Node).filter(({ isWindows, isVirtual }) => !isWindows && !isVirtual)) {
    const annotation = record.cniAnnotations[key] ?? "{}";
    const written = subnetsIn(annotation);
    const cidrs = cidrsAmong(written ?? []);
    if (cidrs.length !== written?.length) return malformedAnnotation(`${key} of node ${record.name}`, annotation);
    all.push({ record, cidrs });
  }
  const families = unique(all.flatMap(({ cidrs }) => cidrs.map(({ family }) => family)));
  // No pod gets the network address, the gateway, the management port or the broadcast address.
  const common = { field: `metadata.annotations[${key}]`, families, keptAddresses: 4 };
  return new Map(all.map((each) => [each.record.name, { ...common, ...each }]));
}

function ownAddressesIn({ family, first }: CIDR, node: string): OwnAddress[] {
  return [
    { ip: fromNumber(family, first + 1n), node, role: "router", system: SYSTEM },
    { ip: fromNumber(family, first + 2n), node, role: "management port", system: SYSTEM },
  ];
}

function routerPortsOf({ name, cniAnnotations }: Node): OwnAddress[] {
  return (["join", "transit"] as const).flatMap((port) => {
    const written = interfaceAddressesIn(cniAnnotations[OVN_NODE_ANNOTATIONS[port]] ?? "{}") ?? [];
    const ips = written.flatMap((each) => parseInterfaceIP(each) ?? []);
    return ips.map((ip) => ({ ip, node: name, role: `${port} port`, system: SYSTEM }));
  });
}

function peerAddresses({ cniAnnotations }: Node): PeerAddress[] | Gap {
  const annotation = OVN_NODE_ANNOTATIONS.primary;
  const value = cniAnnotations[annotation] ?? "{}";
  const written = interfaceAddressesIn(value);
  const ips = written?.flatMap((each) => parseInterfaceIP(each) ?? []);
  if (!ips || ips.length !== written?.length) return malformedAnnotation(annotation, value);
  const remedy =
    "Check which interface OVN's gateway uses there. If the address is an old one, restart that node's ovnkube-node pod.";
  return ips.map((ip) => ({ ip, annotation, remedy }));
}

function podRecord({ networks }: Pod): PodRecord | Gap | undefined {
  const written = networks?.ovnIPs;
  if (written === undefined) return undefined;
  if (written === "malformed") return malformedAnnotation(POD_NETWORKS_ANNOTATION);
  const ips = written.flatMap((each) => parseInterfaceIP(each) ?? []);
  if (ips.length < written.length) return malformedAnnotation(POD_NETWORKS_ANNOTATION, written.join(" "));
  return {
    ips,
    description: `its annotation ${POD_NETWORKS_ANNOTATION}`,
    effect: "OVN lets the pod send and receive only at the annotated addresses.",
  };
}
