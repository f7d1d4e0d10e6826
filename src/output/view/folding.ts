import type { Finding, Report } from "../../model/report.ts";
import { resourceOf } from "../../resources/index.ts";
import { objectKey, qualifiedName } from "../../resources/reference.ts";
import { countOf } from "../../resources/resource.ts";
import { groupByRule } from "./causes.ts";

/** This many infos still fit on one screen with their explanations. */
const MAX_UNFOLDED = 2;
const MAX_NAMES = 2;

/**
 * The infos that a brief report only counts. In a sweep that is all of them, if they are many or would push an error or
 * a warning off the screen. Whoever names objects or a single rule has asked for the details.
 */
export function foldedInfos(findings: readonly Finding[], { scope, rules, verdicts }: Report): Set<Finding> {
  if (verdicts) {
    const inPaths = verdicts.flatMap(({ object, path }) =>
      path.flatMap(({ problems }) => problems.map(({ rule = "" }) => `${rule} ${objectKey(object)}`)),
    );
    // A single Service's path is shown, and has explained these already.
    const isInPath = ({ rule, object }: Finding): boolean => inPaths.includes(`${rule} ${objectKey(object)}`);
    return new Set(
      verdicts.length === 1 ? findings.filter((finding) => finding.severity === "info" && isInPath(finding)) : [],
    );
  }
  if (scope.names.length > 0 || rules.length === 1) return new Set();
  // A finding that is settling may be about to become an error or a warning.
  const infos = findings.filter(({ severity, afterGrace }) => (afterGrace?.severity ?? severity) === "info");
  return new Set(infos.length > MAX_UNFOLDED || infos.length < findings.length ? infos : []);
}

/** One line for each rule, such as "service-local-policy on 5 Services: a/b, a/c, ...". */
export function foldedLines(folded: ReadonlySet<Finding>): string[] {
  return groupByRule([...folded]).map((group) => {
    const [{ rule, object }] = group;
    const names = group.slice(0, MAX_NAMES).map((finding) => qualifiedName(finding.object));
    if (group.length <= MAX_NAMES) return `${rule} on ${names.join(" and ")}`;
    return `${rule} on ${countOf(group.length, resourceOf(object))}, such as ${names[0] ?? ""}`;
  });
}
