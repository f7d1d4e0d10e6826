import type { Finding, Report } from "../../model/report.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import { commandText } from "../terminal/shell.ts";

/** The report as scripts see it. Fields may be added here, but never changed or removed. */
export function reportDocument(report: Report): object {
  const { namespace, names, selector } = report.scope;
  return {
    apiVersion: "network-inspect/v1",
    kind: "Report",
    version: VERSION,
    source: report.origin,
    scope: { allNamespaces: namespace === undefined, namespace, names: names.length > 0 ? names : undefined, selector },
    asOf: formatTime(report.asOf),
    inspected: report.inspected,
    findings: report.findings.map(findingDocument),
    skipped: report.skipped,
    passedOver: report.passedOver,
    notes: report.notes,
  };
}

export function findingDocument(finding: Finding): object {
  const { rule, severity, object, field, reported, computed, message, remedy, evidence, related } = finding;
  return {
    rule,
    severity,
    object,
    field,
    reported,
    computed,
    message,
    remedy,
    commands: finding.commands.map(commandText),
    evidence,
    related,
    settling: finding.settling || undefined,
    accepted: finding.accepted,
  };
}
