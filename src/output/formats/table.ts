import picocolors from "picocolors";
import type { Report } from "../../model/report.ts";
import { verdictBlocks } from "../answers/verdict.ts";
import { rowLines } from "../terminal/rows.ts";
import { commandLines } from "../terminal/shell.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import type { RuleView } from "../view/causes.ts";
import { caveatsOf, reportView, type ReportView } from "../view/report-view.ts";

const INDENT = "  ";

/** The default output, which is short enough to read during an incident. */
export function formatTable(report: Report, terminal: Terminal): string {
  return sections([
    ...verdictBlocks(report.verdicts ?? [], false, terminal),
    ...reportBlocks(reportView(report, "brief"), terminal),
  ]);
}

/** Lists every finding, and also the objects without findings. */
export function formatWide(report: Report, terminal: Terminal): string {
  return sections([
    ...verdictBlocks(report.verdicts ?? [], true, terminal),
    ...reportBlocks(reportView(report, "everything"), terminal),
  ]);
}

/** Lays out a report as blocks of lines, so that `explain` can put blocks of its own around them. */
export function reportBlocks(view: ReportView, terminal: Terminal): string[][] {
  const closing = [view.summary, ...caveatsOf(view)];
  return [
    [...rowLines(view, terminal), ...optional(view.leftOut)],
    view.legend.flatMap((sentence) => paragraph(sentence, terminal)),
    ...view.causes.flatMap((causes) => causeBlocks(causes, terminal)),
    foldedBlock(view, terminal),
    sentenceList(closing, terminal),
  ];
}

function foldedBlock({ folded }: ReportView, terminal: Terminal): string[] {
  if (folded.length === 0) return [];
  const lines = folded.flatMap((line) => paragraph(line, terminal, INDENT, 2 * INDENT.length));
  return [...paragraph("Infos (-o wide explains each):", terminal), ...lines];
}

export function causeBlocks({ rule, explained, leftOut }: RuleView, terminal: Terminal): string[][] {
  const { bold } = picocolors.createColors(terminal.hasColor);
  const blocks = explained.map(({ message, evidence, fix, commands }) => [
    bold(rule),
    ...[message, evidence, fix].flatMap((text) => paragraph(text, terminal, INDENT)),
    ...commands.flatMap((words) => commandLines(words, terminal, INDENT + INDENT)),
  ]);
  return [...blocks, sentenceList(optional(leftOut), terminal)];
}

function optional(sentence: string | undefined): string[] {
  return sentence === undefined ? [] : [sentence];
}
