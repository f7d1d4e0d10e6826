import type { AcrossContexts, ContextResult } from "../../model/contexts.ts";
import { findingKey, readFailures, type Report } from "../../model/report.ts";
import { indexBy, groupBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { contextBlock, contextLines, failureBlocks, withoutRepeatedClusters } from "../terminal/contexts.ts";
import { sections, sentenceList, type Terminal } from "../terminal/text.ts";
import { reportView } from "../view/report-view.ts";
import { countsOfFindings, countsOfObjects } from "../view/summary.ts";
import { formatTable, formatWide } from "./table.ts";

/** One line for each context, and then the report of each that has something to show. */
export function formatTableList(across: AcrossContexts<Report>, isWide: boolean, terminal: Terminal): string {
  const distinct = withoutRepeatedClusters(across.results, contentOf);
  const needsReport = ({ value: { findings, verdicts = [] } }: ContextResult<Report>): boolean =>
    isWide || verdicts.length > 0 || findings.some(({ accepted }) => !accepted);
  const format = isWide ? formatWide : formatTable;
  return sections([
    contextLines(across, ["RESULT", "INSPECTED"], (report) => [resultOf(report), inspectedIn(report)], terminal),
    ...distinct
      .filter(needsReport)
      .map(({ context, value }) => contextBlock(context, [format(value, terminal).trimEnd()], terminal)),
    ...caveatBlocks(
      distinct.filter((result) => !needsReport(result)),
      terminal,
    ),
    ...failureBlocks(across.failures, terminal),
  ]);
}

/** What a reader learns from a report. Its commands are left out, as they name the context. */
function contentOf({ scope, findings, skipped, notes }: Report): unknown {
  const found = findings.map(({ rule, object, severity, accepted }) => [findingKey(rule, object), severity, accepted]);
  return [scope, found, skipped, notes];
}

function resultOf(report: Report): string {
  return readFailures(report).length > 0 ? `PARTIAL: ${countsOfFindings(report)}` : countsOfFindings(report);
}

/** Each context can have a default namespace of its own. */
function inspectedIn(report: Report): string {
  const { namespace } = report.scope;
  return countsOfObjects(report).join(", ") + (namespace === undefined ? "" : ` in ${namespace}`);
}

/** What was not checked on the clusters without findings. A sentence that many of them share is printed once. */
function caveatBlocks(results: readonly ContextResult<Report>[], terminal: Terminal): string[][] {
  const resultsBySentence = indexBy(results, ({ value }) => {
    const { passedOver, notChecked, notes } = reportView(value, "brief");
    return [passedOver ?? [], notChecked, notes].flat();
  });
  const caveats = [...resultsBySentence].map(([sentence, sharers]) => ({
    sentence,
    contexts: sharers.map(({ context }) => context),
  }));
  return groupBy(caveats, ({ contexts }) => JSON.stringify(contexts)).map((group) => {
    const sentences = group.map(({ sentence }) => sentence);
    return contextBlock(listed(group[0].contexts), sentenceList(sentences, terminal), terminal);
  });
}
