import type { AcrossContexts } from "../../model/contexts.ts";
import type { Report } from "../../model/report.ts";
import {
  contextTable,
  failureSentences,
  REPORT_TITLES,
  reportCells,
  reportContent,
  withoutRepeatedClusters,
} from "../view/contexts.ts";
import { contextListFacts, PLUGIN_FACT, reportFacts } from "../view/heading.ts";
import { caveatsOf, reportView } from "../view/report-view.ts";
import { type Block, code, heading, markdown, paragraph, strong, table } from "./nodes.ts";
import { factList, findingBlocks, notCheckedBlocks, verdictBlocks } from "./parts.ts";

const TITLE = "Network inspection";

export function reportMarkdown(report: Report): string {
  return markdown([heading(2, TITLE), ...factList([...reportFacts(report), PLUGIN_FACT]), ...bodyOf(report)]);
}

export function reportListMarkdown(across: AcrossContexts<Report>): string {
  const [header = [], ...rows] = contextTable(across, REPORT_TITLES, reportCells);
  return markdown([
    heading(2, TITLE),
    ...factList(contextListFacts(across)),
    ...table(header, rows),
    ...withoutRepeatedClusters(across.results, reportContent).flatMap(({ context, value }) => [
      heading(2, [code(context)]),
      ...factList(reportFacts(value)),
      ...bodyOf(value),
    ]),
    ...across.failures.flatMap((failure) => [
      heading(2, [code(failure.context)]),
      ...failureSentences(failure).map(paragraph),
    ]),
  ]);
}

function bodyOf(report: Report): Block[] {
  const view = reportView(report, "abridged");
  return [
    ...(report.verdicts ?? []).flatMap(verdictBlocks),
    paragraph([strong(view.summary)]),
    ...findingBlocks(view),
    ...notCheckedBlocks(caveatsOf(view)),
  ];
}
