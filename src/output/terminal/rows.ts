import picocolors from "picocolors";
import { type Row, type RowStatus, shownValues, type TableView } from "../view/rows.ts";
import { asciiCell } from "./escape.ts";
import { grid, gridWidth } from "./grid.ts";
import { paragraph, type Terminal } from "./text.ts";

const RULE_COLUMN = 2;
const STACKED_INDENT = " ".repeat("warning  ".length);
const COLORS = { error: "red", warning: "yellow", info: "cyan", accepted: "dim", ok: "green", partial: "dim" } as const;
const LEADING_STATUS = new RegExp(`^(${Object.keys(COLORS).join("|")})\\b`);

/** Lays out the rows of a report, and colours their status. */
export function rowLines(table: TableView, terminal: Terminal): string[] {
  if (table.rows.length === 0) return [];
  const colored = (status: string): string => coloredStatus(status as RowStatus, terminal);
  return fittingLayout(table, terminal).map((line) => line.replace(LEADING_STATUS, colored));
}

export function coloredStatus(status: RowStatus, { hasColor }: Terminal): string {
  return picocolors.createColors(hasColor)[COLORS[status]](status);
}

/**
 * Chooses the most compact layout that fits the terminal without cutting an address. It tries one line for each row,
 * then one line for each value, and otherwise gives up the columns.
 */
function fittingLayout(table: TableView, terminal: Terminal): string[] {
  for (const separator of [", ", "\n"]) {
    const cells = cellsOf(table, separator);
    if (gridWidth(cells) <= (terminal.columns ?? Infinity)) return grid(cells);
  }
  return table.rows.flatMap((row) => stackedLines(row, terminal));
}

function cellsOf({ objectHeading, rows }: TableView, separator: string): string[][] {
  const cells = [
    ["SEVERITY", objectHeading.toUpperCase(), "RULE", "REPORTED", "COMPUTED"],
    ...rows.map((row) => [
      row.status,
      asciiCell(row.object),
      row.rule ?? "-",
      valuesCell(row.reported, separator),
      valuesCell(row.computed, separator),
    ]),
  ];
  const hasRules = rows.some(({ rule }) => rule !== undefined);
  return hasRules ? cells : cells.map((row) => row.toSpliced(RULE_COLUMN, 1));
}

/** Puts the reported and computed values below the object's name. */
function stackedLines(row: Row, terminal: Terminal): string[] {
  const statusAndObject = row.status.padEnd(STACKED_INDENT.length) + asciiCell(row.object);
  const heading = `${statusAndObject}  ${row.rule ?? ""}`.trimEnd();
  const fits = heading.length <= (terminal.columns ?? Infinity);
  return [
    ...(fits || row.rule === undefined ? [heading] : [statusAndObject, STACKED_INDENT + row.rule]),
    ...valueLines(row, STACKED_INDENT, terminal),
  ];
}

export function valueLines(row: Pick<Row, "reported" | "computed">, indent: string, terminal: Terminal): string[] {
  const linesOf = (label: "reported" | "computed"): string[] =>
    paragraph(valuesCell(row[label], ", "), terminal, `${indent}${label}  `);
  return [...linesOf("reported"), ...(row.computed.length > 0 ? linesOf("computed") : [])];
}

function valuesCell(values: readonly string[], separator: string): string {
  return shownValues(values).map(asciiCell).join(separator) || "-";
}
