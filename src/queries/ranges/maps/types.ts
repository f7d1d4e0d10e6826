import type { Family } from "../../../address/ip.ts";
import type { Plan, RangeUse } from "../types.ts";

/** An address plan, with a map of each range. */
export interface DrawnPlan extends Plan {
  readonly maps: readonly RangeMap[];
}

export interface RangeMap {
  /** Absent for the map of the nodes' ranges that lie in no known range. */
  readonly range?: RangeUse;
  readonly family: Family;
  /** The size of most cells, as a prefix length such as `/24`, or `IP` for single addresses. */
  readonly cellSize: string;
  /** In the order of their addresses. There are none if it is unknown what uses the range. */
  readonly cells: readonly Cell[];
  /** How many cells of that size the range has room for. */
  readonly cellCount?: bigint;
  readonly omitsFreeCells?: boolean;
}

export interface Cell {
  /** A `gap` stands for several free cells in a row. A `slice` has addresses in use, but belongs to no node. */
  readonly type: "node" | "slice" | "free" | "gap";
  readonly addresses: string;
  readonly node?: string;
  /** Set if the node is gone, and so has leaked the block. */
  readonly isNodeGone?: boolean;
  /** Who has the address, if the cell has only one in use. */
  readonly holder?: string;
  /** Absent if it could not be counted. */
  readonly used?: bigint;
  /** How many addresses it has or, for a gap, how many cells. */
  readonly total: bigint;
  readonly leaked: number;
  readonly overlaps: RangeUse["overlaps"];
}
