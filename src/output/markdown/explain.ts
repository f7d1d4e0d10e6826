import type { Explanation } from "../../queries/explain/types.ts";
import type { BackendsView } from "../view/explanation/backends.ts";
import { explanationView, UNRELATED_HEADING } from "../view/explanation/index.ts";
import type { RulesView } from "../view/explanation/rules.ts";
import type { WhatIfView } from "../view/explanation/what-if.ts";
import { PLUGIN_FACT, reportFacts } from "../view/heading.ts";
import { caveatsOf } from "../view/report-view.ts";
import { objectName } from "../view/wording.ts";
import { type Block, bullets, heading, markdown, paragraph, section, table } from "./nodes.ts";
import { factList, findingBlocks, notCheckedBlocks, verdictBlocks } from "./parts.ts";

export function explanationMarkdown(explanation: Explanation): string {
  const { object, verdict, report } = explanation;
  const { backends, steps, rules, findings, unrelated, whatIf, notExamined } = explanationView(explanation, "abridged");
  const stepRows = steps.map(({ title, computed, reported = "", reason = "" }) => [title, computed, reported, reason]);
  return markdown([
    heading(2, `Explanation of ${objectName(object)}`),
    ...factList([...reportFacts(report, objectName(object)), PLUGIN_FACT]),
    ...(verdict ? verdictBlocks(verdict) : []),
    ...(backends ? backendsBlocks(backends) : []),
    ...section(3, "Steps", table(["Step", "Value", "Reported", "Why"], stepRows)),
    ...(rules ? rulesBlocks(rules) : []),
    paragraph(findings.summary),
    ...findingBlocks(findings),
    ...(unrelated.length > 0 ? [paragraph(UNRELATED_HEADING), ...bullets(unrelated)] : []),
    ...(whatIf ? whatIfBlocks(whatIf) : []),
    ...notCheckedBlocks([caveatsOf(findings), notExamined ?? []].flat()),
  ]);
}

function backendsBlocks({ summary, deadNodes, entries, leftOut }: BackendsView): Block[] {
  return [
    ...[summary, deadNodes ?? []].flat().map(paragraph),
    ...bullets(entries.map(({ description, troubles }) => [paragraph(description), ...bullets(troubles)])),
    ...leftOut.map(paragraph),
  ];
}

function rulesBlocks({ heading: title, entries, leftOut }: RulesView): Block[] {
  if (entries.length === 0) return [paragraph(title)];
  const rows = entries.flatMap(({ title: match, targets }) =>
    targets.map(({ mark, text, reason = "" }) => [match, mark, text, reason]),
  );
  return section(3, "Rules", [...table(["Match", "State", "Backend", "Why"], rows), ...leftOut.map(paragraph)]);
}

function whatIfBlocks({ heading: title, outcome, reason, effects, podRows, leftOut, notes }: WhatIfView): Block[] {
  return section(3, title, [
    ...factList([{ label: "Outcome", value: `${outcome}. ${reason}` }, ...effects]),
    ...table(["Pods", "Field", "Value"], podRows),
    ...[...leftOut, ...notes].map(paragraph),
  ]);
}
