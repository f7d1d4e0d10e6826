import { asciiCell } from "./escape.ts";
import { type Cells, grid, gridWidth } from "./grid.ts";
import type { Terminal } from "./text.ts";

export interface ColumnOptions {
  readonly header?: readonly string[];
  readonly indent?: string;
}

/** Escapes cells and aligns them in columns. If those do not fit, the header is left out and each row is wrapped. */
export function columnLines(rows: Cells, terminal: Terminal, { header, indent = "" }: ColumnOptions): string[] {
  if (rows.length === 0) return [];
  const body = rows.map((row) => row.map(asciiCell));
  const cells = header ? [header.map(asciiCell), ...body] : body;
  const width = (terminal.columns ?? Infinity) - indent.length;
  const lines = gridWidth(cells) <= width ? grid(cells) : body.flatMap((row) => wrappedRow(row, width));
  return lines.map((line) => indent + line);
}

/** Breaks a row between its cells, and never inside one. */
function wrappedRow(row: readonly string[], width: number): string[] {
  const [first = "", ...others] = row.filter((cell) => cell.trim() !== "");
  const lines: string[] = [];
  let line = first;
  for (const cell of others) {
    if (`${line}  ${cell}`.length <= width) line += `  ${cell}`;
    else {
      lines.push(line);
      line = `    ${cell}`;
    }
  }
  return [...lines, line];
}
