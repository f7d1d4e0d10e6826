import Table from "cli-table3";

const GAP = 2;
/** The time that cli-table3 takes grows with the square of the number of rows, so a long table is drawn in batches. */
const ROWS_PER_BATCH = 50;
const BORDERS = ["top", "top-mid", "top-left", "top-right", "bottom", "bottom-mid", "bottom-left", "bottom-right"]
  .concat(["left", "left-mid", "mid", "mid-mid", "right", "right-mid"])
  .map((part) => [part, ""] as const);

/** Rows of cells. A cell may have several lines, and has to be ASCII so that its length is its width. */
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
