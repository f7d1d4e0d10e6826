import { sortedWithin } from "../../../address/address-index.ts";
import { cidrAround, overlaps } from "../../../address/cidr.ts";
import { bitLength, fromNumber } from "../../../address/ip.ts";
import { between, compareSpans, isWithin, parseSpan, sizeOf, type Span, without } from "../../../address/span.ts";
import { uniqueBy } from "../../../util/collections.ts";
import type { MeasuredRange } from "../measured.ts";
import type { RangeUse } from "../types.ts";
import type { Taken } from "./taken.ts";
import type { Cell } from "./types.ts";

/** What is needed to cut one range into cells. */
export interface Grid {
  readonly span: Span;
  /** The prefix length of a cell. */
  readonly length: number;
  readonly taken: readonly Taken[];
  /** What the whole range overlaps. */
  readonly overlaps: RangeUse["overlaps"];
  readonly goneNodes: ReadonlySet<string>;
  /** Whether free cells in a row become one gap. */
  readonly hasGaps: boolean;
}

interface PlacedCell {
  readonly span: Span;
  readonly cell: Cell;
}

/** Covers a range with the nodes' blocks, the slices in which other addresses are in use, and free cells. */
export function cellsOf(grid: Grid, blocks: readonly MeasuredRange[]): Cell[] {
  const ofNodes = blocks.map((block) => nodeCell(block, grid));
  const slices = without(grid.span, spansOf(ofNodes)).flatMap((run) => slicesIn(run, grid));
  const free = without(grid.span, spansOf([...ofNodes, ...slices])).flatMap((run) => freeCells(run, grid));
  const rivals = grid.overlaps.map((range) => ({ range, span: parseSpan(range.addresses ?? range.cidr) }));
  return inOrder([...ofNodes, ...slices, ...free]).map(({ span, cell }) => {
    const ofWholeRange = rivals.filter((rival) => rival.span && overlaps(rival.span, span)).map(({ range }) => range);
    return { ...cell, overlaps: uniqueBy([...cell.overlaps, ...ofWholeRange], (range) => JSON.stringify(range)) };
  });
}

/** Without a range around them, it is unknown what lies between the blocks. */
export function cellsWithoutRange(blocks: readonly MeasuredRange[]): Cell[] {
  return inOrder(blocks.map((block) => nodeCell(block, { taken: [], goneNodes: new Set() }))).map(({ cell }) => cell);
}

function spansOf(cells: readonly PlacedCell[]): Span[] {
  return cells.map(({ span }) => span);
}

function inOrder(cells: readonly PlacedCell[]): PlacedCell[] {
  return cells.toSorted((a, b) => compareSpans(a.span, b.span));
}

function leakCount(taken: readonly Taken[]): number {
  return taken.filter(({ isLeaked }) => isLeaked).length;
}

function nodeCell({ span, range }: MeasuredRange, { taken, goneNodes }: Pick<Grid, "taken" | "goneNodes">): PlacedCell {
  const cell: Cell = {
    type: "node",
    addresses: span.text,
    node: range.node,
    isNodeGone: goneNodes.has(range.node ?? ""),
    used: range.used === undefined ? undefined : BigInt(range.used),
    total: BigInt(range.total),
    leaked: leakCount(sortedWithin(taken, span)),
    overlaps: range.overlaps,
  };
  return { span, cell };
}

/** The cell of the grid that holds an address, cut off where it reaches beyond a run. */
function spanAt(value: bigint, run: Span, { length }: Grid): Span {
  const { family } = run;
  const whole = cidrAround(family, value, length);
  if (length === bitLength(family)) return { ...whole, text: fromNumber(family, value).text };
  if (isWithin(whole, run)) return whole;
  return between(
    family,
    whole.first > run.first ? whole.first : run.first,
    whole.last < run.last ? whole.last : run.last,
  );
}

function slicesIn(run: Span, grid: Grid): PlacedCell[] {
  const slices: PlacedCell[] = [];
  for (const { value, holder } of sortedWithin(grid.taken, run)) {
    if (value <= (slices.at(-1)?.span.last ?? -1n)) continue;
    const span = spanAt(value, run, grid);
    const taken = sortedWithin(grid.taken, span);
    const cell: Cell = {
      ...emptyCell(span),
      type: "slice",
      holder: taken.length === 1 ? holder : undefined,
      used: BigInt(taken.length),
      leaked: leakCount(taken),
    };
    slices.push({ span, cell });
  }
  return slices;
}

function freeCells(run: Span, grid: Grid): PlacedCell[] {
  const hostBits = BigInt(bitLength(run.family) - grid.length);
  const count = (run.last >> hostBits) - (run.first >> hostBits) + 1n;
  if (grid.hasGaps && count > 1n) return [{ span: run, cell: { ...emptyCell(run), type: "gap", total: count } }];
  return Array.from({ length: Number(count) }, (_, index) => {
    const span = spanAt(run.first + (BigInt(index) << hostBits), run, grid);
    return { span, cell: emptyCell(span) };
  });
}

function emptyCell(span: Span): Cell {
  return { type: "free", addresses: span.text, used: 0n, total: sizeOf(span), leaked: 0, overlaps: [] };
}
