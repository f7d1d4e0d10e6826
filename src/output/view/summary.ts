import { groupBy } from "../../util/collections.ts";
import { countOf } from "../../model/kinds.ts";
import type { InspectedKind } from "../../model/objects.ts";
import { type Report, SEVERITIES, type Skip } from "../../model/report.ts";
import { counted, listed } from "../../util/words.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";

/** The closing lines: what was looked at, what was found, and what was not looked at. */
export function formatSummary(report: Report, terminal: Terminal): string[] {
  const passedOver = report.passedOver.map(({ kind, count, reason }) => `${countOf(count, kind)} (${reason})`);
  return [
    countLine(report),
    ...(passedOver.length > 0 ? [`Passed over as not live: ${passedOver.join(", ")}.`] : []),
    ...groupBy(report.skipped, ({ reason }) => reason).map(
      (skips) => `Not checked: ${ruleList(skips, report.rules)} (${skips[0].reason}).`,
    ),
    ...report.notes.map((note) => `Note: ${note}`),
  ].flatMap((line) => paragraph(line, terminal, "", 2));
}

function countLine({ inspected, findings: all }: Report): string {
  const findings = all.filter(({ accepted }) => !accepted);
  const objects = Object.entries(inspected).map(([kind, count]) => countOf(count, kind as InspectedKind));
  const settling = findings.filter((finding) => finding.settling).length;
  const tallies = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    if (count === 0) return [];
    return severity === "info"
      ? `${count} info${settling > 0 ? ` (${settling} settling)` : ""}`
      : counted(count, severity);
  });
  const accepted = all.length - findings.length;
  if (accepted === 0) return `${listed(objects)} inspected: ${tallies.join(", ") || "no findings"}.`;
  return `${listed(objects)} inspected: ${tallies.join(", ") || "no new findings"}; ${accepted} accepted by the baseline.`;
}

/** Names each rule, unless it is all of a kind's rules or many that do not apply. */
function ruleList(skips: readonly Skip[], chosen: readonly string[]): string {
  const prefixOf = (rule: string): string => rule.replace(/-.*/, "-*");
  const names = groupBy(skips, ({ rule }) => prefixOf(rule)).flatMap((family) => {
    const [{ rule, code, objects }] = family;
    const isAll = family.length === chosen.filter((id) => prefixOf(id) === prefixOf(rule)).length;
    const on = (skip: Pick<Skip, "objects">): string =>
      skip.objects ? ` on ${countOf(skip.objects.count, skip.objects.kind)}` : "";
    const isAlike = family.every((skip) => on(skip) === on({ objects }));
    if (family.length > 3 && isAlike && (isAll || code === "not-applicable"))
      return `${isAll ? "all" : family.length} ${prefixOf(rule)} rules${on({ objects })}`;
    return family.map((skip) => skip.rule + on(skip));
  });
  return names.join(", ");
}
