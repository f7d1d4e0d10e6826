import type { Finding, Report, Severity, Skip } from "../../model/report.ts";
import type {
  AddressChange,
  ChangedFinding,
  Diff,
  PodTurnover,
  Uncompared,
  UnknownFinding,
} from "../../queries/diff/types.ts";
import { resourceOf } from "../../resources/index.ts";
import { kindKey, objectKey } from "../../resources/reference.ts";
import { countOf } from "../../resources/resource.ts";
import { groupBy, sameList, unique } from "../../util/collections.ts";
import { counted } from "../../util/words.ts";
import { ruleViews, type RuleView } from "./causes.ts";
import { type Fact, scopeFact, sourceName, timeText } from "./heading.ts";
import { BRIEF_CAUSES_PER_RULE, BRIEF_ROWS_PER_RULE } from "./report-view.ts";
import { firstOfEachRule, tableView, type TableView } from "./rows.ts";
import { notCheckedSentences, passedOverSentence, summarySentence, unreadBesidesSkips } from "./summary.ts";
import { caveats, leftOutLines, objectName, truncated } from "./wording.ts";

const BRIEF_OBJECTS = 20;
/** Of a longer list, such as a node's blocks, only what differs is shown. */
const MAX_WHOLE_LIST = 4;

/** A diff that is grouped and worded for people. As in a report's view, a format has to escape all of its text. */
export interface DiffView {
  readonly facts: readonly Fact[];
  readonly added: FindingsView;
  readonly resolved: FindingsView;
  readonly changed: ChangesView & Pick<FindingsView, "causes">;
  /** One entry for each reason. */
  readonly unknown: readonly (FindingsView & { readonly reason: string })[];
  readonly addresses: ChangesView;
  readonly summary: readonly string[];
  readonly notChecked: readonly string[];
}

export interface FindingsView extends TableView {
  readonly leftOut: readonly string[];
  readonly causes: readonly RuleView[];
}

export interface ChangesView {
  readonly entries: readonly ChangeView[];
  readonly leftOut: readonly string[];
}

/** What has changed about one object or finding. */
export interface ChangeView {
  readonly object: string;
  /** For a finding, its rule. For an object that only one side has, "new" or "gone". */
  readonly remark?: string;
  readonly severity?: Severity;
  readonly fields: readonly FieldChange[];
}

export interface FieldChange {
  readonly name: string;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export function diffView(diff: Diff, isWide: boolean): DiffView {
  const { before, after, scope, findings } = diff;
  const sideFact = (label: string, { origin, asOf }: Report): Fact => ({
    label,
    value: `${sourceName(origin)} at ${timeText(asOf)}`,
  });
  const causesOf = (some: readonly Finding[]): RuleView[] => ruleViews(some, isWide ? Infinity : BRIEF_CAUSES_PER_RULE);
  return {
    facts: [sideFact("Before", before), sideFact("After", after), scopeFact(scope)],
    added: { ...findingsView(findings.added, isWide), causes: causesOf(findings.added) },
    resolved: findingsView(findings.resolved, isWide),
    changed: { ...changedView(findings.changed, isWide), causes: causesOf(findings.changed.map((pair) => pair.after)) },
    unknown: groupBy(findings.unknown, unknownReason).map((same) => {
      const unknown = same.map(({ finding }) => finding);
      return { ...findingsView(unknown, isWide), reason: unknownReason(same[0]) };
    }),
    addresses: addressesView(diff.addresses, isWide),
    summary: summaryOf(diff),
    notChecked: [
      ...skipSentences(before, after),
      ...uncomparedSentences(diff.uncompared),
      ...noteSentences(before, after),
    ],
  };
}

function firstFew(findings: readonly Finding[], isWide: boolean): Finding[] {
  return firstOfEachRule(findings, isWide ? Infinity : BRIEF_ROWS_PER_RULE);
}

function findingsView(findings: readonly Finding[], isWide: boolean): FindingsView {
  const shown = firstFew(findings, isWide);
  return { ...tableView(shown, []), leftOut: leftOutLines(findings.length - shown.length), causes: [] };
}

function unknownReason({ notCheckedIn, gap }: UnknownFinding): string {
  const start = notCheckedIn === "after" ? "These may still be there" : "These may not be new";
  return `${start}, as they were not checked ${notCheckedIn} (${gap.reason}).`;
}

function changedView(changed: readonly ChangedFinding[], isWide: boolean): ChangesView {
  const later = changed.map(({ after }) => after);
  const shown = new Set(firstFew(later, isWide));
  const entries = changed.filter(({ after }) => shown.has(after)).map(findingChange);
  return { entries, leftOut: leftOutLines(changed.length - shown.size) };
}

function findingChange({ before, after }: ChangedFinding): ChangeView {
  const differences = [
    { name: "severity", before: [before.severity], after: [after.severity] },
    { name: "settling", before: [before.settling ? "yes" : "no"], after: [after.settling ? "yes" : "no"] },
    { name: "field", before: [before.field], after: [after.field] },
    { name: "reported", before: before.reported, after: after.reported },
    { name: "computed", before: before.computed, after: after.computed },
  ].filter((field) => !sameList(field.before, field.after));
  // Otherwise it is the cause that has changed, and the message names that.
  const fields =
    differences.length > 0 ? differences : [{ name: "cause", before: [before.message], after: [after.message] }];
  return {
    object: objectName(after.object),
    remark: after.rule,
    severity: after.severity,
    fields: fields.map(shortened),
  };
}

function addressesView(changes: readonly AddressChange[], isWide: boolean): ChangesView {
  const byObject = groupBy(changes, ({ object }) => objectKey(object));
  const { shown, leftOut } = truncated(byObject, isWide ? Infinity : BRIEF_OBJECTS);
  const entries = shown.map((ofObject): ChangeView => {
    const [{ object, onlyIn }] = ofObject;
    return {
      object: objectName(object),
      remark: onlyIn && { before: "gone", after: "new" }[onlyIn],
      fields: ofObject.map(({ field, before, after }) => shortened({ name: field, before, after })),
    };
  });
  return { entries, leftOut };
}

function shortened(change: FieldChange): FieldChange {
  const { name, before, after } = change;
  const kept = new Set(before.filter((value) => after.includes(value)));
  const isOnlyReordered = kept.size === before.length && kept.size === after.length;
  if (kept.size <= MAX_WHOLE_LIST || isOnlyReordered) return change;
  const rest = (values: readonly string[]): string[] => [
    ...values.filter((value) => !kept.has(value)),
    `${kept.size} others`,
  ];
  return { name, before: rest(before), after: rest(after) };
}

function summaryOf({ after, findings, addresses, uncompared, pods }: Diff): string[] {
  const { added, resolved, changed, unknown, unchangedCount } = findings;
  const counts = [
    `${added.length} added`,
    `${resolved.length} resolved`,
    `${changed.length} changed`,
    unknown.length > 0 ? `${unknown.length} unknown` : [],
    `${unchangedCount} as before`,
  ];
  const moves = addresses.length > 0 ? counted(addresses.length, "change") : "no change";
  const uncomparedCount = unique(uncompared.map(({ object }) => objectKey(object))).length;
  const unseen = uncomparedCount > 0 ? `, but ${counted(uncomparedCount, "object")} could not be compared` : "";
  return [
    `Findings: ${counts.flat().join(", ")}.`,
    `Addresses: ${moves}${unseen}.`,
    ...(pods ? [turnoverSentence(pods)] : []),
    `After: ${summarySentence(after)}`,
  ];
}

function turnoverSentence({ created, deleted, readdressed }: PodTurnover): string {
  return `Pods: ${created} new, ${deleted} gone, ${readdressed} with another IP.`;
}

/** What neither side checked is said once. */
function skipSentences(before: Report, after: Report): string[] {
  const keyOf = ({ rule, reason }: Skip): string => `${rule} ${reason}`;
  const keysBefore = new Set(before.skipped.map(keyOf));
  const sharedKeys = new Set(after.skipped.map(keyOf).filter((key) => keysBefore.has(key)));
  const sentences = (label: string, { skipped, rules }: Report, areShared: boolean): string[] =>
    notCheckedSentences({ rules, skipped: skipped.filter((skip) => sharedKeys.has(keyOf(skip)) === areShared) }, label);
  return [
    ...sentences("Not checked on either side", after, true),
    ...sentences("Not checked before", before, false),
    ...sentences("Not checked after", after, false),
    ...caveats("Not read before", unreadBesidesSkips(before), []),
    ...caveats("Not read after", unreadBesidesSkips(after), []),
  ];
}

function uncomparedSentences(uncompared: readonly Uncompared[]): string[] {
  const groups = groupBy(uncompared, ({ object, field, missingIn, reason }) =>
    JSON.stringify([kindKey(object), field, missingIn, reason]),
  );
  return groups.map((group) => {
    const [{ object, field = "the addresses", missingIn, reason }] = group;
    const objects = group.length === 1 ? objectName(object) : countOf(group.length, resourceOf(object));
    return `Not compared: ${field} of ${objects} (${missingIn}, ${reason}).`;
  });
}

function noteSentences(before: Report, after: Report): string[] {
  const passedOver = passedOverSentence(after);
  return [
    ...(passedOver === undefined ? [] : [`After: ${passedOver}`]),
    ...before.notes.filter((note) => !after.notes.includes(note)).map((note) => `Note on before: ${note}`),
    ...after.notes.map((note) => `${before.notes.includes(note) ? "Note" : "Note on after"}: ${note}`),
  ];
}
