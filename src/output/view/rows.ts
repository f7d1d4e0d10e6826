import type { Agreement, Finding, Severity } from "../../model/report.ts";
import { resourceOf } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { traitsOf } from "../../rules/subjects.ts";
import { unique } from "../../util/collections.ts";
import { groupByRule } from "./causes.ts";
import { kindName, objectName } from "./wording.ts";

/** A finding has its severity, or `accepted` if the baseline has it. An object without findings is `ok` or `partial`. */
export type RowStatus = Severity | "accepted" | "ok" | "partial";

/** A finding, or an object without findings. */
export interface Row {
  readonly status: RowStatus;
  /** The object's name. It starts with the kind only if the table has several kinds. */
  readonly object: string;
  readonly rule?: string;
  readonly reported: readonly string[];
  readonly computed: readonly string[];
}

export interface TableView {
  /** The heading of the objects' column: their kind if they share one, and otherwise "Object". */
  readonly objectHeading: string;
  readonly rows: readonly Row[];
}

const MAX_VALUES = 8;
const MEANING_OF_PARTIAL = "Partial: no finding, but some rules were not checked on it.";

export function statusOf({ accepted, severity }: Finding): RowStatus {
  return accepted ? "accepted" : severity;
}

export function tableView(findings: readonly Finding[], agreements: readonly Agreement[]): TableView {
  const kinds = kindsOf([...findings, ...agreements]);
  const sharedKind = kinds.length === 1 ? kinds[0] : undefined;
  const nameOf = sharedKind ? qualifiedName : objectName;
  const findingRows = findings.map((finding): Row => ({
    status: statusOf(finding),
    object: nameOf(finding.object),
    rule: finding.rule,
    reported: finding.reported,
    computed: finding.computed,
  }));
  const agreementRows = agreements.map((agreement): Row => ({
    status: agreement.isPartial ? "partial" : "ok",
    object: nameOf(agreement.object),
    reported: agreement.reported,
    computed: agreement.computed,
  }));
  return { objectHeading: sharedKind ?? "Object", rows: [...findingRows, ...agreementRows] };
}

/** A value that is empty or contains white space is quoted, so that one can see where it starts and ends. */
export function shownValues(values: readonly string[]): string[] {
  const shown = values.slice(0, MAX_VALUES).map((value) => (/^\S+$/.test(value) ? value : `"${value}"`));
  return values.length > MAX_VALUES ? [...shown, `+${values.length - MAX_VALUES} more`] : shown;
}

/** Keeps at most `limit` findings of each rule and severity, in the order that they came in. */
export function firstOfEachRule(findings: readonly Finding[], limit: number): Finding[] {
  const kept = new Set(groupByRule(findings).flatMap((group) => group.slice(0, limit)));
  return findings.filter((finding) => kept.has(finding));
}

/** A row without a finding has no explanation of its own, so these sentences say what its columns mean. */
export function legend(agreements: readonly Agreement[]): string[] {
  const resources = unique(agreements.map(({ object }) => resourceOf(object)));
  const meanings = resources.flatMap((resource) => traitsOf(resource).meaningOfComputed ?? []);
  const sentences = meanings.length > 0 ? [`Where there is no finding, computed is ${meanings.join("; ")}.`] : [];
  if (agreements.some(({ isPartial }) => isPartial)) sentences.push(MEANING_OF_PARTIAL);
  return sentences;
}

function kindsOf(entries: readonly (Finding | Agreement)[]): string[] {
  return unique(entries.map(({ object }) => kindName(object)));
}
