import { overlaps, parseCIDR } from "../../../address/cidr.ts";
import { bitLength } from "../../../address/ip.ts";
import { parseCIDROrIP } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { NodeNetworkConfig } from "../../../resources/azure/node-network-config.ts";
import { Node } from "../../../resources/core/node.ts";
import { BareRange } from "../../../resources/pool.ts";
import { isRedacted } from "../../../resources/redacted.ts";
import { indexBy, unique } from "../../../util/collections.ts";
import { REDACTED } from "../../redaction.ts";
import { cidrsAmong, partInBlocks } from "../parts.ts";
import { failedAddOn } from "../presence.ts";
import { planEvidence, trustInRanges } from "../trust.ts";
import type { NetworkAdapter, NodeRanges, PodNetwork, Pool } from "../types.ts";

const GROWTH = "Enlarge the pod range in Azure, or add a node pool that has a further pod subnet.";

export const azure: NetworkAdapter = {
  reads: [{ topic: "pod network", resource: NodeNetworkConfig }],
  plan(cluster) {
    const gap = failedAddOn(NodeNetworkConfig, cluster) ?? damage(cluster);
    if (gap) return { system: "Azure CNI", pools: [], gap, podNetworkGap: gap };
    const configs = cluster.all(NodeNetworkConfig);
    if (configs.length === 0) return undefined;
    const isOverlay = configs.some(hasOverlay);
    const nodes = nodeRanges(configs, isOverlay);
    const trust = trustInRanges(nodes, cluster);
    const common = { system: "Azure CNI", wantsMorePods: trust.wantsMorePods };
    if (!trust.isBorneOut) return { ...common, pools: [] };
    const pools = subnetPools(configs, nodes, cluster);
    const podNetwork: PodNetwork = {
      ...planEvidence("Azure CNI", trust),
      system: "Azure CNI",
      layout: isOverlay ? "fixed" : "cloud",
      nodes,
      pools,
      severityOfStray: () => "warning",
      remedies: {
        missing: `If the pod range is full: ${GROWTH} Otherwise replace the node.`,
        overlap: (name) => `Drain node ${name}, and replace it.`,
        avoid: "Give the cluster a pod range that is apart from those addresses.",
      },
    };
    return { ...common, pools, podNetwork };
  },
};

function hasOverlay({ containers }: NodeNetworkConfig): boolean {
  return containers.some(({ isOverlay }) => isOverlay);
}

function rangesIn({ containers }: NodeNetworkConfig): string[] {
  return containers.flatMap(({ ranges }) => ranges);
}

function damage(cluster: Snapshot): Gap | undefined {
  const damaged = cluster.all(NodeNetworkConfig).find((config) => !rangesIn(config).every(parseCIDROrIP));
  if (!damaged) return undefined;
  if (rangesIn(damaged).some(isRedacted)) return REDACTED;
  return { code: "failed", reason: `an address of NodeNetworkConfig ${damaged.name} does not parse` };
}

function errorOf({ containers }: NodeNetworkConfig): string | undefined {
  return containers.map(({ status }) => status).find((status) => status?.includes("Error"));
}

function nodeRanges(configs: readonly NodeNetworkConfig[], isOverlay: boolean): Map<string, NodeRanges> {
  const all = configs.map((record) => ({ record, cidrs: cidrsAmong(rangesIn(record)) }));
  const families = isOverlay ? unique(all.flatMap(({ cidrs }) => cidrs.map(({ family }) => family))) : [];
  return new Map(
    all.map(({ record, cidrs }) => [
      record.name,
      {
        record,
        field: "NodeNetworkConfig.status.networkContainers",
        cidrs,
        families,
        keptAddresses: isOverlay ? 2 : 0,
        error: errorOf(record),
      },
    ]),
  );
}

function subnetPools(
  configs: readonly NodeNetworkConfig[],
  nodes: ReadonlyMap<string, NodeRanges>,
  cluster: Snapshot,
): Pool[] {
  const configsBySubnet = indexBy(configs, ({ containers }) => containers.flatMap(({ subnet }) => subnet ?? []));
  const taken = [...nodes.values()].flatMap(({ cidrs }) => cidrs);
  return [...configsBySubnet].flatMap(([subnet, users]): Pool[] => {
    const cidr = parseCIDR(subnet);
    if (!cidr) return [];
    const isOverlay = users.some(hasOverlay);
    const inside = taken.filter((range) => overlaps(range, cidr));
    const length = isOverlay ? (inside[0]?.length ?? cidr.length) : bitLength(cidr.family);
    const refused = users.filter((config) => errorOf(config)?.includes("SubnetFull"));
    const lacking = isOverlay ? configs.filter(({ containers }) => containers.length === 0) : [];
    return [
      {
        object: { ...BareRange.ref, name: cidr.text },
        field: "status.networkContainers[].subnetAddressSpace",
        system: "Azure CNI",
        title: "Azure's pod range",
        label: "Azure CNI",
        use: "pods",
        certainty: "known",
        source: `NodeNetworkConfig ${users[0]?.name ?? ""} has the subnet ${cidr.text}`,
        parts: [partInBlocks(cidr, length, inside)],
        unit: isOverlay ? `/${length}` : "IPs",
        isInUse: true,
        isRestricted: true,
        mayHoldNodes: !isOverlay,
        // Other machines can use the subnet too, so it can be full although the nodes hold only a part of it.
        saidFullBy: refused[0] && `NodeNetworkConfig ${refused[0].name} has the status ${errorOf(refused[0]) ?? ""}`,
        waiting: lacking.flatMap(({ name }) => cluster.get(Node, name) ?? []),
        growth: GROWTH,
      },
    ];
  });
}
