import { Gauge, Registry } from "prom-client";
import { doubtsOf } from "../../model/conclusion.ts";
import type { AcrossContexts } from "../../model/contexts.ts";
import type { Report } from "../../model/report.ts";
import type { Origin } from "../../model/source.ts";
import { printable } from "../terminal/escape.ts";

/** What is known of one cluster. */
export interface Measured {
  readonly context: string;
  /** The latest report, if there has been any. */
  readonly report?: Report;
  /** Set if a watch has lost the cluster since that report. */
  readonly isCutOff?: boolean;
}

/** Files have no context, and neither has a pod's service account. */
export function contextOf(origin: Origin): string {
  return "context" in origin ? origin.context : "";
}

export function formatPrometheus(report: Report): Promise<string> {
  return formatMetrics([{ context: contextOf(report.origin), report }]);
}

export function formatPrometheusList({ results, failures }: AcrossContexts<Report>): Promise<string> {
  const read = results.map(({ context, value }) => ({ context, report: value }));
  return formatMetrics([...read, ...failures.map(({ context }) => ({ context }))]);
}

/** Prometheus' text format. The gauges are made anew each time, so a finding that has cleared leaves no series behind. */
export function formatMetrics(clusters: readonly Measured[]): Promise<string> {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge({ name: `network_inspect_${name}`, help, labelNames: ["context", ...labels], registers: [registry] });
  const up = gauge(
    "up",
    "1 if the findings are current and whole, and 0 if the cluster is cut off or the report is partial.",
  );
  const lastSync = gauge("last_sync_timestamp_seconds", "The time that the findings describe.");
  const findings = gauge("findings", "The number of findings.", "rule", "severity", "namespace");
  const verdict = gauge("verdict", "1 for the state of a Service that was named.", "namespace", "service", "state");
  const notChecked = gauge("rules_not_checked", "1 for a rule that lacked an input.", "rule", "code");
  const rangeSize = gauge("range_size", "How many addresses or blocks a range can give out.", "cidr", "type", "unit");
  const rangeUsed = gauge("range_used", "How many of them are in use.", "cidr", "type", "unit");

  for (const cluster of clusters) {
    const { report } = cluster;
    const context = printable(cluster.context);
    up.set({ context }, isUp(cluster) ? 1 : 0);
    if (!report) continue;
    lastSync.set({ context }, report.asOf / 1000);
    for (const { rule, severity, object, accepted, settling } of report.findings) {
      if (!accepted && !settling)
        findings.inc({ context, rule, severity, namespace: printable(object.namespace ?? "") });
    }
    for (const { object, state } of report.verdicts ?? []) {
      verdict.set({ context, namespace: printable(object.namespace ?? ""), service: printable(object.name), state }, 1);
    }
    for (const { rule, code } of report.skipped) notChecked.set({ context, rule, code }, 1);
    for (const { cidr, type, unit, size, used } of report.ranges ?? []) {
      rangeSize.set({ context, cidr, type, unit }, size);
      if (used !== undefined) rangeUsed.set({ context, cidr, type, unit }, used);
    }
  }
  return registry.metrics();
}

export function isUp({ report, isCutOff }: Measured): boolean {
  return report !== undefined && !isCutOff && doubtsOf(report).length === 0;
}
