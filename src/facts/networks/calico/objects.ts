import type { Snapshot } from "../../../model/snapshot.ts";
import type { InBothGroups } from "../../../resources/calico/api.ts";
import { CALICO_AFFINITIES, CALICO_BLOCKS } from "../../../resources/calico/blocks.ts";
import { CALICO_IPAM_SETTINGS, CALICO_POOLS, CALICO_RESERVATIONS } from "../../../resources/calico/pools.ts";
import type { Resource, SlimObject } from "../../../resources/resource.ts";
import type { NetworkRead, Topic } from "../types.ts";

const KINDS = [CALICO_POOLS, CALICO_BLOCKS, CALICO_AFFINITIES, CALICO_RESERVATIONS, CALICO_IPAM_SETTINGS];

export const CALICO_READS: NetworkRead[] = [
  ...KINDS.flatMap((kind) => [{ topic: "pod network", resource: kind[0] } as const, readOfV3("pod network", kind)]),
  { topic: "load balancers", resource: CALICO_POOLS[0] },
  readOfV3("load balancers", CALICO_POOLS),
];

/** The second group is read only where the apiserver lacks the first, as Calico itself does. */
function readOfV3(topic: Topic, [store, v3]: InBothGroups<SlimObject>): NetworkRead {
  const isOnlyGroup = (cluster: Snapshot): boolean => cluster.gap(store)?.code === "not-applicable";
  return { topic, resource: v3, comesLater: true, namespaces: (cluster) => (isOnlyGroup(cluster) ? [undefined] : []) };
}

/** The one of the two groups that has the objects of a kind, or should have. */
export function groupInUse<T extends SlimObject>([store, v3]: InBothGroups<T>, cluster: Snapshot): Resource<T> {
  const isOnlyInV3 = !cluster.holdsAny(store) && cluster.holdsAny(v3);
  return isOnlyInV3 || cluster.gap(store)?.code === "not-applicable" ? v3 : store;
}

export function calicoObjects<T extends SlimObject>(kind: InBothGroups<T>, cluster: Snapshot): T[] {
  return cluster.all(groupInUse(kind, cluster));
}
