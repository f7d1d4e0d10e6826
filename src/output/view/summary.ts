import { type Finding, type Report, SEVERITIES, type Skip } from "../../model/report.ts";
import { resourceOf } from "../../resources/index.ts";
import { countOf } from "../../resources/resource.ts";
import { groupBy } from "../../util/collections.ts";
import { counted, listed } from "../../util/words.ts";

/** Up to this many unchecked rules with the same prefix are always named one by one. */
const MAX_NAMED_RULES = 3;

/** For example, "3 nodes and 12 pods inspected: 1 error, 2 warnings." */
export function summarySentence(report: Report): string {
  return `${listed(countsOfObjects(report)) || "No objects"} inspected: ${countsOfFindings(report)}.`;
}

export function countsOfObjects({ inspected }: Report): string[] {
  return Object.entries(inspected).map(([key, count]) => countOf(count, resourceOf({ kind: key })));
}

export function countsOfFindings({ findings, hasJudged }: Report): string {
  if (!hasJudged) return "nothing was judged";
  const newFindings = findings.filter(({ accepted }) => !accepted);
  const counts = severityCounts(newFindings).join(", ");
  const acceptedCount = findings.length - newFindings.length;
  if (acceptedCount === 0) return counts || "no findings";
  return `${counts || "no new findings"}; ${acceptedCount} accepted by the baseline`;
}

function severityCounts(findings: readonly Finding[]): string[] {
  const settlingCount = findings.filter(({ settling }) => settling).length;
  return SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    if (count === 0) return [];
    if (severity !== "info") return counted(count, severity);
    return settlingCount > 0 ? `${count} info (${settlingCount} settling)` : `${count} info`;
  });
}

export function passedOverSentence({ passedOver }: Report): string | undefined {
  if (passedOver.length === 0) return undefined;
  const groups = passedOver.map((group) => `${countOf(group.count, resourceOf(group))} (${group.reason})`);
  return `Passed over as not live: ${groups.join(", ")}.`;
}

export function notCheckedSentences(
  { skipped, rules }: Pick<Report, "skipped" | "rules">,
  label: string = "Not checked",
): string[] {
  return groupBy(skipped, ({ reason }) => reason).map(
    (skips) => `${label}: ${skippedRuleNames(skips, rules).join(", ")} (${skips[0].reason}).`,
  );
}

/** Gives a suffix such as " on 3 pods", or an empty one if the rule was not checked on any object. */
export function onSkippedObjects({ objects }: Skip): string {
  return objects ? ` on ${countOf(objects.count, resourceOf(objects))}` : "";
}

/**
 * Names each rule that was skipped. Many rules with the same prefix are summed up instead: as "all pod-* rules" if none
 * of them was checked, or as "5 pod-* rules" if they do not apply to this cluster.
 */
function skippedRuleNames(skips: readonly Skip[], chosenRules: readonly string[]): string[] {
  return groupBy(skips, ({ rule }) => prefixPattern(rule)).flatMap((group) => {
    const [first] = group;
    const pattern = prefixPattern(first.rule);
    const onObjects = onSkippedObjects(first);
    if (group.length > MAX_NAMED_RULES && group.every((skip) => onSkippedObjects(skip) === onObjects)) {
      const chosenCount = chosenRules.filter((rule) => prefixPattern(rule) === pattern).length;
      if (group.length === chosenCount) return `all ${pattern} rules${onObjects}`;
      if (first.code === "not-applicable") return `${group.length} ${pattern} rules${onObjects}`;
    }
    return group.map((skip) => skip.rule + onSkippedObjects(skip));
  });
}

/** For example, `pod-*` for `pod-ip-order`. */
export function prefixPattern(rule: string): string {
  return rule.replace(/-.*/, "-*");
}
