import type { Snapshot } from "../../../model/snapshot.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { wishesOf } from "../../../resources/core/service-load-balancer.ts";
import { Service } from "../../../resources/core/service.ts";
import { ADVERTISEMENTS, MetalLBPool } from "../../../resources/metallb/pools.ts";
import { indexBy, unique } from "../../../util/collections.ts";
import { ciliumSays } from "../../load-balancers/pending.ts";
import { agentPods, failedAddOn, showsWhatRuns, unreadAddOn } from "../presence.ts";
import type { NetworkAdapter, NetworkPlan, NetworkRead } from "../types.ts";
import { whyUnannounced } from "./announcing.ts";
import { poolIndex, poolsOf } from "./pools.ts";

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

/** Its annotation stays on a Service that another load balancer has taken over. */
function isMarked(service: Service): boolean {
  return service.loadBalancer?.metalLBPool !== undefined && !ciliumSays(service, true);
}

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const pods = [...agentPods("metallb-controller", cluster), ...agentPods("metallb-speaker", cluster)];
  const namespaces = poolNamespaces(cluster);
  const arePodsRead =
    showsWhatRuns(cluster) || (namespaces.length > 0 && namespaces.every((each) => !cluster.gap(Pod, each)));
  if (pods.length === 0 && arePodsRead && !failedAddOn(MetalLBPool, cluster)) return undefined;
  const served = cluster.all(Service).find(isMarked);
  const gap = (served ? unreadAddOn : failedAddOn)(MetalLBPool, cluster);
  const runsWithoutPools = pods.length > 0 && cluster.provesAbsence(MetalLBPool);
  if (namespaces.length === 0 && !gap && !runsWithoutPools) return undefined;

  // MetalLB reads only the pools of its own namespace.
  const guess = namespaces.includes("metallb-system") ? ["metallb-system"] : namespaces;
  const own = pods.length > 0 ? unique(pods.map(({ namespace }) => namespace)) : guess;
  const objects = cluster.all(MetalLBPool).filter(({ namespace }) => own.includes(namespace));
  const index = poolIndex(objects);
  const pools = objects.flatMap((object) => poolsOf(object, index, cluster));
  const poolsByName = indexBy(pools, ({ object }) => [object.name]);
  // It serves one class, which is none unless it is told otherwise. Its Services show which.
  const serves = ({ loadBalancer }: Service): boolean => loadBalancer?.className === served?.loadBalancer?.className;
  // Its earlier releases mark no Service.
  const mayBeUnmarked = (service: Service): boolean =>
    !served && serves(service) && !service.loadBalancer?.isClaimed && !ciliumSays(service, true);
  return {
    system: "MetalLB",
    pools,
    gap,
    balancer: {
      serves,
      poolsFor(service) {
        const [name, ...others] = wishesOf(service, "MetalLB").pools;
        return name === undefined || others.length > 0 ? pools : (poolsByName.get(name) ?? []);
      },
      failsAsWhole: true,
      takesOnePool: true,
      whyUnannounced(service) {
        if (gap && (isMarked(service) || mayBeUnmarked(service))) return gap;
        return ciliumSays(service, true) ? undefined : whyUnannounced(service, index, cluster);
      },
    },
  };
}
