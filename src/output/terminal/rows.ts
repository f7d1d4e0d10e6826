import picocolors from "picocolors";
import { unique } from "../../util/collections.ts";
import { qualifiedName } from "../../model/objects.ts";
import type { Agreement, ObjectRef, Severity } from "../../model/report.ts";
import { objectName } from "../answers/common.ts";
import { grid, gridWidth } from "./grid.ts";
import { ascii, paragraph, type Terminal } from "./text.ts";

export interface Row extends Omit<Agreement, "isPartial"> {
  readonly severity: Severity | "accepted" | "ok" | "partial";
  readonly rule?: string;
}

const MAX_VALUES = 8;
const COLORS = { error: "red", warning: "yellow", info: "cyan", accepted: "dim", ok: "green", partial: "dim" } as const;

/** Computed beside reported, in the most compact layout that fits the terminal with every address whole. */
export function formatRows(rows: readonly Row[], terminal: Terminal): string[] {
  const [onlyKind, ...otherKinds] = unique(rows.map(({ object }) => object.kind));
  if (!onlyKind) return [];
  const showsKind = otherKinds.length > 0;
  const label = (object: ObjectRef): string => ascii(showsKind ? objectName(object) : qualifiedName(object));
  const hasRules = rows.some(({ rule }) => rule !== undefined);
  const table = (separator: string): string[][] =>
    [
      ["SEVERITY", showsKind ? "OBJECT" : onlyKind.toUpperCase(), "RULE", "REPORTED", "COMPUTED"],
      ...rows.map((row) => [
        row.severity,
        label(row.object),
        row.rule ?? "-",
        values(row.reported, separator),
        values(row.computed, separator),
      ]),
    ].map((cells) => (hasRules ? cells : cells.toSpliced(2, 1)));

  const fitting = [", ", "\n"].map(table).find((cells) => gridWidth(cells) <= (terminal.columns ?? Infinity));
  const lines = fitting ? grid(fitting) : rows.flatMap((row) => stacked(row, label(row.object), terminal));
  const colors = picocolors.createColors(terminal.hasColor);
  return lines.map((line) =>
    line.replace(/^(error|warning|info|accepted|ok|partial)\b/, (word) =>
      colors[COLORS[word as Row["severity"]]](word),
    ),
  );
}

function stacked(row: Row, label: string, terminal: Terminal): string[] {
  const indent = " ".repeat("warning  ".length);
  const lead = row.severity.padEnd(indent.length);
  const heading = `${lead}${label}  ${row.rule ?? ""}`.trimEnd();
  const fits = heading.length <= (terminal.columns ?? Infinity);
  return [
    ...(fits || row.rule === undefined ? [heading] : [`${lead}${label}`, `${indent}${row.rule}`]),
    ...paragraph(values(row.reported, ", "), terminal, `${indent}reported  `),
    ...(row.computed.length > 0 ? paragraph(values(row.computed, ", "), terminal, `${indent}computed  `) : []),
  ];
}

function values(all: readonly string[], separator: string): string {
  const shown = all.slice(0, MAX_VALUES).map((value) => ascii(/^\S+$/.test(value) ? value : `"${value}"`));
  if (all.length > MAX_VALUES) shown.push(`+${all.length - MAX_VALUES} more`);
  return shown.join(separator) || "-";
}
