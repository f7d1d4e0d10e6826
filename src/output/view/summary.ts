import { nothingJudged } from "../../model/conclusion.ts";
import { type Finding, type Report, SEVERITIES, type Skip } from "../../model/report.ts";
import { type Gap, withNextStep } from "../../model/source.ts";
import type { ServiceVerdict } from "../../model/verdict.ts";
import { resourceOf } from "../../resources/index.ts";
import { countOf } from "../../resources/resource.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { counted, listedInFull } from "../../util/words.ts";
import { caveats } from "./wording.ts";

/** Up to this many unchecked rules with the same prefix are always named one by one. */
const MAX_NAMED_RULES = 3;

/** For example, "3 nodes and 12 pods inspected: 1 error, 2 warnings." */
export function summarySentence(report: Report): string {
  return `${listedInFull(countsOfObjects(report)) || "No objects"} inspected: ${countsOfFindings(report)}.`;
}

export function countsOfObjects({ inspected }: Report): string[] {
  return Object.entries(inspected).map(([key, count]) => countOf(count, resourceOf({ kind: key })));
}

export function countsOfFindings(report: Report): string {
  const { findings, verdicts = [], hasJudged, unread } = report;
  if (!hasJudged) return "nothing was judged";
  const newFindings = findings.filter(({ accepted }) => !accepted);
  const counts = [...verdictCounts(verdicts), ...severityCounts(newFindings)].join(", ");
  const acceptedCount = findings.length - newFindings.length;
  const where = unread.length > 0 ? " in what could be read" : "";
  const [unjudged] = nothingJudged(report);
  const unseen = unjudged ? `, but ${unjudged.reason}` : "";
  if (acceptedCount === 0) return (counts || `no findings${where}`) + unseen;
  return `${counts || `no new findings${where}`}${unseen}; ${acceptedCount} accepted by the baseline`;
}

/** The states that keep a run from exiting 0, as they are said of one Service and of several. */
const BAD_STATES = {
  fails: ["fails", "fail"],
  partly: ["partly serves", "partly serve"],
  unknown: ["cannot be judged", "cannot be judged"],
} as const;

function verdictCounts(verdicts: readonly ServiceVerdict[]): string[] {
  return Object.entries(BAD_STATES).flatMap(([wanted, [ofOne, ofSeveral]]) => {
    const count = verdicts.filter(({ state }) => state === wanted).length;
    return count === 0 ? [] : `${count} ${count === 1 ? ofOne : ofSeveral}`;
  });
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
    (skips) => `${label}: ${skippedRuleNames(skips, rules).join(", ")} (${withNextStep(skips[0])}).`,
  );
}

/** The reads that went wrong without stopping any rule, so that no rule's line shows them. */
export function unreadBesidesSkips({ unread, skipped }: Pick<Report, "unread" | "skipped">): Gap[] {
  return unread.filter((gap) => !skipped.some(({ reason }) => reason === gap.reason));
}

/** All that a report could not check or read. A user with narrow rights lacks a lot, for which `isShort` has one sentence. */
export function gapSentences(report: Report, isShort: boolean): string[] {
  const isForbidden = ({ code }: Gap): boolean => code === "forbidden";
  const [first, ...others] = report.unread.filter(isForbidden);
  const isFolded = isShort && first !== undefined && others.length > 0;
  const isShown = (gap: Gap): boolean => !isFolded || !isForbidden(gap);
  const sentences = [
    ...notCheckedSentences({ ...report, skipped: report.skipped.filter(isShown) }),
    ...caveats("Not read", unreadBesidesSkips(report).filter(isShown), []),
  ];
  if (!isFolded) return sentences;
  const ruleCount = unique(report.skipped.filter(isForbidden).map(({ rule }) => rule)).length;
  const reasons = `${first.reason}, and ${counted(others.length, "other read")} ${others.length === 1 ? "was" : "were"} forbidden`;
  const folded = ruleCount > 0 ? `Not checked: ${counted(ruleCount, "rule")} (${reasons})` : `Not read: ${reasons}`;
  return [`${folded}; -o wide lists them.`, ...sentences];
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
