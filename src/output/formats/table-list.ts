import type { AcrossContexts, ContextResult } from "../../model/contexts.ts";
import type { Report } from "../../model/report.ts";
import { indexBy, groupBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { contextLines, failureBlocks } from "../terminal/contexts.ts";
import { sections, sentenceList, type Terminal, titledBlock } from "../terminal/text.ts";
import { REPORT_TITLES, reportCells, reportContent, withoutRepeatedClusters } from "../view/contexts.ts";
import { caveatsOf, reportView } from "../view/report-view.ts";
import { formatTable, formatWide } from "./table.ts";

/** One line for each context, and then the report of each that has something to show. */
export function formatTableList(across: AcrossContexts<Report>, isWide: boolean, terminal: Terminal): string {
  const distinct = withoutRepeatedClusters(across.results, reportContent);
  const needsReport = ({ value: { findings, verdicts = [] } }: ContextResult<Report>): boolean =>
    isWide || verdicts.length > 0 || findings.some(({ accepted }) => !accepted);
  const format = isWide ? formatWide : formatTable;
  return sections([
    contextLines(across, REPORT_TITLES, reportCells, terminal),
    ...distinct
      .filter(needsReport)
      .map(({ context, value }) => titledBlock(context, [format(value, terminal).trimEnd()], terminal)),
    ...caveatBlocks(
      distinct.filter((result) => !needsReport(result)),
      terminal,
    ),
    ...failureBlocks(across.failures, terminal),
  ]);
}

/** What was not checked on the clusters without findings. A sentence that many of them share is printed once. */
function caveatBlocks(results: readonly ContextResult<Report>[], terminal: Terminal): string[][] {
  const resultsBySentence = indexBy(results, ({ value }) => caveatsOf(reportView(value, "brief")));
  const caveats = [...resultsBySentence].map(([sentence, sharers]) => ({
    sentence,
    contexts: sharers.map(({ context }) => context),
  }));
  return groupBy(caveats, ({ contexts }) => JSON.stringify(contexts)).map((group) => {
    const sentences = group.map(({ sentence }) => sentence);
    return titledBlock(listed(group[0].contexts), sentenceList(sentences, terminal), terminal);
  });
}
