import { kindKey, type KindRef, type Named, objectKey, qualifiedName } from "../resources/reference.ts";
import { sameList } from "../util/collections.ts";
import type { Time } from "../util/time.ts";
import { listed } from "../util/words.ts";
import type { Gap, Origin, Place } from "./source.ts";
import type { ServiceVerdict } from "./verdict.ts";

/** Most severe first. */
export const SEVERITIES = ["error", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, threshold: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);
}

export const MAX_RELATED = 20;

export interface ObjectRef extends KindRef, Named {
  /** `Kind/name` of the workload that it belongs to. */
  readonly owner?: string;
}

/** A file of checks needs a million of these, so they are built without a spread. */
export function refTo({ kind, group, namespace, name }: ObjectRef): ObjectRef {
  if (group === undefined) return namespace === undefined ? { kind, name } : { kind, namespace, name };
  return namespace === undefined ? { kind, group, name } : { kind, group, namespace, name };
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
  /** What tells it from another fault of the same rule and object. */
  readonly signature: readonly string[];
  /** The findings that it hides, with one entry for all the pods of a workload. */
  readonly explains?: readonly KnownFinding[];
  readonly settling: boolean;
  /** Set if it got no grace period, because the files tell no time but its own. */
  readonly isUndated?: true;
  /** Set while it is settling: what it will be once the grace period is over, and when that is. */
  readonly afterGrace?: Pick<Finding, "severity" | "message"> & { readonly endsAt: Time };
  /** Whether the baseline has it already. */
  readonly accepted?: boolean;
  /** Set if it rests only on the absence of an object from files that may just lack it. It is then an info. */
  readonly unproven?: { readonly wouldBe: Severity; readonly gap: Gap };
  /** Findings of one rule with the same cause need only one explanation. */
  readonly cause: string;
  /** The remedy to give when several findings are explained together, if `remedy` suits only one object. */
  readonly sharedRemedy?: string;
  /** The other objects that the finding depends on. A live run reads them again to confirm it. */
  readonly dependsOn: readonly Place[];
  /** The addresses in question. A second read confirms the finding only if it concerns one of them again. */
  readonly disputed?: readonly string[];
}

/** A finding of these rules is about all objects of a kind. It stays the same finding whichever of them it stands on. */
const RULES_ON_WHOLE_KINDS = ["policy-not-enforced"];

/** The key of what a finding is about, which is its object or that object's kind. */
export function concernKey(rule: string, object: ObjectRef): string {
  return RULES_ON_WHOLE_KINDS.includes(rule) ? kindKey(object) : objectKey(object);
}

export function findingKey(rule: string, object: ObjectRef): string {
  return `${rule} ${concernKey(rule, object)}`;
}

export function keyOfFinding({ rule, object }: Finding): string {
  return findingKey(rule, object);
}

/** What an earlier report says of one finding. */
export type KnownFinding = Pick<Finding, "rule" | "severity" | "object"> & Partial<Pick<Finding, "signature">>;

/** A workload's pods are replaced all the time, so across reports a pod's finding goes by the workload's name. */
export function knownFindingKey({ rule, object }: Pick<Finding, "rule" | "object">): string {
  return findingKey(rule, { ...object, name: object.owner ?? object.name });
}

/** The wording is left out, as it can name and count pods, and so change with every rollout. */
export function saysTheSame(a: Finding, b: Finding): boolean {
  return (
    sameList([a.severity, a.field, a.cause, a.accepted], [b.severity, b.field, b.cause, b.accepted]) &&
    sameList(a.reported, b.reported) &&
    sameList(a.computed, b.computed)
  );
}

let collator: Intl.Collator | undefined;

/** Natural order: node-2 comes before node-10. */
export function compareObjects(a: ObjectRef, b: ObjectRef): number {
  // Loading a collator takes a noticeable while, and a clean run sorts nothing.
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(kindKey(a), kindKey(b)) || collator.compare(qualifiedName(a), qualifiedName(b));
}

export function compareFindings(a: Finding, b: Finding): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareObjects(a.object, b.object);
}

export interface Skip extends Gap {
  readonly rule: string;
  /** The objects concerned, if the rule ran on others. */
  readonly objects?: KindRef & { readonly count: number };
}

/** Objects that were left out because their status is not current, such as finished pods. */
export interface PassedOver extends KindRef {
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

/** How full one range is. A count beyond 2^53, as of IPv6 addresses, is rounded. */
export interface RangeGauge {
  readonly cidr: string;
  readonly type: string;
  readonly unit: string;
  readonly size: number;
  /** Absent if the objects that use the range were not all read. */
  readonly used?: number;
}

export interface ReportScope {
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly names: readonly string[];
  readonly selector?: string;
}

/** The UIDs by which a baseline is known to be of the same cluster as a later run. */
export interface ClusterMarks {
  /** That of the Service `default/kubernetes`. */
  readonly serviceUID?: string;
  /** Those of the oldest nodes. */
  readonly nodeUIDs: readonly string[];
}

/** Plain data that holds no object of the cluster, so it can be kept after the snapshot is gone. */
export interface Report {
  readonly origin: Origin;
  readonly cluster?: ClusterMarks;
  readonly scope: ReportScope;
  readonly asOf: Time;
  readonly serverVersion?: string;
  /** The number of objects in scope, by the key of their resource. */
  readonly inspected: Readonly<Record<string, number>>;
  /** The ids of the rules that were chosen. */
  readonly rules: readonly string[];
  readonly findings: readonly Finding[];
  readonly skipped: readonly Skip[];
  readonly passedOver: readonly PassedOver[];
  /** All that was forbidden, failed, malformed or cut off, and that the answer rests on. */
  readonly unread: readonly Gap[];
  /** False if every object was passed over, or no rule could be checked on any. */
  readonly hasJudged: boolean;
  /** The kinds, in the singular, of which there were objects to judge and none was judged. */
  readonly unjudged: readonly string[];
  /** What the rules could not see because of the scope, or because the input is incomplete. */
  readonly notes: readonly string[];
  /** The objects without findings. Present only if they were asked for, as only the wide table shows them. */
  readonly agreements?: readonly Agreement[];
  /** Present only if metrics were asked for, and the rules on pools ran. */
  readonly ranges?: readonly RangeGauge[];
  /** Whether each Service that was named can serve. */
  readonly verdicts?: readonly ServiceVerdict[];
}

/** The other objects in a clash, if there are any: as many as a report lists, and their names as a phrase. */
export function othersAmong<T extends ObjectRef>(all: readonly T[], own: T): { some: T[]; names: string } | undefined {
  const some = all.slice(0, MAX_RELATED + 1).filter((each) => each !== own);
  return some.length > 0 ? { some, names: listed(some.map(qualifiedName), all.length - 1) } : undefined;
}
