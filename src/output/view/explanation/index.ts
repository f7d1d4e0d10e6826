import { type Finding, findingKey, type Report } from "../../../model/report.ts";
import { neverBearsOnTraffic } from "../../../queries/explain/bearing.ts";
import type { Backend, Explanation, Step } from "../../../queries/explain/types.ts";
import { Node } from "../../../resources/core/node.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { listed } from "../../../util/words.ts";
import { groupByRule } from "../causes.ts";
import { type Detail, reportView, type ReportView } from "../report-view.ts";
import { summarySentence } from "../summary.ts";
import { objectName, sentence, truncated, valueList } from "../wording.ts";
import { backendsView, type BackendsView } from "./backends.ts";
import { rulesView, type RulesView } from "./rules.ts";
import { whatIfView, type WhatIfView } from "./what-if.ts";

const MAX_VALUES = 8;
const MAX_ROWS = 15;
/** A Service's path shows the same as these steps. */
const STEPS_IN_PATH = ["type", "cluster-ips", "ports", "selector"];

export const UNRELATED_HEADING = "No bearing on this Service's traffic (the other commands explain them):";

/** An explanation that is worded for people, apart from its verdict. A format has to escape all of its text. */
export interface ExplanationView {
  readonly backends?: BackendsView;
  readonly steps: readonly StepView[];
  readonly rules?: RulesView;
  /** The findings that could affect the object. */
  readonly findings: ReportView;
  /** One line for each rule of the other findings. They are only named, last, so that none poses as the cause. */
  readonly unrelated: readonly string[];
  readonly whatIf?: WhatIfView;
  readonly notExamined?: string;
}

export interface StepView {
  readonly title: string;
  readonly computed: string;
  /** The same in several lines, where there is room for them. */
  readonly computedLines?: readonly string[];
  readonly reported?: string;
  /** Absent if `computed` says where the values come from. */
  readonly reason?: string;
}

export function explanationView(explanation: Explanation, detail: Detail): ExplanationView {
  const { object, verdict, steps, rules, backends = [], whatIf, notExamined } = explanation;
  const isWide = detail === "new-findings";
  const maxRows = isWide ? Infinity : MAX_ROWS;
  const report = { ...explanation.report, verdicts: verdict ? [verdict] : [] };
  const unrelated = unrelatedFindings(report, backends);
  const related = report.findings.filter((finding) => !unrelated.has(finding));
  const shownSteps = verdict ? steps.filter(({ id }) => !STEPS_IN_PATH.includes(id)) : steps;
  return {
    backends: backends.length > 0 ? backendsView(backends, maxRows) : undefined,
    steps: shownSteps.map((step) => stepView(step, isWide ? Infinity : MAX_VALUES)),
    rules: rules && rulesView(rules, object, maxRows),
    findings: { ...reportView({ ...report, findings: related }, detail), summary: summarySentence(report) },
    unrelated: groupByRule([...unrelated]).map((group) => {
      const names = group.map(({ object }) => objectName(object));
      return `${group[0].severity} ${group[0].rule} on ${isWide ? names.join(", ") : listed(names)}`;
    }),
    whatIf: whatIf && whatIfView(whatIf, maxRows),
    notExamined: notExamined && `Not examined: ${listed(notExamined)}.`,
  };
}

function stepView(step: Step, maxValues: number): StepView {
  const { title, certainty, values, because, reported } = step;
  if (step.hasPhrases && values.length > 1) {
    const { shown, leftOut } = truncated(values, maxValues);
    const computedLines = [...shown, ...leftOut].map((line, index, all) =>
      index === all.length - 1 ? `${line} (${certainty})` : `${line};`,
    );
    return { title, computed: computedLines.join(" "), computedLines, reason: sentence(because) };
  }
  // A reason that only names a field, such as "from spec.type", is short enough to share the line of its values.
  if (/^from \S+$/.test(because))
    return { title, computed: `${valueList(values, maxValues)} (${certainty}, ${because})` };
  return {
    title,
    computed: valuesWithCertainty(step, maxValues),
    reported: reported && `${valueList(reported, maxValues)} (${agreement(step)})`,
    reason: sentence(because),
  };
}

function valuesWithCertainty({ certainty, values }: Step, maxValues: number): string {
  if (certainty !== "unknown") return `${valueList(values, maxValues)} (${certainty})`;
  return values.length === 0 ? "unknown" : `${valueList(values, maxValues)} (the rest is unknown)`;
}

function agreement({ agrees }: Step): string {
  if (agrees === undefined) return "not judged";
  return agrees ? "agrees" : "DIFFERS";
}

/** A node's finding is unrelated only if it bears on none of the backends there. */
function unrelatedFindings({ findings }: Report, backends: readonly Backend[]): Set<Finding> {
  const bears = new Map<string, boolean>();
  for (const { rule, object, bearsOnTraffic } of backends.flatMap((backend) => backend.findings)) {
    const key = findingKey(rule, object);
    bears.set(key, bearsOnTraffic || bears.get(key) === true);
  }
  const isUnrelated = ({ rule, object }: Finding): boolean =>
    object.kind === Pod.kind || object.kind === Node.kind
      ? bears.get(findingKey(rule, object)) === false
      : neverBearsOnTraffic(rule);
  return new Set(findings.filter(isUnrelated));
}
