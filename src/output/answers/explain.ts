import picocolors from "picocolors";
import type { Explanation, PodChange, Step, TypedAddress, WhatIf } from "../../queries/explain/types.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { columnLines } from "../terminal/columns.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import { objectName, sentence, truncated } from "../view/wording.ts";
import { backendsLines, findingBlocks } from "./explain-backends.ts";
import { pathLines, verdictLines } from "./verdict.ts";

const TITLE_WIDTH = 20;
const REASON_INDENT = " ".repeat(TITLE_WIDTH + 2);
const MAX_VALUES = 8;
const MAX_ROWS = 15;
/** A Service's path shows the same as these steps. */
const STEPS_IN_PATH = ["type", "cluster-ips", "ports", "selector"];
const CHANGING_FIELDS = ["status.hostIP", "status.hostIPs", "status.podIPs"] as const;

export function formatExplanation(explanation: Explanation, isWide: boolean, terminal: Terminal): string {
  const { object, verdict, steps, backends = [], whatIf, notExamined, report } = explanation;
  const maxRows = isWide ? Infinity : MAX_ROWS;
  const maxValues = isWide ? Infinity : MAX_VALUES;
  const { bold } = picocolors.createColors(terminal.hasColor);
  const shownSteps = verdict ? steps.filter(({ id }) => !STEPS_IN_PATH.includes(id)) : steps;
  return sections([
    verdict ? verdictLines(verdict, terminal) : paragraph(objectName(object), terminal).map(bold),
    verdict ? pathLines(verdict, isWide, terminal) : [],
    backendsLines(backends, maxRows, terminal),
    shownSteps.flatMap((step) => stepLines(step, maxValues, terminal)),
    ...findingBlocks({ ...report, verdicts: verdict ? [verdict] : [] }, backends, isWide, terminal),
    whatIf ? whatIfLines(whatIf, maxRows, terminal) : [],
    notExamined ? paragraph(`Not examined: ${listed(notExamined)}.`, terminal) : [],
  ]);
}

/** Puts a title in the left column, and wraps the text beside it. */
function titled(title: string, text: string, terminal: Terminal, label: string = ""): string[] {
  return paragraph(text, terminal, title.padEnd(TITLE_WIDTH) + label);
}

function valueList(values: readonly string[], limit: number = Infinity): string {
  const shown = values.slice(0, limit);
  if (values.length > limit) shown.push(`+${values.length - limit} more`);
  return shown.join(", ") || "none";
}

function stepLines(step: Step, maxValues: number, terminal: Terminal): string[] {
  const { title, certainty, values, because, reported } = step;
  // A reason that only names a field, such as "from spec.type", is short enough to share the line of its values.
  if (/^from \S+$/.test(because))
    return titled(title, `${valueList(values, maxValues)} (${certainty}, ${because})`, terminal);

  const colors = picocolors.createColors(terminal.hasColor);
  const computed = valuesWithCertainty(step, maxValues);
  const lines = reported
    ? [
        ...titled(title, computed, terminal, "computed  "),
        ...titled("", `${valueList(reported, maxValues)} (${agreement(step)})`, terminal, "reported  "),
      ]
    : titled(title, computed, terminal);
  return [
    ...lines.map((line) => line.replace(/\(DIFFERS\)$/, colors.red)),
    ...paragraph(sentence(because), terminal, REASON_INDENT).map(colors.dim),
  ];
}

function valuesWithCertainty({ certainty, values }: Step, maxValues: number): string {
  if (certainty !== "unknown") return `${valueList(values, maxValues)} (${certainty})`;
  return values.length === 0 ? "unknown" : `${valueList(values, maxValues)} (the rest is unknown)`;
}

function agreement({ agrees }: Step): string {
  if (agrees === undefined) return "not judged";
  return agrees ? "agrees" : "DIFFERS";
}

function whatIfLines(whatIf: WhatIf, maxRows: number, terminal: Terminal): string[] {
  const { outcome, because, addresses, dropped, hostIPs, pods } = whatIf;
  const rows = CHANGING_FIELDS.flatMap((field) => podChangeRows(pods, field));
  const { shown, leftOut } = truncated(rows, maxRows);
  const notes = whatIf.notes.map((note) => `Note: ${note}`);
  return [
    ...paragraph(whatIfHeading(whatIf), terminal),
    ...titled("Outcome", outcome, terminal),
    ...paragraph(sentence(because), terminal, REASON_INDENT),
    ...(addresses ? titled("Addresses", addressList(addresses), terminal) : []),
    ...(addresses ? titled("Dropped", addressList(dropped), terminal) : []),
    ...(hostIPs ? titled("Host IPs", valueList(hostIPs), terminal) : []),
    ...titled("Pods that change", changedPodCount(whatIf), terminal),
    ...columnLines(shown, terminal, { indent: "  " }),
    ...leftOut,
    ...sentenceList(notes, terminal),
  ];
}

function whatIfHeading({ nodeIP, keepsInvalidAnnotation }: WhatIf): string {
  if (keepsInvalidAnnotation) return "What if the annotation stays as it is";
  return nodeIP.length > 0 ? `What if --node-ip=${nodeIP.join()}` : "What if there is no --node-ip";
}

function addressList(addresses: readonly TypedAddress[]): string {
  return valueList(addresses.map(({ type, address }) => `${type}=${address}`));
}

/** Pods whose field changes in the same way share a row. That is usual for host IPs, which all pods of a node share. */
function podChangeRows(changes: readonly PodChange[], field: PodChange["field"]): string[][] {
  const ofField = changes.filter((change) => change.field === field);
  const verb = field.endsWith("s") ? "become" : "becomes";
  return groupBy(ofField, ({ before, after }) => `${before.join()} ${after.join()}`).map((group) => [
    listed(group.map(({ pod }) => qualifiedName(pod))),
    `${field.replace("status.", "")} ${verb}`,
    group[0].after.join(", "),
  ]);
}

function changedPodCount({ pods, mayChangeOtherPods }: WhatIf): string {
  const count = new Set(pods.map(({ pod }) => qualifiedName(pod))).size;
  if (mayChangeOtherPods) return count > 0 ? `at least ${count}` : "unknown";
  return count > 0 ? String(count) : "none";
}
