// Reasons why one side cannot show a finding, although the finding's rule ran there without a gap on its object.
import { allocationsGapOf } from "../../facts/networks/index.ts";
import { poolsDefinedBy } from "../../facts/pools/index.ts";
import type { Finding } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import type { SlimObject } from "../../resources/resource.ts";
import type { Side } from "./side.ts";

/** While one pod ends and the next has not started, it is too early to call their fault resolved. */
export function replacementGap(counterparts: readonly SlimObject[], other: Side): Gap | undefined {
  if (other.name === "before" || counterparts.length === 0) return undefined;
  const isInTransit = ({ name, namespace, kind }: SlimObject): boolean => {
    const pod = kind === Pod.kind ? other.cluster.get(Pod, name, namespace) : undefined;
    return pod !== undefined && !isFinished(pod) && (pod.isTerminating || podAddresses(pod).length === 0);
  };
  if (!counterparts.every(isInTransit)) return undefined;
  return { code: "unknown-fact", reason: "the pod is terminating, or has no IP yet" };
}

/** A pool is judged by its IPAM's records, of which one side may have only some. */
export function poolGap({ rule, object }: Finding, own: Side, other: Side): Gap | undefined {
  const [pool] = poolsDefinedBy(object, own.cluster);
  if (!pool) return undefined;
  const isInWholePool =
    pool.isOnlyPart && other.cluster.find(object) && poolsDefinedBy(object, other.cluster).length === 0;
  if (isInWholePool) return { code: "not-in-input", reason: "each block was judged only as a part of its pool" };

  const gap = allocationsGapOf(pool.system, other.cluster);
  if (!gap || allocationsGapOf(pool.system, own.cluster)) return undefined;
  const bearsOnRule = other.judgements.get(rule)?.skipped.some(({ reason }) => reason === gap.reason);
  return bearsOnRule ? gap : undefined;
}
