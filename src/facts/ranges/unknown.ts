import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, withNextStep } from "../../model/source.ts";
import { networkPools } from "../pools/index.ts";
import { clusterCIDRs } from "./cluster-cidrs.ts";
import { likelyClusterCIDRs, likelyServiceRanges } from "./hints.ts";
import { serviceRanges } from "./service-ranges.ts";

/** A gap for each of Kubernetes' own ranges that the cluster does not show. */
export function rangeGaps(cluster: Snapshot): Gap[] {
  const gaps: Gap[] = [];
  if (!serviceRanges(cluster)) {
    const state = likelyServiceRanges(cluster) ? "only a hint, and there may be more" : "unknown";
    gaps.push({ code: "unknown-fact", reason: `the Service range is ${state}`, nextStep: "Pass --service-cidr" });
  }
  if (!likelyClusterCIDRs(cluster) && !hasPodPool(cluster)) {
    gaps.push({ code: "unknown-fact", reason: "the cluster CIDR is unknown", nextStep: "Pass --cluster-cidr" });
  }
  return gaps;
}

/** kube-proxy's setting is enough to draw the plan, but pods can be given addresses outside it. */
export function hintedClusterCIDRGap(cluster: Snapshot): Gap[] {
  if (clusterCIDRs(cluster) || !likelyClusterCIDRs(cluster) || hasPodPool(cluster)) return [];
  const reason = "the cluster CIDR is only a hint, and there may be more";
  return [{ code: "unknown-fact", reason, nextStep: "Pass --cluster-cidr" }];
}

function hasPodPool(cluster: Snapshot): boolean {
  return networkPools(cluster).some(({ use, isInUse }) => use === "pods" && isInUse);
}

/** The gaps of `rangeGaps`, as clauses with their next steps. */
export function unknownRanges(cluster: Snapshot): string[] {
  return rangeGaps(cluster).map(withNextStep);
}
