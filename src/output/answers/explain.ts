import picocolors from "picocolors";
import type { Explanation } from "../../queries/explain/types.ts";
import { reportBlocks } from "../formats/table.ts";
import { columnLines } from "../terminal/columns.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import type { BackendsView } from "../view/explanation/backends.ts";
import { explanationView, type StepView, UNRELATED_HEADING } from "../view/explanation/index.ts";
import type { RulesView, TargetView } from "../view/explanation/rules.ts";
import type { WhatIfView } from "../view/explanation/what-if.ts";
import { objectName } from "../view/wording.ts";
import { pathLines, referrerLines, verdictLines } from "./verdict.ts";

const TITLE_WIDTH = 20;
const MARK_WIDTH = "BROKEN  ".length;
const REASON_INDENT = " ".repeat(TITLE_WIDTH + 2);

export function formatExplanation(explanation: Explanation, isWide: boolean, terminal: Terminal): string {
  const { object, verdict } = explanation;
  const view = explanationView(explanation, isWide ? "new-findings" : "brief");
  const { bold } = picocolors.createColors(terminal.hasColor);
  return sections([
    verdict ? verdictLines(verdict, terminal) : paragraph(objectName(object), terminal).map(bold),
    verdict ? pathLines(verdict, isWide, terminal) : [],
    verdict ? referrerLines(verdict, isWide, terminal) : [],
    view.backends ? backendsLines(view.backends, terminal) : [],
    view.steps.flatMap((step) => stepLines(step, terminal)),
    view.rules ? rulesLines(view.rules, terminal) : [],
    ...reportBlocks(view.findings, terminal),
    unrelatedLines(view.unrelated, terminal),
    view.whatIf ? whatIfLines(view.whatIf, terminal) : [],
    paragraph(view.notExamined ?? "", terminal),
  ]);
}

/** Puts a title in the left column, and wraps the text beside it. */
function titled(title: string, text: string, terminal: Terminal, label: string = ""): string[] {
  return paragraph(text, terminal, title.padEnd(TITLE_WIDTH) + label);
}

function backendsLines({ summary, deadNodes = "", entries, leftOut }: BackendsView, terminal: Terminal): string[] {
  return [
    summary,
    ...paragraph(deadNodes, terminal),
    ...entries.flatMap(({ description, troubles }) => [
      ...paragraph(description, terminal, "  ", 6),
      ...troubles.flatMap((trouble) => paragraph(trouble, terminal, "    ! ")),
    ]),
    ...leftOut,
  ];
}

function rulesLines({ heading, entries, leftOut }: RulesView, terminal: Terminal): string[] {
  const { red } = picocolors.createColors(terminal.hasColor);
  const targetLines = ({ mark, text, reason = "" }: TargetView): string[] => [
    ...paragraph(text, terminal, `    ${mark.padEnd(MARK_WIDTH)}`).map((line) => line.replace(/^ {4}BROKEN/, red)),
    ...paragraph(reason, terminal, " ".repeat(MARK_WIDTH + 6)),
  ];
  return [
    heading,
    ...entries.flatMap(({ title, targets }) => [...paragraph(title, terminal, "  "), ...targets.flatMap(targetLines)]),
    ...leftOut,
  ];
}

function stepLines(view: StepView, terminal: Terminal): string[] {
  const { title, computed, computedLines = [computed], reported, reason = "" } = view;
  const colors = picocolors.createColors(terminal.hasColor);
  const lines = reported
    ? [...titled(title, computed, terminal, "computed  "), ...titled("", reported, terminal, "reported  ")]
    : computedLines.flatMap((line, index) => titled(index === 0 ? title : "", line, terminal));
  return [
    ...lines.map((line) => line.replace(/\(DIFFERS\)$/, colors.red)),
    ...paragraph(reason, terminal, REASON_INDENT).map(colors.dim),
  ];
}

function unrelatedLines(unrelated: readonly string[], terminal: Terminal): string[] {
  if (unrelated.length === 0) return [];
  return [
    ...paragraph(UNRELATED_HEADING, terminal),
    ...unrelated.flatMap((line) => paragraph(line, terminal, "  ", 4)),
  ];
}

function whatIfLines(view: WhatIfView, terminal: Terminal): string[] {
  return [
    ...paragraph(view.heading, terminal),
    ...titled("Outcome", view.outcome, terminal),
    ...paragraph(view.reason, terminal, REASON_INDENT),
    ...view.effects.flatMap(({ label, value }) => titled(label, value, terminal)),
    ...columnLines(view.podRows, terminal, { indent: "  " }),
    ...view.leftOut,
    ...sentenceList(view.notes, terminal),
  ];
}
