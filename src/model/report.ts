import type { Time } from "../util/time.ts";
import { type InspectedKind, type Kind, objectKey, qualifiedName } from "./objects.ts";
import type { Gap, Origin, Place } from "./source.ts";

/** Most severe first. */
export const SEVERITIES = ["error", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, threshold: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);
}

export const MAX_RELATED = 20;

export interface ObjectRef {
  readonly kind: Kind;
  readonly namespace?: string;
  readonly name: string;
  readonly owner?: string;
}

export function refTo({ kind, namespace, name }: ObjectRef): ObjectRef {
  return { kind, ...(namespace !== undefined && { namespace }), name };
}

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly object: ObjectRef;
  readonly field: string;
  readonly reported: readonly string[];
  /** Empty where no single right value exists. */
  readonly computed: readonly string[];
  readonly message: string;
  readonly remedy: string;
  /** Commands that go with the remedy, each as its words. */
  readonly commands: readonly (readonly string[])[];
  readonly evidence: readonly string[];
  readonly related: readonly ObjectRef[];
  readonly settling: boolean;
  /** Whether the baseline has it already. */
  readonly accepted?: boolean;
  /** Findings of one rule with the same cause need only one explanation. */
  readonly cause: string;
  /** Stands in for the remedy and its commands in such an explanation, where they would suit only one object. */
  readonly sharedRemedy?: string;
  /** The other objects that were compared with this one, and the addresses in question, for a second look. */
  readonly turnsOn: readonly Place[];
  readonly disputed?: readonly string[];
}

export function findingKey(rule: string, object: ObjectRef): string {
  return `${rule} ${objectKey(object)}`;
}

/** What an earlier report says of one finding. */
export type KnownFinding = Pick<Finding, "rule" | "severity" | "object">;

export type FailLevel = Severity | "never";

export interface ExitPolicy {
  readonly failOn: FailLevel;
  readonly allowPartial: boolean;
}

export function failsRun({ severity, accepted }: Finding, failOn: FailLevel): boolean {
  return failOn !== "never" && !accepted && isAtLeast(severity, failOn);
}

let collator: Intl.Collator | undefined;

/** Natural order: node-2 comes before node-10. */
export function compareObjects(a: ObjectRef, b: ObjectRef): number {
  // Loading a collator takes a noticeable while, and a clean run sorts nothing.
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(a.kind, b.kind) || collator.compare(qualifiedName(a), qualifiedName(b));
}

export function compareFindings(a: Finding, b: Finding): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareObjects(a.object, b.object);
}

export interface Skip extends Gap {
  readonly rule: string;
  /** The objects concerned, if the rule ran on others. */
  readonly objects?: { readonly kind: Kind; readonly count: number };
}

export interface PassedOver {
  readonly kind: Kind;
  readonly reason: string;
  readonly count: number;
}

/** An object without findings, with what was compared. */
export interface Agreement {
  readonly object: ObjectRef;
  readonly reported: readonly string[];
  readonly computed: readonly string[];
  /** Whether some rule was not checked on it. */
  readonly isPartial: boolean;
}

export interface ReportScope {
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly names: readonly string[];
  readonly selector?: string;
}

export interface Report {
  readonly origin: Origin;
  readonly scope: ReportScope;
  readonly asOf: Time;
  readonly inspected: Readonly<Partial<Record<InspectedKind, number>>>;
  /** The ids of the rules that were chosen. */
  readonly rules: readonly string[];
  readonly findings: readonly Finding[];
  readonly skipped: readonly Skip[];
  readonly passedOver: readonly PassedOver[];
  /** What the scope kept from view. */
  readonly notes: readonly string[];
  /** Worked out on demand, as only the wide table shows them. */
  readonly agreements: () => Agreement[];
}
