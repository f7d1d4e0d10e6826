import type { Listing } from "../../model/source.ts";
import { StatedRanges, statedRangesObject } from "../../resources/core/stated-range.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { Problem } from "../../util/problem.ts";
import { gapFor } from "./read.ts";
import type { API } from "./transport/api.ts";
import { hasStatus } from "./transport/failures.ts";

const RANGE_LABEL = /^kube_apiserver_clusterip_allocator_available_ips\{cidr="([\da-f.:/]+)"\}/gm;

/** The Service ranges that this apiserver has allocated from since its start. Nothing else of its metrics is kept. */
export async function readRangesInMetrics(api: API, decode: Decoder): Promise<Listing> {
  const nothing: Listing = { resource: StatedRanges, objects: [], covers: [] };
  try {
    const metrics = (await api.bytes("/metrics", { accept: "text/plain" })).toString();
    const cidrs = [...metrics.matchAll(RANGE_LABEL)].flatMap(([, cidr]) => cidr ?? []);
    if (cidrs.length === 0) return nothing;
    return { ...nothing, objects: [decode(StatedRanges, statedRangesObject("apiserver metrics", cidrs))] };
  } catch (error) {
    if (error instanceof Problem) throw error;
    // Many gateways keep the metrics to themselves, and no rule depends on them.
    return hasStatus(error, 404) ? nothing : { ...nothing, gap: gapFor(error, "get /metrics") };
  }
}
