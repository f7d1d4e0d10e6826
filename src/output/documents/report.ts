import type { AcrossContexts } from "../../model/contexts.ts";
import type { Finding, PassedOver, Report, ReportScope, Skip } from "../../model/report.ts";
import { formatTime } from "../../util/time.ts";
import { REPORT_FORMAT, VERSION } from "../../util/version.ts";
import { commandText } from "../terminal/shell.ts";
import {
  API_VERSION,
  type DocumentHead,
  gapDocument,
  type GapDocument,
  objectRefDocument,
  type ObjectRefDocument,
  sourceDocument,
} from "./common.ts";
import { contextListDocument, type ContextListDocument } from "./context-list.ts";
import { verdictDocument, type VerdictDocument } from "./verdict.ts";

/** What `pods`, `nodes`, `services` and `all` print as JSON or YAML. */
export interface ReportDocument extends DocumentHead<"Report"> {
  /** Tells a later release how to read it as a baseline. */
  readonly format: number;
  readonly scope: ScopeDocument;
  /** The number of objects that were inspected, by kind. The key of a custom resource is `KIND.GROUP`. */
  readonly inspected: Readonly<Record<string, number>>;
  /** Present only if one Service was named. */
  readonly verdict?: VerdictDocument;
  /** Present only if several were. */
  readonly verdicts?: readonly VerdictDocument[];
  readonly findings: readonly FindingDocument[];
  readonly skipped: readonly SkipDocument[];
  readonly passedOver: readonly PassedOverDocument[];
  /** Present only if files lack objects in scope because a read failed or was forbidden. */
  readonly unread?: readonly GapDocument[];
  readonly notes: readonly string[];
  /** Present only if the run has read a UID that tells the cluster from others. */
  readonly cluster?: { readonly serviceUID?: string; readonly nodeUIDs: readonly string[] };
}

/** What they print for several contexts. */
export interface ReportListDocument extends ContextListDocument<"ReportList"> {
  readonly reports: readonly ReportDocument[];
}

export interface ScopeDocument {
  readonly allNamespaces: boolean;
  readonly namespace?: string;
  readonly names?: readonly string[];
  readonly selector?: string;
}

export interface FindingDocument {
  readonly rule: string;
  readonly severity: "error" | "warning" | "info";
  readonly object: ObjectRefDocument;
  readonly field: string;
  readonly reported: readonly string[];
  readonly computed: readonly string[];
  readonly message: string;
  readonly remedy: string;
  /** Each command is one line, quoted for a POSIX shell. */
  readonly commands: readonly string[];
  readonly evidence: readonly string[];
  readonly related: readonly ObjectRefDocument[];
  /** What a baseline matches, besides the rule, the object and the severity. */
  readonly signature: readonly string[];
  /** The findings that this one hides. */
  readonly explains: readonly HiddenFindingDocument[];
  readonly settling?: true;
  readonly accepted?: true;
}

export type HiddenFindingDocument = Pick<FindingDocument, "rule" | "severity" | "object" | "signature">;

export interface SkipDocument extends GapDocument {
  readonly rule: string;
  /** The objects that were not checked. It is present only if the rule did run on others. */
  readonly objects?: { readonly kind: string; readonly group?: string; readonly count: number };
}

export interface PassedOverDocument {
  readonly kind: string;
  readonly group?: string;
  readonly reason: string;
  readonly count: number;
}

export function reportDocument(report: Report): ReportDocument {
  const verdicts = report.verdicts?.map(verdictDocument);
  const { serviceUID, nodeUIDs = [] } = report.cluster ?? {};
  const namesOne = report.scope.names.length === 1 && verdicts?.length === 1;
  return {
    apiVersion: API_VERSION,
    kind: "Report",
    version: VERSION,
    format: REPORT_FORMAT,
    source: sourceDocument(report.origin),
    scope: scopeDocument(report.scope),
    asOf: formatTime(report.asOf),
    inspected: Object.fromEntries(Object.entries(report.inspected)),
    verdict: namesOne ? verdicts[0] : undefined,
    verdicts: !namesOne && verdicts?.length ? verdicts : undefined,
    findings: report.findings.map(findingDocument),
    skipped: report.skipped.map(skipDocument),
    passedOver: report.passedOver.map(passedOverDocument),
    unread: report.unread.length > 0 ? report.unread.map(gapDocument) : undefined,
    notes: report.notes,
    cluster: serviceUID !== undefined || nodeUIDs.length > 0 ? { serviceUID, nodeUIDs } : undefined,
  };
}

export function reportListDocument(across: AcrossContexts<Report>): ReportListDocument {
  const reports = across.results.map(({ value }) => reportDocument(value));
  return { ...contextListDocument("ReportList", across), reports };
}

export function scopeDocument(scope: ReportScope): ScopeDocument {
  return {
    allNamespaces: scope.namespace === undefined,
    namespace: scope.namespace,
    names: scope.names.length > 0 ? scope.names : undefined,
    selector: scope.selector,
  };
}

export function findingDocument(finding: Finding): FindingDocument {
  return {
    rule: finding.rule,
    severity: finding.severity,
    object: objectRefDocument(finding.object),
    field: finding.field,
    reported: finding.reported,
    computed: finding.computed,
    message: finding.message,
    remedy: finding.remedy,
    commands: finding.commands.map(commandText),
    evidence: finding.evidence,
    related: finding.related.map(objectRefDocument),
    signature: finding.signature,
    explains: (finding.explains ?? []).map(({ rule, severity, object, signature = [] }) => ({
      rule,
      severity,
      object: objectRefDocument(object),
      signature,
    })),
    settling: finding.settling || undefined,
    accepted: finding.accepted || undefined,
  };
}

export function skipDocument(skip: Skip): SkipDocument {
  return {
    rule: skip.rule,
    code: skip.code,
    reason: skip.reason,
    objects: skip.objects && { kind: skip.objects.kind, group: skip.objects.group, count: skip.objects.count },
  };
}

function passedOverDocument(passedOver: PassedOver): PassedOverDocument {
  return { kind: passedOver.kind, group: passedOver.group, reason: passedOver.reason, count: passedOver.count };
}
