import { oncePerSnapshot } from "../../facts/fact.ts";
import { knownRanges, type PlacedRange } from "../known-ranges.ts";
import { overlapFinder } from "./overlaps.ts";
import type { RangeUse } from "./types.ts";
import { compareFullness, usageOf } from "./usage.ts";

export interface MeasuredRange extends PlacedRange {
  readonly range: RangeUse;
}

/** Every range with how full it is and what it overlaps, the fullest first. */
export const measuredRanges = oncePerSnapshot((cluster): MeasuredRange[] => {
  const placed = knownRanges(cluster);
  const overlapsWith = overlapFinder(placed, cluster);
  return placed
    .map((each) => ({ each, usage: usageOf(each, cluster) }))
    .sort((a, b) => compareFullness(b.usage, a.usage))
    .map(({ usage: { used, total, unit, closed, leaked }, each }) => ({
      ...each,
      range: {
        ...each.range,
        used: used?.toString(),
        total: total.toString(),
        unit,
        closed,
        leaked,
        overlaps: overlapsWith(each),
      },
    }));
});
