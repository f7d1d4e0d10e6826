import type { IP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { azure } from "./azure/index.ts";
import { calico } from "./calico/index.ts";
import { ciliumBalancer } from "./cilium/balancer.ts";
import { cilium } from "./cilium/index.ts";
import { flannel } from "./flannel/index.ts";
import { kubeVIP } from "./kube-vip/index.ts";
import { metalLB } from "./metallb/index.ts";
import { ovn } from "./ovn/index.ts";
import type { NetworkAdapter, NetworkPlan, NodeRanges, OwnAddress, PodNetwork, PodRecord } from "./types.ts";
import { whereabouts } from "./whereabouts/index.ts";

/** Every network that the plugin knows. Of two that both claim the pods' IPs, the earlier one counts. */
export const ADAPTERS: readonly NetworkAdapter[] = [
  calico,
  azure,
  ovn,
  cilium,
  flannel,
  whereabouts,
  metalLB,
  ciliumBalancer,
  kubeVIP,
];

export const planOf = oncePerObject((adapter: NetworkAdapter, cluster) => adapter.plan(cluster));

export const networkPlans = oncePerSnapshot((cluster): NetworkPlan[] =>
  ADAPTERS.flatMap((adapter) => planOf(adapter, cluster) ?? []),
);

/** The CNI's own plan for pod IPs, unless it uses podCIDRs or is not known. */
export const podNetwork = oncePerSnapshot((cluster): PodNetwork | undefined => {
  if (cluster.supplied.podCIDRs === "used") return undefined;
  return networkPlans(cluster).find((plan) => plan.podNetwork)?.podNetwork;
});

/** Set if a read that would have shown such a plan was forbidden or failed. */
export const unreadPodNetwork = oncePerSnapshot((cluster): Gap | undefined => {
  if (podNetwork(cluster)) return undefined;
  return networkPlans(cluster)
    .map(({ podNetworkGap }) => podNetworkGap)
    .find((gap) => gap && isReadFailure(gap));
});

/** A node's place in the CNI's own plan. */
export interface NodePlan extends NodeRanges {
  readonly network: PodNetwork;
}

export const nodePlan = oncePerObject((node: Node, cluster): NodePlan | undefined => {
  const network = podNetwork(cluster);
  const ranges = network?.nodes.get(node.name);
  return network && ranges && { ...ranges, network };
});

/** Why it is unknown what this network has handed out, if so. */
export function allocationsGapOf(system: string, cluster: Snapshot): Gap | undefined {
  return networkPlans(cluster).find((plan) => plan.system === system)?.allocationsGap;
}

export const ownAddresses = oncePerSnapshot((cluster) =>
  networkPlans(cluster).flatMap((plan) => plan.ownAddresses ?? []),
);

const ownAddressesByIP = oncePerSnapshot((cluster) =>
  indexBy(ownAddresses(cluster), ({ ip, node }) => {
    // The address of a node that is gone or dead may rightly have been given out again.
    return cluster.get(Node, node)?.ready?.status === "True" ? [ip.text] : [];
  }),
);

/** The tunnels and routers of Ready nodes that have this IP. */
export function ownAddressesAt(ip: IP, cluster: Snapshot): readonly OwnAddress[] {
  return ownAddressesByIP(cluster).get(ip.text) ?? [];
}

/** Such as "Calico's tunnel on node n1". */
export function describeOwn({ system, role, node }: OwnAddress): string {
  return `${system}'s ${role} on node ${node}`;
}

const uniqueAddressesByNode = oncePerSnapshot((cluster) =>
  indexBy(ownAddresses(cluster), ({ node, isUnique }) => (isUnique ? [node] : [])),
);

/** The addresses that a network keeps on this node, and that no other node may have. */
export function uniqueAddressesOf({ name }: Node, cluster: Snapshot): readonly OwnAddress[] {
  return uniqueAddressesByNode(cluster).get(name) ?? [];
}

export function cniRecordOf(pod: Pod, cluster: Snapshot): PodRecord | Gap | undefined {
  return networkPlans(cluster)
    .map(({ podRecord }) => podRecord?.(pod))
    .find(Boolean);
}
