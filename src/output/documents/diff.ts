import type { Report } from "../../model/report.ts";
import type { Diff } from "../../queries/diff/types.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import {
  API_VERSION,
  type DocumentHead,
  gapDocument,
  type GapDocument,
  objectRefDocument,
  type ObjectRefDocument,
  sourceDocument,
} from "./common.ts";
import {
  findingDocument,
  type FindingDocument,
  reportDocument,
  type ReportDocument,
  scopeDocument,
  type ScopeDocument,
} from "./report.ts";

/** What `diff` prints as JSON or YAML. Its `source` and `asOf` are those of the later side. */
export interface DiffDocument extends DocumentHead<"Diff"> {
  readonly scope: ScopeDocument;
  readonly before: SideDocument;
  readonly after: SideDocument;
  readonly findings: {
    readonly added: readonly FindingDocument[];
    readonly resolved: readonly FindingDocument[];
    readonly changed: readonly ChangedFindingDocument[];
    readonly unknown: readonly UnknownFindingDocument[];
  };
  readonly addresses: readonly AddressChangeDocument[];
  readonly notCompared: readonly UncomparedDocument[];
  /** Absent if a side has read no pods. */
  readonly pods?: { readonly created: number; readonly deleted: number; readonly readdressed: number };
  readonly warnings: readonly string[];
}

export type SideDocument = Pick<
  ReportDocument,
  "source" | "asOf" | "inspected" | "skipped" | "passedOver" | "unread" | "notes"
>;

export interface ChangedFindingDocument extends Pick<FindingDocument, "rule" | "object"> {
  readonly before: FindingDocument;
  readonly after: FindingDocument;
}

export interface UnknownFindingDocument extends FindingDocument, GapDocument {
  readonly notCheckedIn: "before" | "after";
}

export interface AddressChangeDocument {
  readonly object: ObjectRefDocument;
  readonly field: string;
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** Present only if the other side does not have the object. */
  readonly onlyIn?: "before" | "after";
}

export interface UncomparedDocument {
  readonly object: ObjectRefDocument;
  readonly field?: string;
  readonly missingIn: "before" | "after";
  readonly reason: string;
}

export function diffDocument(diff: Diff): DiffDocument {
  const { findings, pods } = diff;
  return {
    apiVersion: API_VERSION,
    kind: "Diff",
    version: VERSION,
    source: sourceDocument(diff.after.origin),
    scope: scopeDocument(diff.scope),
    asOf: formatTime(diff.after.asOf),
    before: sideDocument(diff.before),
    after: sideDocument(diff.after),
    findings: {
      added: findings.added.map(findingDocument),
      resolved: findings.resolved.map(findingDocument),
      changed: findings.changed.map(({ before, after }) => ({
        rule: after.rule,
        object: objectRefDocument(after.object),
        before: findingDocument(before),
        after: findingDocument(after),
      })),
      unknown: findings.unknown.map(({ finding, notCheckedIn, gap }) => ({
        ...findingDocument(finding),
        notCheckedIn,
        ...gapDocument(gap),
      })),
    },
    addresses: diff.addresses.map(({ object, field, before, after, onlyIn }) => ({
      object: objectRefDocument(object),
      field,
      before,
      after,
      onlyIn,
    })),
    notCompared: diff.uncompared.map(({ object, field, missingIn, reason }) => ({
      object: objectRefDocument(object),
      field,
      missingIn,
      reason,
    })),
    pods: pods && { created: pods.created, deleted: pods.deleted, readdressed: pods.readdressed },
    warnings: diff.warnings,
  };
}

function sideDocument(report: Report): SideDocument {
  const { source, asOf, inspected, skipped, passedOver, unread, notes } = reportDocument({ ...report, findings: [] });
  return { source, asOf, inspected, skipped, passedOver, unread, notes };
}
