import { groupBy } from "../../util/collections.ts";
import type { Kind } from "../../model/objects.ts";
import type { Report } from "../../model/report.ts";
import { formatExplanations } from "../view/causes.ts";
import { formatRows, type Row } from "../terminal/rows.ts";
import { formatSummary } from "../view/summary.ts";
import { paragraph, sections, type Terminal } from "../terminal/text.ts";

const MAX_ROWS_PER_RULE = 10;
const MAX_EXPLANATIONS_PER_RULE = 3;

const COMPUTED_MEANS: Partial<Record<Kind, string>> = {
  Pod: "a pod's IPs as the kubelet sorts them (with hostNetwork, its node's host IPs, though any address of the node will do)",
  Node: "a node's host IPs, primary first",
  Service: "the range that a ClusterIP lies in",
};

const PARTIAL_MEANS = "Partial: no finding, but some rules were not checked on it.";

/** The default output, short enough to read during an incident however many objects are affected. */
export function formatTable(report: Report, terminal: Terminal): string {
  return sections(formatFindings(report, false, terminal));
}

/** The findings that no baseline accepts, their explanations and the summary, as blocks of lines. */
export function formatFindings(report: Report, showsAll: boolean, terminal: Terminal): string[][] {
  const findings = report.findings.filter(({ accepted }) => !accepted);
  const groups = groupBy(findings, ({ rule, severity }) => `${rule} ${severity}`);
  const shown = new Set(groups.flatMap((group) => group.slice(0, showsAll ? Infinity : MAX_ROWS_PER_RULE)));
  const rows = formatRows(
    findings.filter((finding) => shown.has(finding)),
    terminal,
  );
  const leftOut = findings.length - shown.size;
  return [
    leftOut > 0 ? [...rows, `... and ${leftOut} more; -o wide lists them all.`] : rows,
    ...formatExplanations(findings, showsAll ? Infinity : MAX_EXPLANATIONS_PER_RULE, terminal),
    formatSummary(report, terminal),
  ];
}

/** Every finding, and the objects that agree. */
export function formatWide(report: Report, terminal: Terminal): string {
  const agreeing = report
    .agreements()
    .map((agreement): Row => ({ ...agreement, severity: agreement.isPartial ? "partial" : "ok" }));
  const found = report.findings.map((finding): Row =>
    finding.accepted ? { ...finding, severity: "accepted" } : finding,
  );
  const meanings = groupBy(agreeing, ({ object }) => object.kind).map(([{ object }]) => COMPUTED_MEANS[object.kind]);
  return sections([
    formatRows([...found, ...agreeing], terminal),
    [
      ...(meanings.length > 0
        ? paragraph(`Where there is no finding, computed is ${meanings.join("; ")}.`, terminal)
        : []),
      ...(agreeing.some(({ severity }) => severity === "partial") ? paragraph(PARTIAL_MEANS, terminal) : []),
    ],
    ...formatExplanations(report.findings, Infinity, terminal),
    formatSummary(report, terminal),
  ]);
}
