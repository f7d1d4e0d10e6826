import picocolors from "picocolors";
import { qualifiedName } from "../../model/objects.ts";
import type { Backend, Explanation, Step, TypedAddress, WhatIf } from "../../queries/explain/types.ts";
import { groupBy } from "../../util/collections.ts";
import { counted, listed } from "../../util/words.ts";
import { formatFindings } from "../formats/table.ts";
import { paragraph, sections, type Terminal } from "../terminal/text.ts";
import { firstOf, objectName, sentence, table } from "./common.ts";

const TITLE_WIDTH = 20;
const HANG = " ".repeat(TITLE_WIDTH);
const MAX_VALUES = 8;
const MAX_ROWS = 15;

export function formatExplanation(explanation: Explanation, isWide: boolean, terminal: Terminal): string {
  const { object, steps, backends, whatIf, notExamined, report } = explanation;
  const limit = isWide ? Infinity : MAX_ROWS;
  const { bold } = picocolors.createColors(terminal.hasColor);
  return sections([
    paragraph(objectName(object), terminal).map(bold),
    steps.flatMap((step) => stepLines(step, isWide, terminal)),
    backends ? backendLines(backends, limit, terminal) : [],
    ...formatFindings(report, isWide, terminal),
    whatIf ? whatIfLines(whatIf, limit, terminal) : [],
    notExamined ? paragraph(`Not examined: ${listed(notExamined)}.`, terminal) : [],
  ]);
}

function labelled(title: string, text: string, terminal: Terminal, label: string = ""): string[] {
  return paragraph(text, terminal, title.padEnd(TITLE_WIDTH) + label);
}

function stepLines(
  { title, certainty, values, because, reported, agrees }: Step,
  isWide: boolean,
  terminal: Terminal,
): string[] {
  const colors = picocolors.createColors(terminal.hasColor);
  const joined = (all: readonly string[]): string =>
    (isWide || all.length <= MAX_VALUES ? all : [...all.slice(0, MAX_VALUES), `+${all.length - MAX_VALUES} more`]).join(
      ", ",
    ) || "none";
  const value =
    certainty === "unknown" && values.length === 0
      ? "unknown"
      : `${joined(values)} (${certainty === "unknown" ? "the rest is unknown" : certainty})`;
  if (/^from \S+$/.test(because)) return labelled(title, `${joined(values)} (${certainty}, ${because})`, terminal);
  const mark = agrees === undefined ? "not judged" : agrees ? "agrees" : "DIFFERS";
  const lines = reported
    ? [
        ...labelled(title, value, terminal, "computed  "),
        ...labelled("", `${joined(reported)} (${mark})`, terminal, "reported  "),
      ]
    : labelled(title, value, terminal);
  return [
    ...lines.map((line) => line.replace(/\(DIFFERS\)$/, colors.red)),
    ...paragraph(sentence(because), terminal, `${HANG}  `).map(colors.dim),
  ];
}

function backendLines(backends: readonly Backend[], limit: number, terminal: Terminal): string[] {
  if (backends.length === 0) return ["Backends: no pod has the selector's labels."];
  const [shown, rest] = firstOf(backends, limit);
  const serving = backends.filter(({ shouldServe }) => shouldServe).length;
  const open = backends.filter(({ state }) => state === "node not found").length;
  return [
    `Backends: ${counted(backends.length, "pod")}, of which ${serving} should get traffic${open > 0 ? ` and ${open} may` : ""}.`,
    ...shown.flatMap(({ pod, node = "no node", ips, state, shouldServe, isOffered = shouldServe, ports, findings }) => {
      const offer =
        isOffered === shouldServe || state === "node not found"
          ? ""
          : isOffered
            ? ", yet offered"
            : ", but not offered";
      const targets = ports.map(({ port = 0, protocol, targetPort }) => `${port}/${protocol}->${targetPort ?? "none"}`);
      return [
        ...paragraph(
          `${pod} on ${node}: ${state}${offer}; ${ips.join(", ") || "no IP"}; ${targets.join(", ") || "no ports"}`,
          terminal,
          "  ",
          6,
        ),
        ...findings.flatMap(({ severity, rule, object }) =>
          paragraph(`${severity} ${rule}${object.kind === "Node" ? " on its node" : ""}`, terminal, "    ! "),
        ),
      ];
    }),
    ...rest,
  ];
}

function whatIfLines(
  { nodeIP, outcome, because, addresses, dropped, hostIPs, pods, mayChangeOtherPods, notes }: WhatIf,
  limit: number,
  terminal: Terminal,
): string[] {
  const typed = (all: readonly TypedAddress[]): string =>
    all.map(({ type, address }) => `${type}=${address}`).join(", ") || "none";
  const rowsOf = (field: string): string[][] => {
    const changes = pods.filter((change) => change.field === field);
    // All pods of a node have the same host IPs, so one row does for them.
    return groupBy(changes, ({ before, after }) => `${before.join()} ${after.join()}`).map((alike) => [
      listed(alike.map(({ pod }) => qualifiedName(pod))),
      `${field.replace("status.", "")} ${field.endsWith("s") ? "become" : "becomes"}`,
      alike[0].after.join(", "),
    ]);
  };
  const [rows, rest] = firstOf(["status.hostIP", "status.hostIPs", "status.podIPs"].flatMap(rowsOf), limit);
  const changed = new Set(pods.map(({ pod }) => qualifiedName(pod))).size;
  return [
    ...paragraph(nodeIP.length > 0 ? `What if --node-ip=${nodeIP.join()}` : "What if there is no --node-ip", terminal),
    ...labelled("Outcome", outcome, terminal),
    ...paragraph(sentence(because), terminal, `${HANG}  `),
    ...(addresses
      ? [...labelled("Addresses", typed(addresses), terminal), ...labelled("Dropped", typed(dropped), terminal)]
      : []),
    ...(hostIPs ? labelled("Host IPs", hostIPs.join(", ") || "none", terminal) : []),
    ...labelled(
      "Pods that change",
      mayChangeOtherPods ? (changed > 0 ? `at least ${changed}` : "unknown") : String(changed || "none"),
      terminal,
    ),
    ...table(undefined, rows, terminal, "  "),
    ...rest,
    ...notes.flatMap((note) => paragraph(`Note: ${note}`, terminal, "", 2)),
  ];
}
