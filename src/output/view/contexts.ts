import { doubtsOf } from "../../model/conclusion.ts";
import type { AcrossContexts, ContextFailure, ContextResult } from "../../model/contexts.ts";
import { findingKey, type Report } from "../../model/report.ts";
import { uniqueBy } from "../../util/collections.ts";
import { countsOfFindings, countsOfObjects } from "./summary.ts";
import { sentence } from "./wording.ts";

// The wording that every format uses for a run on several contexts.

/** The table at the top, with its header and then one row for each context. */
export function contextTable<T>(
  { contexts, results }: AcrossContexts<T>,
  titles: readonly string[],
  cellsOf: (value: T) => string[],
): string[][] {
  const hasAliases = results.some(({ sameClusterAs }) => sameClusterAs !== undefined);
  const header = ["Context", ...titles, ...(hasAliases ? ["Cluster"] : [])];
  const rows = contexts.map((context) => {
    const result = results.find((each) => each.context === context);
    const alias = result?.sameClusterAs && `same as ${result.sameClusterAs}`;
    const cells = result
      ? [context, ...cellsOf(result.value).slice(0, titles.length), alias]
      : [context, "NOT INSPECTED"];
    return header.map((_, column) => cells[column] ?? "");
  });
  return [header, ...rows];
}

export const REPORT_TITLES = ["Result", "Inspected"];

export function reportCells(report: Report): string[] {
  const partial = doubtsOf(report).length > 0 ? "PARTIAL: " : "";
  // Each context can have a default namespace of its own.
  const { namespace } = report.scope;
  const where = namespace === undefined ? "" : ` in ${namespace}`;
  return [partial + countsOfFindings(report), countsOfObjects(report).join(", ") + where];
}

export function failureSentences({ reason, nextStep }: ContextFailure): string[] {
  return [sentence(`not inspected: ${reason}`), ...nextStep.trim().split("\n")];
}

/** Leaves out each result that says the same as an earlier one of its cluster. Another user or namespace may not. */
export function withoutRepeatedClusters<T>(
  results: readonly ContextResult<T>[],
  contentOf: (value: T) => unknown,
): ContextResult<T>[] {
  return uniqueBy(results, ({ context, value, sameClusterAs = context }) =>
    JSON.stringify([sameClusterAs, contentOf(value)]),
  );
}

/** What a reader learns from a report. Its commands are left out, as they name the context. */
export function reportContent({ scope, findings, skipped, unread, notes }: Report): unknown {
  const found = findings.map(({ rule, object, severity, accepted }) => [findingKey(rule, object), severity, accepted]);
  return [scope, found, skipped, unread, notes];
}
