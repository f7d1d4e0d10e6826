import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, withNextStep } from "../../model/source.ts";
import { networkPools } from "../pools/index.ts";
import { likelyClusterCIDRs, likelyServiceRanges } from "./hints.ts";
import { serviceRanges } from "./service-ranges.ts";

/** A gap for each of Kubernetes' own ranges that the cluster does not show. */
export function rangeGaps(cluster: Snapshot): Gap[] {
  const gaps: Gap[] = [];
  if (!serviceRanges(cluster)) {
    const state = likelyServiceRanges(cluster) ? "only a hint, and there may be more" : "unknown";
    gaps.push({ code: "unknown-fact", reason: `the Service range is ${state}`, nextStep: "Pass --service-cidr" });
  }
  const hasPodPool = networkPools(cluster).some(({ use, isInUse }) => use === "pods" && isInUse);
  if (!likelyClusterCIDRs(cluster) && !hasPodPool) {
    gaps.push({ code: "unknown-fact", reason: "the cluster CIDR is unknown", nextStep: "Pass --cluster-cidr" });
  }
  return gaps;
}

/** The same, as clauses with their next steps. */
export function unknownRanges(cluster: Snapshot): string[] {
  return rangeGaps(cluster).map(withNextStep);
}
