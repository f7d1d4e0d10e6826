import type { Finding, Report } from "../../model/report.ts";
import { ruleViews, type RuleView } from "./causes.ts";
import { foldedInfos, foldedLines } from "./folding.ts";
import { firstOfEachRule, legend, tableView, type TableView } from "./rows.ts";
import { gapSentences, passedOverSentence, summarySentence } from "./summary.ts";

/**
 * A report that is grouped and worded for people. It is plain data, and nothing in it is wrapped, coloured or escaped.
 * Its text can come from the cluster, so a format has to escape all of it.
 */
export interface ReportView extends TableView {
  /** Says how many findings have no row. It is absent if all of them have one. */
  readonly leftOut?: string;
  /** Sentences that say how to read the rows of objects without findings. */
  readonly legend: readonly string[];
  /** The explanations of the findings, with one entry for each rule and severity. */
  readonly causes: readonly RuleView[];
  /** One line for each rule whose infos have neither rows nor explanations. */
  readonly folded: readonly string[];
  /** Says how many objects were inspected, and counts the findings. */
  readonly summary: string;
  /** Counts the objects that were not judged because they are not live. */
  readonly passedOver?: string;
  /** One sentence for each reason why rules were not checked, or something was not read. */
  readonly notChecked: readonly string[];
  readonly notes: readonly string[];
}

/**
 * How much a view holds:
 * - `brief` has the first few new findings of each rule, and may only count the infos, so it stays short.
 * - `abridged` is the same, but explains the infos too. It is for a ticket, which has more room than a screen.
 * - `new-findings` has every finding that the baseline does not accept.
 * - `everything` also has the accepted findings, and the objects without findings.
 */
export type Detail = "brief" | "abridged" | "new-findings" | "everything";

export const BRIEF_ROWS_PER_RULE = 10;
export const BRIEF_CAUSES_PER_RULE = 3;

export function reportView(report: Report, detail: Detail): ReportView {
  const all = detail === "everything" ? report.findings : report.findings.filter(({ accepted }) => !accepted);
  const folded = detail === "brief" ? foldedInfos(all, report) : new Set<Finding>();
  const findings = all.filter((finding) => !folded.has(finding));
  const agreements = detail === "everything" ? (report.agreements ?? []) : [];
  const isShort = detail === "brief" || detail === "abridged";
  const shown = isShort ? firstOfEachRule(findings, BRIEF_ROWS_PER_RULE) : findings;
  const leftOutCount = findings.length - shown.length;
  return {
    ...tableView(shown, agreements),
    leftOut: leftOutCount > 0 ? `... and ${leftOutCount} more; -o wide lists them all.` : undefined,
    legend: legend(agreements),
    causes: ruleViews(findings, isShort ? BRIEF_CAUSES_PER_RULE : Infinity),
    folded: foldedLines(folded),
    summary: summarySentence(report),
    passedOver: passedOverSentence(report),
    notChecked: gapSentences(report, detail === "brief"),
    notes: report.notes.map((note) => `Note: ${note}`),
  };
}

export const ALL_CHECKED = "Every chosen rule was checked.";

/** All that a report did not judge or could not see. */
export function caveatsOf({ passedOver, notChecked, notes }: ReportView): string[] {
  return [passedOver ?? [], notChecked, notes].flat();
}
