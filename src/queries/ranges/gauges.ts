import type { RangeGauge } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { uniqueBy } from "../../util/collections.ts";
import { knownRanges } from "../known-ranges.ts";
import { compareFullness, usageOf } from "./usage.ts";

/** A large cluster has thousands, and each would be a time series. */
const MAX_RANGES_OF_NODES = 20;

/** How full each range is. A closed range is left out, because it is meant to have no room. */
export function rangeGauges(cluster: Snapshot): RangeGauge[] {
  const fullestFirst = knownRanges(cluster)
    .map((placed) => ({ ...placed.range, ...usageOf(placed, cluster) }))
    .filter(({ closed }) => closed === undefined)
    .sort((a, b) => compareFullness(b, a));
  const ofCluster = fullestFirst.filter(({ node }) => node === undefined);
  const ofNodes = fullestFirst.filter(({ node }) => node !== undefined).slice(0, MAX_RANGES_OF_NODES);
  const gauges = [...ofCluster, ...ofNodes].map(({ cidr, addresses = cidr, type, unit, total, used }) => ({
    cidr: addresses,
    type,
    unit,
    size: Number(total),
    used: used === undefined ? undefined : Number(used),
  }));
  return uniqueBy(gauges, ({ cidr, type, unit }) => `${cidr} ${type} ${unit}`);
}
