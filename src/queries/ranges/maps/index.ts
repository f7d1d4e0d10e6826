import { bitLength } from "../../../address/ip.ts";
import { SpanIndex } from "../../../address/span-index.ts";
import { compareSpans, enclosingCIDR, isWithin, sizeOf } from "../../../address/span.ts";
import { leaksOf } from "../../../facts/pools/leaks.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { groupBy, indexBy } from "../../../util/collections.ts";
import { isIgnored } from "../ignored.ts";
import { type MeasuredRange, measuredRanges } from "../measured.ts";
import type { Plan } from "../types.ts";
import { cellsOf, cellsWithoutRange } from "./cells.ts";
import { takenAddresses } from "./taken.ts";
import type { DrawnPlan, RangeMap } from "./types.ts";

/** A range that nodes take no blocks of is cut into at most 2^8 slices. */
const SLICE_BITS = 8;
/** In a map with more cells, or among more maps, free cells in a row are drawn as one. */
const MAX_CELLS_WITHOUT_GAPS = 1024n;
const MAX_MAPS_WITHOUT_GAPS = 20;
/** Calico scatters its blocks, so a gap beside each would double the size of a map that is large already. */
const MAX_CELLS_WITH_FREE = 2048;

/** The order of the maps, and for each type of a node's range the types that it can be cut from, the likeliest first. */
const TYPE_ORDER = ["cluster", "pool", "service", "load-balancer", "secondary", "internal"];
const PARENT_TYPES: Partial<Record<string, readonly string[]>> = {
  pod: ["cluster", "pool"],
  block: ["pool", "cluster"],
};

export function withMaps(plan: Plan, cluster: Snapshot): DrawnPlan {
  const meaningful = measuredRanges(cluster).filter(({ range }) => !isIgnored(range, plan));
  const wide = meaningful
    .filter(({ range }) => range.node === undefined)
    .sort(
      (a, b) => TYPE_ORDER.indexOf(a.range.type) - TYPE_ORDER.indexOf(b.range.type) || compareSpans(a.span, b.span),
    );
  const wideIndex = new SpanIndex(wide.map(({ span, range }, place) => ({ span, type: range.type, place })));
  const parentOf = ({ span, range }: MeasuredRange): number => {
    const around = wideIndex
      .overlapping(span)
      .filter((each) => isWithin(span, each.span))
      .sort((a, b) => a.place - b.place);
    const indexOfType = (type: string): number => around.find((each) => each.type === type)?.place ?? -1;
    return PARENT_TYPES[range.type]?.map(indexOfType).find((index) => index >= 0) ?? -1;
  };
  const ofNodes = meaningful.filter(({ range }) => range.node !== undefined);
  const blocksByParent = indexBy(ofNodes, (block) => [String(parentOf(block))]);
  const strays = groupBy(blocksByParent.get("-1") ?? [], ({ span }) => span.family);
  const hasManyMaps = wide.length > MAX_MAPS_WITHOUT_GAPS;
  return {
    ...plan,
    maps: [
      ...strays.map((blocks) => ({
        family: blocks[0].span.family,
        cellSize: `/${commonestLength(blocks) ?? 0}`,
        cells: cellsWithoutRange(blocks),
      })),
      ...wide.map((each, index) => mapOf(each, blocksByParent.get(String(index)) ?? [], hasManyMaps, cluster)),
    ],
  };
}

function mapOf(
  whole: MeasuredRange,
  blocks: readonly MeasuredRange[],
  hasManyMaps: boolean,
  cluster: Snapshot,
): RangeMap {
  const { span, range, pool } = whole;
  const { family } = span;
  const bits = bitLength(family);
  const sliceLength = bits - Math.max(0, (sizeOf(span) - 1n).toString(2).length - SLICE_BITS);
  const blockLength = commonestLength(blocks);
  const length = blockLength ?? sliceLength;
  const cellSize = length === bits ? "IP" : `/${length}`;
  // The nodes' blocks are counted already. Only an IPAM can add to that, with its leaks.
  const taken = blockLength !== undefined && !pool?.allocations ? [] : takenAddresses(whole, cluster);
  if (!taken && blockLength === undefined) return { range, family, cellSize, cells: [] };
  const cellCount = sizeOf(span) >> BigInt(bits - length);
  const grid = {
    span,
    length,
    taken: taken ?? [],
    overlaps: range.overlaps,
    goneNodes: new Set(pool ? leaksOf(pool, cluster).blockOwners : []),
    hasGaps: hasManyMaps || cellCount > MAX_CELLS_WITHOUT_GAPS,
  };
  const cells = cellsOf(grid, blocks);
  if (cells.length <= MAX_CELLS_WITH_FREE) return { range, family, cellSize, cellCount, cells };
  const inUse = cells.filter(({ type, overlaps }) => type === "node" || type === "slice" || overlaps.length > 0);
  return { range, family, cellSize, cellCount, cells: inUse, omitsFreeCells: inUse.length < cells.length };
}

function commonestLength(blocks: readonly MeasuredRange[]): number | undefined {
  const lengths = blocks.map(({ span }) => enclosingCIDR(span).length);
  return groupBy(lengths, String).sort((a, b) => b.length - a.length)[0]?.[0];
}
