import { KINDS } from "../../model/kinds.ts";
import { qualifiedName } from "../../model/objects.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import type { Range } from "../../queries/answers.ts";
import { grid, gridWidth } from "../terminal/grid.ts";
import { ascii, paragraph, type Terminal } from "../terminal/text.ts";

export function objectName(object: ObjectRef): string {
  return `${KINDS[object.kind].singular.toLowerCase()} ${qualifiedName(object)}`;
}

export function rangeName({ type, node = "" }: Pick<Range, "type" | "node">): string {
  return type === "pod" ? `node ${node}` : type === "service" ? "Services" : "cluster CIDR";
}

/** Columns if they fit. Otherwise each row is wrapped between its cells, and a header is left out. */
export function table(
  header: readonly string[] | undefined,
  rows: readonly (readonly string[])[],
  terminal: Terminal,
  indent: string = "",
): string[] {
  const cells = [...(header ? [header] : []), ...rows].map((row) => row.map(ascii));
  const room = (terminal.columns ?? Infinity) - indent.length;
  if (rows.length === 0) return [];
  if (gridWidth(cells) <= room) return grid(cells).map((line) => indent + line);
  return cells.slice(header ? 1 : 0).flatMap((row) => {
    const lines = [""];
    for (const cell of row.filter((each) => each.trim())) {
      const joined = [lines.at(-1), cell].filter(Boolean).join("  ");
      if (joined.length <= room || joined === cell) lines[lines.length - 1] = joined;
      else lines.push(`    ${cell}`);
    }
    return lines.map((line) => indent + line);
  });
}

/** The first few, and a line on the rest. */
export function firstOf<T>(all: readonly T[], limit: number): [shown: T[], rest: string[]] {
  return [
    all.slice(0, limit),
    all.length > limit ? [`... and ${(all.length - limit).toLocaleString("en")} more; -o wide lists them all.`] : [],
  ];
}

export function sentence(clause: string): string {
  return /^([a-z]+[A-Z]|status\.|kube-|k3s)/.test(clause)
    ? `${clause}.`
    : `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

export function caveatLines(
  lead: string,
  unread: readonly Gap[],
  notes: readonly string[],
  terminal: Terminal,
): string[] {
  return [...unread.map(({ reason }) => `${lead}: ${reason}.`), ...notes.map((note) => `Note: ${note}.`)].flatMap(
    (line) => paragraph(line, terminal, "", 2),
  );
}
