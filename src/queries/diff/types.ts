import type { Finding, ObjectRef, Report, ReportScope } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";

export type SideName = "before" | "after";

export interface ChangedFinding {
  readonly before: Finding;
  readonly after: Finding;
}

/** A finding of one side that the other side could not have shown. */
export interface UnknownFinding {
  readonly finding: Finding;
  readonly notCheckedIn: SideName;
  readonly gap: Gap;
}

export interface FindingChanges {
  readonly added: readonly Finding[];
  readonly resolved: readonly Finding[];
  readonly changed: readonly ChangedFinding[];
  readonly unknown: readonly UnknownFinding[];
  /** Counts the findings of the later report that are as they were. */
  readonly unchangedCount: number;
}

export interface AddressChange {
  readonly object: ObjectRef;
  readonly field: string;
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** Set if only one side has the object. */
  readonly onlyIn?: SideName;
}

/** An object with addresses that one side does not show. */
export interface Uncompared {
  readonly object: ObjectRef;
  /** Absent if that goes for the whole object. */
  readonly field?: string;
  readonly missingIn: SideName;
  readonly reason: string;
}

export interface PodTurnover {
  readonly created: number;
  readonly deleted: number;
  /** The pods that stayed, and have other IPs now. */
  readonly readdressed: number;
}

export interface Diff {
  readonly before: Report;
  readonly after: Report;
  readonly scope: ReportScope;
  readonly findings: FindingChanges;
  readonly addresses: readonly AddressChange[];
  readonly uncompared: readonly Uncompared[];
  /** Absent if a side has read no pods. */
  readonly pods?: PodTurnover;
  /** Clauses that say why the comparison may not be the one that was meant. */
  readonly warnings: readonly string[];
}
