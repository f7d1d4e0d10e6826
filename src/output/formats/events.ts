import type { FindingEvent } from "../../model/finding-event.ts";
import { groupBy } from "../../util/collections.ts";
import { formatTime } from "../../util/time.ts";
import { asciiCell } from "../terminal/escape.ts";
import { coloredStatus, valueLines } from "../terminal/rows.ts";
import { paragraph, sections, type Terminal } from "../terminal/text.ts";
import { ruleViews } from "../view/causes.ts";
import { BRIEF_CAUSES_PER_RULE, BRIEF_ROWS_PER_RULE } from "../view/report-view.ts";
import { objectName } from "../view/wording.ts";
import { causeBlocks } from "./table.ts";

const INDENT = "  ";

/** Changes to the findings, for people. Those of one rule are explained together, as in a report. */
export function formatEvents(events: readonly FindingEvent[], isWide: boolean, terminal: Terminal): string {
  const shown = events.filter(({ finding }) => isWide || !finding.accepted);
  if (shown.length === 0) return "";
  const groups = groupBy(shown, (event) => `${changeOf(event)} ${event.finding.rule} ${event.finding.severity}`);
  const blocks = groups.flatMap((group) => {
    const listed = isWide ? group : group.slice(0, BRIEF_ROWS_PER_RULE);
    const leftOutCount = group.length - listed.length;
    const lines = listed.flatMap((event) => eventLines(event, terminal));
    if (leftOutCount > 0) lines.push(`... and ${leftOutCount} more; -o wide lists them all.`);
    if (group[0].type === "RESOLVED") return [lines];
    const findings = group.map(({ finding }) => finding);
    const causes = ruleViews(findings, isWide ? Infinity : BRIEF_CAUSES_PER_RULE);
    return [lines, ...causes.flatMap((view) => causeBlocks(view, terminal))];
  });
  return `\n${sections(blocks)}`;
}

/** To a reader, RESOLVED would say that the fault is gone. */
function changeOf({ type, explainedBy }: FindingEvent): string {
  return explainedBy ? "EXPLAINED" : type;
}

function eventLines(event: FindingEvent, terminal: Terminal): string[] {
  const { time, type, finding, explainedBy } = event;
  const start = `${formatTime(time)}  ${changeOf(event)}`;
  const object = asciiCell(objectName(finding.object));
  const fits = [start, finding.severity, finding.rule, object].join("  ").length <= (terminal.columns ?? Infinity);
  const heading = `${start}  ${coloredStatus(finding.severity, terminal)}  ${finding.rule}`;
  const lines = fits ? [`${heading}  ${object}`] : [heading, INDENT + object];
  if (explainedBy) {
    const cause = `${explainedBy.rule} on ${objectName(explainedBy.object)}`;
    return [...lines, ...paragraph(`It is still there, and follows from ${cause}.`, terminal, INDENT)];
  }
  return type === "RESOLVED" ? lines : [...lines, ...valueLines(finding, INDENT, terminal)];
}
