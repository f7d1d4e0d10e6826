import picocolors from "picocolors";
import type { AcrossContexts, ContextFailure, ContextResult } from "../../model/contexts.ts";
import { uniqueBy } from "../../util/collections.ts";
import { sentence } from "../view/wording.ts";
import { columnLines } from "./columns.ts";
import { printable } from "./escape.ts";
import { gridWidth } from "./grid.ts";
import { paragraph, type Terminal } from "./text.ts";

// The parts that every command prints for a run on several contexts.

/** The table at the top, with one line for each context. Where room is short, only the first of the cells is kept. */
export function contextLines<T>(
  { contexts, results }: AcrossContexts<T>,
  titles: readonly string[],
  cellsOf: (value: T) => string[],
  terminal: Terminal,
): string[] {
  const hasAliases = results.some(({ sameClusterAs }) => sameClusterAs !== undefined);
  const tableWith = (cellCount: number): string[][] => {
    const header = ["CONTEXT", ...titles.slice(0, cellCount), ...(hasAliases ? ["CLUSTER"] : [])];
    const rows = contexts.map((context) => {
      const result = results.find((each) => each.context === context);
      const alias = result?.sameClusterAs && `same as ${result.sameClusterAs}`;
      const cells = result
        ? [context, ...cellsOf(result.value).slice(0, cellCount), alias]
        : [context, "NOT INSPECTED"];
      return header.map((_, column) => cells[column] ?? "");
    });
    return [header, ...rows];
  };
  const full = tableWith(titles.length);
  const [header, ...rows] = gridWidth(full) <= (terminal.columns ?? Infinity) ? full : tableWith(1);
  return columnLines(rows, terminal, { header });
}

/** Lines that belong to some contexts, under a heading that names them. */
export function contextBlock(names: string, lines: readonly string[], terminal: Terminal): string[] {
  const { bold } = picocolors.createColors(terminal.hasColor);
  return lines.length === 0 ? [] : [bold(`== ${printable(names)} ==`), ...lines];
}

export function failureBlocks(failures: readonly ContextFailure[], terminal: Terminal): string[][] {
  return failures.map(({ context, reason, nextStep }) => {
    const sentences = [sentence(`not inspected: ${reason}`), ...nextStep.trim().split("\n")];
    const lines = sentences.flatMap((each) => paragraph(each, terminal));
    return contextBlock(context, lines, terminal);
  });
}

/** Leaves out each result that says the same as an earlier one of its cluster. Another user or namespace may not. */
export function withoutRepeatedClusters<T>(
  results: readonly ContextResult<T>[],
  contentOf: (value: T) => unknown,
): ContextResult<T>[] {
  return uniqueBy(results, ({ context, value, sameClusterAs = context }) =>
    JSON.stringify([sameClusterAs, contentOf(value)]),
  );
}
