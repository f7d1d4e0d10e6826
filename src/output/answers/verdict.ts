import picocolors from "picocolors";
import type { ServiceVerdict } from "../../model/verdict.ts";
import { printable } from "../terminal/escape.ts";
import { commandLines } from "../terminal/shell.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";
import {
  type LinkView,
  pathView,
  type ProblemView,
  REFERRERS_HEADING,
  referrersView,
  verdictSentence,
} from "../view/verdict.ts";

const COLORS = {
  serves: "green",
  partly: "yellow",
  fails: "red",
  doubtful: "yellow",
  idle: "cyan",
  unknown: "cyan",
} as const;

const TITLE_WIDTH = 16;
const MARK_WIDTH = "BROKEN  ".length;
const VALUE_INDENT = " ".repeat(MARK_WIDTH + TITLE_WIDTH);
const PROBLEM_INDENT = " ".repeat(MARK_WIDTH + 2);

export function verdictLines(verdict: ServiceVerdict, terminal: Terminal): string[] {
  const colors = picocolors.createColors(terminal.hasColor);
  return paragraph(verdictSentence(verdict), terminal).map((line) => colors.bold(colors[COLORS[verdict.state]](line)));
}

export function pathLines(verdict: ServiceVerdict, isWide: boolean, terminal: Terminal): string[] {
  return linkLines(pathView(verdict, isWide), terminal);
}

export function referrerLines(verdict: ServiceVerdict, isWide: boolean, terminal: Terminal): string[] {
  const lines = referrersView(verdict, isWide).flatMap((line) => paragraph(line, terminal, "  ", 4));
  return lines.length > 0 ? [REFERRERS_HEADING, ...lines] : [];
}

export function linkLines(links: readonly LinkView[], terminal: Terminal): string[] {
  const colors = picocolors.createColors(terminal.hasColor);
  return links.flatMap(({ mark, title, values, problems, leftOut }) => {
    const heading = mark.padEnd(MARK_WIDTH) + title.padEnd(TITLE_WIDTH);
    const rows = values.flatMap((value, index) => paragraph(value, terminal, index === 0 ? heading : VALUE_INDENT));
    return [
      ...rows.map((row) => row.replace(/^broken/i, colors.red)),
      ...problems.flatMap((problem) => problemLines(problem, terminal)),
      ...leftOut.map((line) => PROBLEM_INDENT + line),
    ];
  });
}

function problemLines({ sentences, manifest, commands }: ProblemView, terminal: Terminal): string[] {
  // YAML is never wrapped, and can be applied with its indent.
  const manifestLines = manifest?.trimEnd().split("\n") ?? [];
  return [
    ...sentences.flatMap((text) => paragraph(text, terminal, PROBLEM_INDENT)),
    ...manifestLines.map((line) => `${PROBLEM_INDENT}  ${printable(line)}`),
    ...commands.flatMap((words) => commandLines(words, terminal, `${PROBLEM_INDENT}  `)),
  ];
}

/** What `services NAME` starts with. Several Services get only their sentences, so that those stay together. */
export function verdictBlocks(verdicts: readonly ServiceVerdict[], isWide: boolean, terminal: Terminal): string[][] {
  const showsPaths = isWide || verdicts.length === 1;
  return verdicts.flatMap((verdict) => [
    verdictLines(verdict, terminal),
    showsPaths ? pathLines(verdict, isWide, terminal) : [],
    showsPaths ? referrerLines(verdict, isWide, terminal) : [],
  ]);
}
