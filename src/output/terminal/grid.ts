import Table from "cli-table3";

const GAP = 2;
/** cli-table3 takes time in the square of a table's rows. */
const ROWS_PER_BATCH = 50;
const BORDERS = ["top", "top-mid", "top-left", "top-right", "bottom", "bottom-mid", "bottom-left", "bottom-right"]
  .concat(["left", "left-mid", "mid", "mid-mid", "right", "right-mid"])
  .map((part) => [part, ""] as const);

/** Cells are ASCII, and may have several lines. */
export type Cells = readonly (readonly string[])[];

function columnWidths(rows: Cells): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) {
      for (const line of cell.split("\n")) widths[column] = Math.max(widths[column] ?? 1, line.length);
    }
  }
  return widths;
}

export function gridWidth(rows: Cells): number {
  return columnWidths(rows).reduce((sum, width) => sum + GAP + width, -GAP);
}

/** Aligns cells in borderless columns, as kubectl does, and never cuts one. */
export function grid(rows: Cells): string[] {
  const colWidths = columnWidths(rows);
  const lines: string[] = [];
  for (let start = 0; start < rows.length; start += ROWS_PER_BATCH) {
    const table = new Table({
      colWidths: [...colWidths],
      chars: { ...Object.fromEntries(BORDERS), middle: " ".repeat(GAP) },
      style: { head: [], border: [], "padding-left": 0, "padding-right": 0, compact: true },
    });
    table.push(...rows.slice(start, start + ROWS_PER_BATCH).map((row) => [...row]));
    for (const line of table.toString().split("\n")) lines.push(line.trimEnd());
  }
  return lines;
}
