import type { Snapshot } from "../../model/snapshot.ts";
import { networkPools } from "../pools/index.ts";
import { likelyClusterCIDRs, likelyServiceRanges } from "./hints.ts";
import { serviceRanges } from "./service-ranges.ts";

/** A clause for each of Kubernetes' own ranges that the cluster does not show. */
export function unknownRanges(cluster: Snapshot): string[] {
  const hasPodPool = networkPools(cluster).some(({ use, isInUse }) => use === "pods" && isInUse);
  return [
    ...unknownServiceRange(cluster),
    ...(likelyClusterCIDRs(cluster) || hasPodPool ? [] : ["the cluster CIDR is unknown; pass --cluster-cidr"]),
  ];
}

function unknownServiceRange(cluster: Snapshot): string[] {
  if (serviceRanges(cluster)) return [];
  return likelyServiceRanges(cluster)
    ? ["the Service range is only a hint, and there may be more; pass --service-cidr"]
    : ["the Service range is unknown; pass --service-cidr"];
}
