import { type Finding, findingKey, type Report } from "../../model/report.ts";
import { RULES_WITHOUT_BEARING } from "../../queries/explain/bearing.ts";
import type { Backend } from "../../queries/explain/types.ts";
import { counted, listed } from "../../util/words.ts";
import { reportBlocks } from "../formats/table.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";
import { groupByRule } from "../view/causes.ts";
import { reportView } from "../view/report-view.ts";
import { summarySentence } from "../view/summary.ts";
import { objectName, sentence, truncated } from "../view/wording.ts";

export function backendsLines(backends: readonly Backend[], maxRows: number, terminal: Terminal): string[] {
  if (backends.length === 0) return [];
  const { shown, leftOut } = truncated(backends, maxRows);
  const servingCount = backends.filter(({ shouldServe }) => shouldServe).length;
  const uncertainCount = backends.filter(isUncertain).length;
  const andOthersMay = uncertainCount > 0 ? ` and ${uncertainCount} may` : "";
  return [
    `Backends: ${counted(backends.length, "pod")}, of which ${servingCount} should get traffic${andOthersMay}.`,
    ...deadNodeLines(backends, terminal),
    ...shown.flatMap((backend) => backendLines(backend, terminal)),
    ...leftOut,
  ];
}

function deadNodeLines(backends: readonly Backend[], terminal: Terminal): string[] {
  const count = backends.filter(({ isOnDeadNode }) => isOnDeadNode).length;
  if (count === 0) return [];
  const who = count === backends.length ? "All of them" : `${count} of them`;
  const subject = backends.length === 1 ? "Its one backend is" : `${who} ${count === 1 ? "is" : "are"}`;
  return paragraph(`${subject} on a dead node. Check the machine, its network and its kubelet.`, terminal);
}

/** The controller may or may not still offer a pod whose node was not found. */
function isUncertain({ state }: Backend): boolean {
  return state === "node not found";
}

function backendLines(backend: Backend, terminal: Terminal): string[] {
  const { pod, node = "no node", state, nodeTrouble, whyNotReady } = backend;
  const trouble = nodeTrouble ?? whyNotReady;
  const findings = backend.findings.filter(({ bearsOnTraffic }) => bearsOnTraffic);
  const ips = backend.ips.join(", ") || "no IP";
  const ports = backend.ports.map(
    ({ port = 0, protocol, targetPort }) => `${port}/${protocol}->${targetPort ?? "none"}`,
  );
  const description = `${pod} on ${node}: ${state}${unexpectedOffer(backend)}; ${ips}; ${ports.join(", ") || "no ports"}`;
  return [
    ...paragraph(description, terminal, "  ", 6),
    ...(trouble === undefined ? [] : paragraph(sentence(trouble), terminal, "    ! ")),
    ...findings.flatMap(({ severity, rule, object }) =>
      paragraph(`${severity} ${rule}${object.kind === "Node" ? " on its node" : ""}`, terminal, "    ! "),
    ),
  ];
}

/** Gives a remark if the EndpointSlices disagree with what the controller should have done with the pod. */
function unexpectedOffer(backend: Backend): string {
  const { isOffered, shouldServe } = backend;
  if (isOffered === undefined || isOffered === shouldServe || isUncertain(backend)) return "";
  return isOffered ? ", yet offered" : ", but not offered";
}

/** Explains the findings that could affect the Service. The others are only named, last, so that none poses as the cause. */
export function findingBlocks(
  report: Report,
  backends: readonly Backend[],
  isWide: boolean,
  terminal: Terminal,
): string[][] {
  const unrelated = unrelatedFindings(report, backends);
  const related = report.findings.filter((finding) => !unrelated.has(finding));
  const view = reportView({ ...report, findings: related }, isWide ? "new-findings" : "brief");
  return [
    ...reportBlocks({ ...view, summary: summarySentence(report) }, terminal),
    unrelatedLines([...unrelated], isWide, terminal),
  ];
}

/** A node's finding is unrelated only if it bears on none of the backends there. */
function unrelatedFindings({ findings }: Report, backends: readonly Backend[]): Set<Finding> {
  const bears = new Map<string, boolean>();
  for (const { rule, object, bearsOnTraffic } of backends.flatMap((backend) => backend.findings)) {
    const key = findingKey(rule, object);
    bears.set(key, bearsOnTraffic || bears.get(key) === true);
  }
  return new Set(
    findings.filter(
      ({ rule, object }) => bears.get(findingKey(rule, object)) === false || RULES_WITHOUT_BEARING.includes(rule),
    ),
  );
}

function unrelatedLines(findings: readonly Finding[], isWide: boolean, terminal: Terminal): string[] {
  if (findings.length === 0) return [];
  const lines = groupByRule(findings).flatMap((group) => {
    const names = group.map(({ object }) => objectName(object));
    const { severity, rule } = group[0];
    return paragraph(`${severity} ${rule} on ${isWide ? names.join(", ") : listed(names)}`, terminal, "  ", 4);
  });
  return [...paragraph("No bearing on this Service's traffic (the other commands explain them):", terminal), ...lines];
}
