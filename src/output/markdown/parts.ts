// The parts that reports, explanations and diffs share.
import type { ServiceVerdict } from "../../model/verdict.ts";
import type { RuleView } from "../view/causes.ts";
import type { Fact } from "../view/heading.ts";
import { ALL_CHECKED, type ReportView } from "../view/report-view.ts";
import { shownValues, type TableView } from "../view/rows.ts";
import { type LinkView, pathView, REFERRERS_HEADING, referrersView, verdictSentence } from "../view/verdict.ts";
import {
  type Block,
  bullets,
  code,
  codeList,
  commandBlock,
  heading,
  type Inline,
  paragraph,
  prose,
  section,
  strong,
  table,
  yamlBlock,
} from "./nodes.ts";

export function factList(facts: readonly Fact[]): Block[] {
  return bullets(facts.map(({ label, value }) => [paragraph([strong(`${label}:`), ...prose(` ${value}`)])]));
}

export function verdictBlocks(verdict: ServiceVerdict): Block[] {
  const referrers = referrersView(verdict, false);
  return [
    paragraph([strong(verdictSentence(verdict))]),
    ...linkBlocks("Link", pathView(verdict, false)),
    ...(referrers.length > 0 ? [paragraph(REFERRERS_HEADING), ...bullets(referrers)] : []),
  ];
}

/** The links of a verdict or the hops of a trace as a table, and then what is wrong at them. */
export function linkBlocks(noun: string, path: readonly LinkView[]): Block[] {
  const rows = path.map(({ mark, title, values }) => [
    mark === "BROKEN" ? [strong(mark)] : mark.replace("-", "not reached"),
    title,
    values.join("; "),
  ]);
  const advice = path.flatMap(({ problems, leftOut }) => [
    ...problems.flatMap(({ sentences, manifest, commands }) => [
      ...sentences.map(paragraph),
      ...yamlBlock(manifest),
      ...commandBlock(commands),
    ]),
    ...leftOut.map(paragraph),
  ]);
  return [...table(["State", noun, "Values"], rows), ...advice];
}

export function findingTable({ objectHeading, rows }: TableView): Block[] {
  const values = (list: readonly string[]): Inline => (list.length > 0 ? codeList(shownValues(list)) : []);
  return table(
    ["Severity", objectHeading, "Rule", "Reported", "Computed"],
    rows.map(({ status, object, rule = "", reported, computed }) => [
      status,
      [code(object)],
      rule,
      values(reported),
      values(computed),
    ]),
  );
}

export function causeBlocks(causes: readonly RuleView[]): Block[] {
  return causes.flatMap(({ rule, explained, leftOut }) => [
    heading(4, rule),
    ...explained.flatMap(({ message, evidence, fix, commands }) => [
      paragraph(message),
      ...bullets([evidence, fix]),
      ...commandBlock(commands),
    ]),
    ...(leftOut === undefined ? [] : [paragraph(leftOut)]),
  ]);
}

export function findingBlocks(view: ReportView): Block[] {
  const leftOut = view.leftOut === undefined ? [] : [paragraph(view.leftOut)];
  return section(3, "Findings", [...findingTable(view), ...leftOut, ...causeBlocks(view.causes)]);
}

/** This section is always there, so that a reader need not wonder whether it was cut off. */
export function notCheckedBlocks(sentences: readonly string[]): Block[] {
  return section(3, "Not checked", sentences.length > 0 ? bullets(sentences) : [paragraph(ALL_CHECKED)]);
}
