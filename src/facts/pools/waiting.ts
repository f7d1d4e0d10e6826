import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { foundNoAddress } from "../../replay/kubelet/sandbox-stages.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { isPending } from "../load-balancers/pending.ts";
import { poolRefusal } from "../load-balancers/refusal.ts";
import { hitBlockLimit } from "../networks/calico/events.ts";
import type { Pool } from "../networks/types.ts";
import { podProgress } from "../pods/events.ts";
import { podsWithoutSandbox } from "../pods/without-sandbox.ts";
import { alternativeTo, isFull } from "./fullness.ts";

const servicesByFullPool = oncePerSnapshot((cluster) => {
  const index = new Map<Pool, Service[]>();
  for (const service of cluster.all(Service).filter(isPending)) {
    for (const pool of poolRefusal(service, cluster)?.fullPools ?? []) getOrMake(index, pool, () => []).push(service);
  }
  return index;
});

/** The nodes, pods and Services that have asked this pool for an address and got none. */
export function waitingFor(pool: Pool, cluster: Snapshot): readonly ObjectRef[] {
  if (pool.use === "load balancers") return servicesByFullPool(cluster).get(pool) ?? [];
  const isWhollyUsed = isFull(pool);
  // A new node lacks a range for a moment anyway.
  const nodes = isWhollyUsed ? (pool.waiting ?? []) : [];
  if (!servesPodsDirectly(pool)) return nodes;
  const waits = (pod: Pod): boolean => {
    const progress = podProgress(pod, cluster);
    // Events last only an hour, and files often lack them.
    if (progress) return foundNoAddress(progress) && !hitBlockLimit(progress);
    // Without one, a pod waits for a full pool only if it has asked for it, or no other could serve it.
    if (!isWhollyUsed) return false;
    const isForPod = !pool.isRestricted || pool.selects?.(pod) === true;
    return pool.isAskedBy !== undefined || (isForPod && !alternativeTo(pool, cluster, pod));
  };
  const asking = mayBeAsking(pool, cluster).filter((pod) => pool.isAskedBy?.(pod) ?? pool.selects?.(pod) !== false);
  return [...nodes, ...asking.filter(waits)];
}

const podsByRequestedName = oncePerSnapshot((cluster) =>
  indexBy(
    podsWithoutSandbox(cluster).entries(),
    ([, { networks }]) => networks?.requests.map(({ name }) => name) ?? [],
  ),
);

/** A pod asks for a secondary network's pool by the name of that network. */
function mayBeAsking({ chosenBy }: Pool, cluster: Snapshot): readonly Pod[] {
  if (!chosenBy) return podsWithoutSandbox(cluster);
  const entries = unique(chosenBy.flatMap(({ name }) => podsByRequestedName(cluster).get(name) ?? []));
  return entries.sort(([a], [b]) => a - b).map(([, pod]) => pod);
}

/** Where a pool is cut into ranges for nodes, a pod that finds no address is a matter of its node's range. */
export function servesPodsDirectly({ use, unit }: Pool): boolean {
  return unit === "IPs" && (use === "pods" || use === "a secondary network");
}
