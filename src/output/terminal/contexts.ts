import type { AcrossContexts, ContextFailure } from "../../model/contexts.ts";
import { contextTable, failureSentences } from "../view/contexts.ts";
import { columnLines } from "./columns.ts";
import { gridWidth } from "./grid.ts";
import { paragraph, type Terminal, titledBlock } from "./text.ts";

// The parts that every command prints for a run on several contexts.

/** The table at the top, with one line for each context. Where room is short, only the first of the cells is kept. */
export function contextLines<T>(
  across: AcrossContexts<T>,
  titles: readonly string[],
  cellsOf: (value: T) => string[],
  terminal: Terminal,
): string[] {
  const full = contextTable(across, titles, cellsOf);
  const fits = gridWidth(full) <= (terminal.columns ?? Infinity);
  const [header = [], ...rows] = fits ? full : contextTable(across, titles.slice(0, 1), cellsOf);
  return columnLines(rows, terminal, { header: header.map((title) => title.toUpperCase()) });
}

export function failureBlocks(failures: readonly ContextFailure[], terminal: Terminal): string[][] {
  return failures.map((failure) => {
    const lines = failureSentences(failure).flatMap((each) => paragraph(each, terminal));
    return titledBlock(failure.context, lines, terminal);
  });
}
