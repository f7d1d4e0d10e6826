import { podsOfComponent } from "../facts/control-plane.ts";
import { hasSelectivePool } from "../facts/networks/calico/selectors.ts";
import type { Pool } from "../facts/networks/types.ts";
import { podsWithoutSandbox } from "../facts/pods/without-sandbox.ts";
import { fullnessOf } from "../facts/pools/fullness.ts";
import { networkPools, poolsDefinedBy } from "../facts/pools/index.ts";
import { servesPodsDirectly } from "../facts/pools/waiting.ts";
import { clusterCIDRs } from "../facts/ranges/cluster-cidrs.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import { Event } from "../resources/core/event.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { Pod } from "../resources/core/pod.ts";
import { StatedRanges } from "../resources/core/stated-range.ts";
import { AnyPool } from "../resources/pool.ts";
import { POD_CIDR_EVIDENCE } from "./cni.ts";
import { eventsAbout, podEvents } from "./events.ts";
import { type Input, listInput, onlyWhen, type Progress } from "./input.ts";
import { kubeProxyConfig, kubeProxyPods } from "./kube-proxy.ts";
import { IPAM_KINDS, LOAD_BALANCER_POOLS, SECONDARY_NETWORKS } from "./networks.ts";
import { allNodes } from "./nodes.ts";
import { ALL_PODS } from "./pods.ts";
import { CLUSTER_CIDR_EVIDENCE, SERVICE_RANGE_EVIDENCE } from "./ranges.ts";

/** The ranges that a cluster only hints at are read last, and only if nothing better is there. */
const after = [...SERVICE_RANGE_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE];

const rangesInMetrics = listInput({
  description: "the apiserver's metrics if nothing else shows the Service range",
  resource: StatedRanges,
  after,
  queries: ({ cluster }) => (serviceRanges(cluster) ? [] : [{ resource: StatedRanges }]),
});

/** kube-proxy's settings hint at the cluster CIDR. The one rule that also judges them says so if they are unread. */
function hasClusterCIDR({ cluster }: Progress): boolean {
  return clusterCIDRs(cluster) !== undefined;
}

// This waits a round, so that a run which lists the pods of kube-system anyway does not ask twice.
const proxyPods: Input = { ...kubeProxyPods, after: [allNodes], onlyAddsEvidence: hasClusterCIDR };

const proxyConfig = onlyWhen({ ...kubeProxyConfig, onlyAddsEvidence: hasClusterCIDR }, [proxyPods], ({ cluster }) =>
  podsOfComponent("kube-proxy", cluster).some(({ component }) => component?.flags.config !== ""),
);

/** What shows every range that addresses are handed out from. */
export const POOL_EVIDENCE: readonly Input[] = [
  allNodes,
  ...SERVICE_RANGE_EVIDENCE,
  ...CLUSTER_CIDR_EVIDENCE,
  rangesInMetrics,
  proxyPods,
  proxyConfig,
  ...POD_CIDR_EVIDENCE,
  ...SECONDARY_NETWORKS,
  ...LOAD_BALANCER_POOLS,
];

/** A sweep reads all pods at once. A question waits to see whether its pools have anything to do with pods. */
export const podsAtPools = listInput({
  description: "pods of the namespace",
  resource: Pod,
  queries: ({ scope, isQuestion }) => (isQuestion ? [] : [{ resource: Pod, namespace: scope.namespace }]),
});

export const podsAtNamedPools = listInput({
  description: "all pods, if a named pool serves pods",
  resource: Pod,
  after: POOL_EVIDENCE,
  outdates: IPAM_KINDS,
  queries({ cluster, scope, subjects }) {
    if (scope.names.length === 0 || cluster.coversAllNamespaces(Pod)) return [];
    const pools = subjects(AnyPool).flatMap((object) => poolsDefinedBy(object, cluster));
    // Only a list of all pods shows which addresses have leaked, who waits for one, or who is in a reserved network.
    const isOfPods = (pool: Pool): boolean => servesPodsDirectly(pool) || pool.allocations !== undefined;
    return pools.some(isOfPods) || (pools.length > 0 && cluster.supplied.reserved?.length) ? [ALL_PODS] : [];
  },
});

/** A pool with only a nodeSelector needs them too, as a namespace can name the pools of its pods. */
export const namespacesOfWaitingPods = listInput({
  description: "namespaces, if a pod has no sandbox and a pool of Calico's has a selector",
  resource: Namespace,
  after: [podsAtNamedPools],
  queries: ({ cluster }) =>
    hasSelectivePool("Workload", cluster) && podsWithoutSandbox(cluster).length > 0 ? [{ resource: Namespace }] : [],
  onlyAddsEvidence: () => true,
});

export const eventsAtFullPools = listInput({
  description: "events of pods without a sandbox if a pool is nearly full",
  resource: Event,
  after: [podsAtNamedPools],
  queries({ cluster }) {
    const pods = podsWithoutSandbox(cluster);
    const isShort = (pool: Pool): boolean =>
      servesPodsDirectly(pool) && (fullnessOf(pool)?.state !== "has room" || pool.blocks?.hasEmptyOnes === true);
    return pods.length > 0 && networkPools(cluster).some(isShort) ? eventsAbout(Pod.kind, pods) : [];
  },
  keeps: podEvents.keeps,
});
