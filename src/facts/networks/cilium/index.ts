import { parsedIPs, toAddress } from "../../../address/ip.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { CiliumEndpoint, CiliumNode } from "../../../resources/cilium/node.ts";
import { CiliumPodPool } from "../../../resources/cilium/pools.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { isRedacted } from "../../../resources/redacted.ts";
import { REDACTED } from "../../redaction.ts";
import { cidrsAmong } from "../parts.ts";
import { failedAddOn, presenceOf, unreadAddOn } from "../presence.ts";
import { planEvidence, trustInRanges } from "../trust.ts";
import type { NetworkAdapter, NetworkPlan, NodeRanges, OwnAddress, PodRecord } from "../types.ts";
import { APPEND_A_RANGE, clusterPools, multiPools } from "./pod-pools.ts";
import { CILIUM_TRACES, ciliumConfigMap, ciliumConfigRead, ciliumFamilies, ciliumMode } from "./settings.ts";

export const cilium: NetworkAdapter = {
  reads: [
    { topic: "pod network", resource: CiliumNode },
    ciliumConfigRead("pod network", CiliumNode),
    {
      topic: "pod network",
      resource: CiliumPodPool,
      comesLater: true,
      namespaces: (cluster) =>
        cluster.all(CiliumNode).some(({ poolCIDRs }) => poolCIDRs.length > 0) ? [undefined] : [],
    },
    { topic: "pod records", resource: CiliumEndpoint },
  ],
  plan,
};

const LAYOUTS = { "cluster-pool": "fixed", "multi-pool": "growing", cloud: "cloud" } as const;

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const presence = presenceOf(CILIUM_TRACES, cluster);
  const hasObjects = cluster.holdsAny(CiliumNode) || cluster.holdsAny(CiliumEndpoint);
  if (presence === "replaced") return undefined;
  if (presence === "no sign" && !hasObjects && !failedAddOn(CiliumNode, cluster)) return undefined;

  const mode = ciliumMode(cluster);
  const common = {
    system: "Cilium",
    pools: [],
    ownAddresses: cluster.all(CiliumNode).flatMap(ownAddressesOf),
    podRecord: (pod: Pod) => endpointRecord(pod, cluster),
  };
  if (mode === "podCIDRs" || mode === "another CNI") return common;
  const gap = unreadAddOn(CiliumNode, cluster);
  if (gap) return { ...common, gap, podNetworkGap: gap };
  const nodes = nodeRanges(mode, cluster);
  if (nodes instanceof Map) return { ...common, ...ownPlan(mode, nodes, presence === "runs", cluster) };
  return { ...common, gap: nodes, podNetworkGap: nodes };
}

function ownPlan(
  mode: keyof typeof LAYOUTS,
  nodes: ReadonlyMap<string, NodeRanges>,
  isSeenRunning: boolean,
  cluster: Snapshot,
): Partial<NetworkPlan> {
  const trust = trustInRanges(nodes, cluster);
  const { wantsMorePods } = trust;
  // Later releases may keep a cloud's addresses elsewhere.
  // Without the ConfigMap, CiliumNodes that say nothing may also mean that another CNI gives out the addresses.
  const mayBeEmpty = mode === "cloud" || !ciliumConfigMap(cluster);
  const isEmpty = mayBeEmpty && [...nodes.values()].every(({ cidrs, error }) => cidrs.length === 0 && !error);
  if (isEmpty || !trust.isBorneOut) return isSeenRunning ? { wantsMorePods } : { wantsMorePods, ownAddresses: [] };
  const pools = mode === "cloud" ? [] : (mode === "multi-pool" ? multiPools : clusterPools)(nodes, cluster);
  return {
    pools,
    gap: mode === "cloud" || pools.length > 0 ? undefined : whyNoPool(mode, cluster),
    wantsMorePods,
    podNetwork: {
      ...planEvidence("Cilium", trust),
      system: "Cilium",
      layout: LAYOUTS[mode],
      nodes,
      pools,
      // A pod that started before Cilium has no endpoint, and keeps the address that the earlier CNI gave it.
      severityOfStray: (pod) =>
        cluster.holdsAny(CiliumEndpoint) && !cluster.get(CiliumEndpoint, pod.name, pod.namespace) ? "warning" : "error",
      remedies: {
        missing: `Look at the log of cilium-operator. If its pool is full: ${APPEND_A_RANGE}`,
        overlap: (name) =>
          `Restart cilium-operator. Then drain node ${name}, delete its CiliumNode and restart the Cilium pod there.`,
        avoid:
          "Plan a pool for Cilium that is apart from those addresses. A node keeps its range until it is drained and its CiliumNode is deleted.",
      },
    },
  };
}

function whyNoPool(mode: "cluster-pool" | "multi-pool", cluster: Snapshot): Gap | undefined {
  if (mode === "multi-pool") return unreadAddOn(CiliumPodPool, cluster);
  if (ciliumConfigMap(cluster)) return undefined;
  return cluster.gapOfObject(ConfigMap, { namespace: "kube-system", name: "cilium-config" });
}

function nodeRanges(mode: keyof typeof LAYOUTS, cluster: Snapshot): Map<string, NodeRanges> | Gap {
  const field = { "cluster-pool": "podCIDRs", "multi-pool": "pools.allocated", cloud: "pool" }[mode];
  const writtenOn = (node: CiliumNode): readonly string[] =>
    ({ "cluster-pool": node.podCIDRs, "multi-pool": node.poolCIDRs, cloud: node.cloudIPs })[mode];
  const all = cluster.all(CiliumNode).map((record) => ({ record, cidrs: cidrsAmong(writtenOn(record)) }));
  const damaged = all.find(({ record, cidrs }) => cidrs.length < writtenOn(record).length)?.record;
  if (damaged && writtenOn(damaged).some(isRedacted)) return REDACTED;
  if (damaged) return { code: "failed", reason: `a range of CiliumNode ${damaged.name} does not parse` };

  // Each of several pools can have families of its own.
  const families =
    mode === "cluster-pool"
      ? ciliumFamilies(
          all.flatMap(({ cidrs }) => cidrs),
          cluster,
        )
      : [];
  return new Map(
    all.map(({ record, cidrs }) => [
      record.name,
      {
        record,
        field: `CiliumNode.spec.ipam.${field}`,
        cidrs,
        families,
        // Besides the first and the last address, the agent takes one for each of its own uses.
        keptAddresses:
          2 + [record.routerIPs, record.healthIPs, record.ingressIPs].filter((ips) => ips.length > 0).length,
        error: record.operatorError,
      },
    ]),
  );
}

function ownAddressesOf({ name, routerIPs, healthIPs, ingressIPs }: CiliumNode): OwnAddress[] {
  return Object.entries({ router: routerIPs, "health check": healthIPs, ingress: ingressIPs }).flatMap(([role, ips]) =>
    parsedIPs(ips.map(toAddress)).map((ip) => ({ ip, node: name, role, system: "Cilium" })),
  );
}

/** Files can lack the endpoints of some namespaces. */
const NO_ENDPOINT: Gap = { code: "not-in-input", reason: "no CiliumEndpoint was found for the pod" };

function endpointRecord(pod: Pod, cluster: Snapshot): PodRecord | Gap | undefined {
  const object = cluster.get(CiliumEndpoint, pod.name, pod.namespace);
  if (!object) {
    const unread = unreadAddOn(CiliumEndpoint, cluster);
    if (unread?.code !== "not-in-input") return unread;
    return cluster.hasLookedFor(CiliumEndpoint, pod) ? undefined : NO_ENDPOINT;
  }
  const isOfEarlierPod = object.podUID !== undefined && pod.uid !== undefined && object.podUID !== pod.uid;
  if (object.isOfOtherPod || isOfEarlierPod) return undefined;
  const ips = parsedIPs(object.ips.map(toAddress));
  if (ips.length < object.ips.length) {
    if (object.ips.some(isRedacted)) return REDACTED;
    return { code: "failed", reason: "an address in the pod's CiliumEndpoint does not parse" };
  }
  return {
    ips,
    object,
    description: "its CiliumEndpoint",
    effect: "Other nodes learn from that who has an address, so they drop traffic that a policy allows.",
  };
}
