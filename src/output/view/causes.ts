import type { Finding } from "../../model/report.ts";
import { objectKey, qualifiedName } from "../../resources/reference.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";

/** The explanations for the findings of one rule and severity. */
export interface RuleView {
  readonly rule: string;
  readonly explained: readonly CauseView[];
  /** Names the objects whose findings are not explained. It is absent if all of them are. */
  readonly leftOut?: string;
}

/** One explanation, which serves all the findings that have the same cause. */
export interface CauseView {
  readonly message: string;
  readonly evidence: string;
  readonly fix: string;
  /** The commands that carry out the fix. Each is a list of words, which a format has to quote for the shell. */
  readonly commands: readonly (readonly string[])[];
}

/** Groups findings by rule and severity. */
export function groupByRule(findings: readonly Finding[]): NonEmpty<Finding>[] {
  return groupBy(findings, ({ rule, severity }) => `${rule} ${severity}`);
}

/** Explains each cause once, and at most `limit` causes for each rule and severity. */
export function ruleViews(findings: readonly Finding[], limit: number): RuleView[] {
  return groupByRule(findings).map((group) => {
    const { rule } = group[0];
    const causes = groupBy(group, ({ cause, settling }) => `${String(settling)} ${cause}`);
    const unexplained = causes.slice(limit).flat();
    return {
      rule,
      explained: causes.slice(0, limit).map(causeView),
      leftOut:
        unexplained.length > 0
          ? `${rule} also fires on ${objectNames(unexplained)}; -o wide explains each.`
          : undefined,
    };
  });
}

/** Explains findings that share a cause, in the words of the first of them. */
export function causeView([first, ...others]: NonEmpty<Finding>): CauseView {
  const isShared = others.length > 0;
  // When objects clash with each other, the first one's message already names the others.
  const related = new Set(first.related.map(objectKey));
  const namesOthers = others.some(({ object }) => related.has(objectKey(object)));
  // A finding's own remedy and commands may suit only its own object.
  const sharedRemedy = isShared ? first.sharedRemedy : undefined;
  return {
    message: isShared && !namesOthers ? `${first.message} Likewise ${objectNames(others)}.` : first.message,
    evidence: `Evidence: ${first.evidence.join("; ")}.`,
    fix: `Fix: ${sharedRemedy ?? first.remedy}`,
    commands: sharedRemedy ? [] : first.commands,
  };
}

function objectNames(findings: readonly Finding[]): string {
  return listed(findings.map(({ object }) => qualifiedName(object)));
}
