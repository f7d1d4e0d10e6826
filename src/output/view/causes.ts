import picocolors from "picocolors";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import { objectKey, qualifiedName } from "../../model/objects.ts";
import type { Finding } from "../../model/report.ts";
import { listed } from "../../util/words.ts";
import { commandLines } from "../terminal/shell.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";

const INDENT = "  ";

/** One explanation for each cause, and at most `limit` for a rule and severity. */
export function formatExplanations(findings: readonly Finding[], limit: number, terminal: Terminal): string[][] {
  return groupBy(findings, ({ rule, severity }) => `${rule} ${severity}`).flatMap((ofRule) => {
    const causes = groupBy(ofRule, ({ cause, settling }) => `${String(settling)} ${cause}`);
    const explanations = causes.slice(0, limit).map((ofCause) => explain(ofCause, terminal));
    const rest = causes.slice(limit).flat();
    if (rest.length > 0) {
      explanations.push(
        paragraph(`${ofRule[0].rule} also fires on ${names(rest)}; -o wide explains each.`, terminal, "", 2),
      );
    }
    return explanations;
  });
}

function names(findings: readonly Finding[]): string {
  return listed(findings.map(({ object }) => qualifiedName(object)));
}

function explain([first, ...others]: NonEmpty<Finding>, terminal: Terminal): string[] {
  const block = (text: string): string[] => paragraph(text, terminal, INDENT);
  // The parties to a clash are in the message already.
  const named = new Set(first.related.map(objectKey));
  const needsNames = others.length > 0 && !others.some(({ object }) => named.has(objectKey(object)));
  const shared = others.length > 0 ? first.sharedRemedy : undefined;
  return [
    picocolors.createColors(terminal.hasColor).bold(first.rule),
    ...block(needsNames ? `${first.message} Likewise ${names(others)}.` : first.message),
    ...block(`Evidence: ${first.evidence.join("; ")}.`),
    ...block(`Fix: ${shared ?? first.remedy}`),
    ...(shared ? [] : first.commands.flatMap((words) => commandLines(words, terminal, INDENT + INDENT))),
  ];
}
