import XMLBuilder from "fast-xml-builder";
import { doubtsOf, type ExitPolicy, failsRun, verdictFailsRun } from "../../model/conclusion.ts";
import type { AcrossContexts } from "../../model/contexts.ts";
import { type Finding, type Report, type Skip } from "../../model/report.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import type { ServiceVerdict } from "../../model/verdict.ts";
import { objectKey } from "../../resources/reference.ts";
import { indexBy } from "../../util/collections.ts";
import { printable, unicodeEscape } from "../terminal/escape.ts";
import { commandText } from "../terminal/shell.ts";
import { causeView } from "../view/causes.ts";
import { onSkippedObjects, unreadBesidesSkips } from "../view/summary.ts";
import { verdictSentence } from "../view/verdict.ts";

type Outcome = "failure" | "error" | "skipped" | "system-out";

export interface Case {
  readonly name: string;
  readonly outcome?: Outcome;
  readonly detail?: object | string;
}

interface Suite {
  readonly name: string;
  readonly cases: readonly Case[];
}

const NO_FINDINGS: Case = { name: "no findings" };
const NOTHING_JUDGED: Case = { name: "nothing was judged", outcome: "skipped", detail: "" };

/**
 * Writes one test suite for each rule, and one test case for each finding or skipped check. Verdicts and notes have suites too.
 * A case fails exactly when it would make the command exit with a failure.
 */
export function formatJUnit(report: Report, policy: ExitPolicy): string {
  return toXML(suitesOf(report, policy));
}

/** Puts the context before the name of each suite. A context that was not read has one suite, with an error. */
export function formatJUnitList({ results, failures }: AcrossContexts<Report>, policy: ExitPolicy): string {
  // If no context was read, the run fails even with --allow-partial.
  const failurePolicy = { ...policy, allowPartial: policy.allowPartial && results.length > 0 };
  return toXML([
    ...results.flatMap(({ context, value }) =>
      suitesOf(value, policy).map(({ name, cases }) => ({ name: `${context}/${name}`, cases })),
    ),
    ...failures.map(({ context, reason }) => ({
      name: `${context}/input`,
      cases: [unreadCase({ code: "failed", reason }, failurePolicy)],
    })),
  ]);
}

function suitesOf(report: Report, policy: ExitPolicy): Suite[] {
  const findings = indexBy(report.findings, ({ rule }) => [rule]);
  const suites = report.rules.map((rule) => {
    const cases = [
      ...(findings.get(rule) ?? []).map((finding) => findingCase(finding, policy)),
      ...report.skipped.filter((skip) => skip.rule === rule).map((skip) => skipCase(skip, policy)),
    ];
    return { name: rule, cases: cases.length > 0 ? cases : [report.hasJudged ? NO_FINDINGS : NOTHING_JUDGED] };
  });
  if (report.verdicts?.length)
    suites.push({ name: "verdict", cases: report.verdicts.map((verdict) => verdictCase(verdict, policy)) });
  const doubts = unreadBesidesSkips({ skipped: report.skipped, unread: doubtsOf(report) });
  const inputCases = [...doubts.map((gap) => unreadCase(gap, policy)), ...report.notes.map(noteCase)];
  if (inputCases.length > 0) suites.push({ name: "input", cases: inputCases });
  return suites;
}

export function toXML(suites: readonly Suite[]): string {
  const builder = new XMLBuilder({
    ignoreAttributes: false,
    format: true,
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
  });
  return builder.build({
    "?xml": { "@_version": "1.0", "@_encoding": "UTF-8" },
    testsuites: {
      ...totals(
        "network-inspect",
        suites.flatMap(({ cases }) => cases),
      ),
      testsuite: suites.map(({ name: suite, cases }) => ({
        ...totals(xmlText(suite), cases),
        testcase: cases.map(({ name, outcome, detail }: Case) => ({
          "@_classname": xmlText(suite),
          "@_name": xmlText(name),
          ...(outcome && { [outcome]: detail }),
        })),
      })),
    },
  });
}

function totals(name: string, cases: readonly Case[]): object {
  const count = (wanted: Outcome): number => cases.filter(({ outcome }) => outcome === wanted).length;
  return {
    "@_name": name,
    "@_tests": cases.length,
    "@_failures": count("failure"),
    "@_errors": count("error"),
    "@_skipped": count("skipped"),
  };
}

function findingCase(finding: Finding, { failOn }: ExitPolicy): Case {
  const { severity, field, reported, computed, accepted } = finding;
  const { message, evidence, fix, commands } = causeView([finding]);
  const body = [
    `${severity}${accepted ? " (accepted)" : ""}: ${message}`,
    `Reported ${field}: ${reported.join(", ") || "nothing"}`,
    ...(computed.length > 0 ? [`Computed: ${computed.join(", ")}`] : []),
    evidence,
    fix,
    ...commands.map(commandText),
  ]
    .map(xmlText)
    .join("\n");
  const name = objectKey(finding.object);
  return failsRun(finding, failOn)
    ? { name, outcome: "failure", detail: { "@_type": severity, "@_message": xmlText(message), "#text": body } }
    : { name, outcome: "system-out", detail: body };
}

function verdictCase(verdict: ServiceVerdict, { failOn }: ExitPolicy): Case {
  const name = objectKey(verdict.object);
  const text = xmlText(verdictSentence(verdict));
  return verdictFailsRun(verdict, failOn)
    ? { name, outcome: "failure", detail: { "@_type": verdict.state, "@_message": text } }
    : { name, outcome: "system-out", detail: text };
}

function skipCase(skip: Skip, { allowPartial }: ExitPolicy): Case {
  const { code, reason } = skip;
  return {
    name: `not checked${onSkippedObjects(skip)} (${code})`,
    outcome: isReadFailure(skip) && !allowPartial ? "error" : "skipped",
    detail: { "@_message": xmlText(reason) },
  };
}

function unreadCase({ code, reason }: Gap, { allowPartial }: ExitPolicy): Case {
  return {
    name: `not read (${code})`,
    outcome: allowPartial ? "skipped" : "error",
    detail: { "@_message": xmlText(reason) },
  };
}

function noteCase(note: string, index: number): Case {
  return { name: `note ${index + 1}`, outcome: "system-out", detail: xmlText(note) };
}

/** XML cannot hold most control characters, or U+FFFE and U+FFFF, so they are written as escapes. */
export function xmlText(text: string): string {
  return printable(text).replace(/[\ufffe\uffff]/g, unicodeEscape);
}
