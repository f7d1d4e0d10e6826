import type { Family } from "../../address/ip.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { objectKey } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { networkPlans } from "../networks/index.ts";
import type { Pool } from "../networks/types.ts";
import { likelyClusterCIDRs } from "../ranges/hints.ts";
import { clusterCIDRPools, servicePools } from "./kubernetes.ts";
import { strayRanges } from "./reserved.ts";

/** The pools of the CNIs and load balancers. */
export const networkPools = oncePerSnapshot((cluster): Pool[] => networkPlans(cluster).flatMap(({ pools }) => pools));

/** Every range that something hands out addresses from, Kubernetes' own first. */
export const allPools = oncePerSnapshot((cluster): Pool[] => [
  ...servicePools(cluster),
  ...clusterCIDRPools(cluster),
  ...networkPools(cluster),
]);

/** The same without mere parts and a CNI's copy of the cluster CIDR, so that each address is counted once. */
export const distinctPools = oncePerSnapshot((cluster): Pool[] => {
  const pools = allPools(cluster);
  const hasClusterCIDR = likelyClusterCIDRs(cluster) !== undefined;
  return pools.filter(({ mustHoldPodCIDRs, isOnlyPart }) => !isOnlyPart && !(mustHoldPodCIDRs && hasClusterCIDR));
});

const distinctPoolSet = oncePerSnapshot((cluster) => new Set(distinctPools(cluster)));

export function isDistinct(pool: Pool, cluster: Snapshot): boolean {
  return distinctPoolSet(cluster).has(pool);
}

const poolsByObject = oncePerSnapshot((cluster) => {
  const pools = [...allPools(cluster), ...strayRanges(distinctPools(cluster), cluster)];
  return indexBy(pools, ({ object }) => [objectKey(object)]);
});

/** The objects that define pools, each once. */
export const poolObjects = oncePerSnapshot((cluster): SlimObject[] =>
  [...poolsByObject(cluster).values()].flatMap(([pool]) => pool?.object ?? []),
);

export function poolsDefinedBy(object: ObjectRef, cluster: Snapshot): readonly Pool[] {
  return poolsByObject(cluster).get(objectKey(object)) ?? [];
}

export function familyOf({ parts }: Pool): Family | undefined {
  return parts[0]?.span.family;
}
