import type { Snapshot } from "../../../model/snapshot.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { Service } from "../../../resources/core/service.ts";
import { ADVERTISEMENTS, MetalLBPool } from "../../../resources/metallb/pools.ts";
import { unique } from "../../../util/collections.ts";
import { seemsToHoldAllPods } from "../../pods/coverage.ts";
import { agentPods, failedAddOn, unreadAddOn } from "../presence.ts";
import type { NetworkAdapter, NetworkPlan, NetworkRead } from "../types.ts";
import { whyUnannounced } from "./announcing.ts";
import { metalLBPools } from "./pools.ts";

/** A small MetalLB is then read whole. In a large one, some of these speakers will be on ordinary nodes. */
const MAX_PODS = 100;

const whenPoolsExist = (cluster: Snapshot): undefined[] => (cluster.holdsAny(MetalLBPool) ? [undefined] : []);

export const metalLB: NetworkAdapter = {
  reads: [
    { topic: "load balancers", resource: MetalLBPool },
    ...ADVERTISEMENTS.map((resource): NetworkRead => ({
      topic: "load balancers",
      resource,
      comesLater: true,
      namespaces: whenPoolsExist,
    })),
    {
      topic: "load balancers",
      resource: Pod,
      limit: MAX_PODS,
      comesLater: true,
      namespaces: (cluster) => poolNamespaces(cluster).filter((namespace) => cluster.gap(Pod, namespace)),
    },
  ],
  plan,
};

function poolNamespaces(cluster: Snapshot): string[] {
  return unique(cluster.all(MetalLBPool).map(({ namespace }) => namespace));
}

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const pods = [...agentPods("metallb-controller", cluster), ...agentPods("metallb-speaker", cluster)];
  const hasServed = cluster.all(Service).some(({ loadBalancer }) => loadBalancer?.metalLBPool);
  const gap = (hasServed ? unreadAddOn : failedAddOn)(MetalLBPool, cluster);
  const namespaces = poolNamespaces(cluster);
  const runsWithoutPools = pods.length > 0 && !cluster.gap(MetalLBPool);
  if (namespaces.length === 0 && !gap && !runsWithoutPools) return undefined;
  const arePodsRead = seemsToHoldAllPods(cluster) || namespaces.every((namespace) => !cluster.gap(Pod, namespace));
  if (!gap && pods.length === 0 && arePodsRead && !hasServed) return undefined;

  // MetalLB reads only the pools of its own namespace.
  const guess = namespaces.includes("metallb-system") ? ["metallb-system"] : namespaces;
  const own = pods.length > 0 ? unique(pods.map(({ namespace }) => namespace)) : guess;
  const objects = cluster.all(MetalLBPool).filter(({ namespace }) => own.includes(namespace));
  const pools = objects.flatMap((object) => metalLBPools(object, objects, cluster));
  // It serves one class, which is none unless it is told otherwise. Its Services show which.
  const served = cluster.all(Service).find(({ loadBalancer }) => loadBalancer?.metalLBPool);
  return {
    system: "MetalLB",
    pools,
    gap,
    balancer: {
      serves: ({ loadBalancer }) => loadBalancer?.className === served?.loadBalancer?.className,
      objection: ({ loadBalancer }) =>
        loadBalancer?.asksTwice
          ? "MetalLB refuses spec.loadBalancerIP together with the annotation loadBalancerIPs"
          : undefined,
      whyUnannounced: (service) =>
        (service.loadBalancer?.metalLBPool && gap) || whyUnannounced(service, objects, cluster),
    },
  };
}
