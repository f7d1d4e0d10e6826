import type {
  Backend,
  Explanation,
  PodChange,
  RouteBackend,
  RouteRule,
  Step,
  TypedAddress,
  WhatIf,
} from "../../queries/explain/types.ts";
import {
  documentHead,
  type DocumentHead,
  type GapDocument,
  gapDocument,
  objectRefDocument,
  type ObjectRefDocument,
} from "./common.ts";
import { findingDocument, type FindingDocument, skipDocument, type SkipDocument } from "./report.ts";
import { verdictDocument, type VerdictDocument } from "./verdict.ts";

/** What `explain` prints as JSON or YAML. */
export interface ExplanationDocument extends DocumentHead<"Explanation"> {
  readonly object: ObjectRefDocument;
  readonly verdict?: VerdictDocument;
  readonly steps: readonly StepDocument[];
  readonly backends?: readonly BackendDocument[];
  readonly rules?: readonly RouteRuleDocument[];
  readonly whatIf?: WhatIfDocument;
  readonly notExamined?: readonly string[];
  readonly findings: readonly FindingDocument[];
  readonly skipped: readonly SkipDocument[];
  readonly unread?: readonly GapDocument[];
  readonly notes: readonly string[];
}

export interface StepDocument {
  readonly id: string;
  readonly title: string;
  readonly certainty: "known" | "inferred" | "unknown";
  readonly values: readonly string[];
  readonly because: string;
  readonly reported?: readonly string[];
  readonly agrees?: boolean;
}

export interface BackendDocument {
  readonly pod: string;
  readonly node?: string;
  readonly ips: readonly string[];
  readonly state: string;
  readonly whyNotReady?: string;
  readonly nodeTrouble?: string;
  readonly shouldServe: boolean;
  readonly isOffered?: boolean;
  readonly ports: readonly { readonly port?: number; readonly protocol: string; readonly targetPort?: number }[];
  readonly findings: readonly BackendFindingDocument[];
}

export interface BackendFindingDocument extends Pick<FindingDocument, "rule" | "severity" | "object"> {
  readonly bearsOnTraffic: boolean;
}

/** A rule of an Ingress or a route. */
export interface RouteRuleDocument {
  readonly matches: readonly string[];
  readonly filters: readonly string[];
  readonly redirect?: RedirectDocument;
  readonly backends: readonly RouteBackendDocument[];
}

export interface RedirectDocument {
  readonly status: number;
  readonly scheme?: string;
  readonly host?: string;
}

export interface RouteBackendDocument {
  readonly object: ObjectRefDocument;
  readonly port?: number | string;
  readonly weight: number;
  readonly state: VerdictDocument["state"] | "unused";
  readonly values: readonly string[];
  readonly because?: string;
}

export interface WhatIfDocument {
  readonly nodeIP: readonly string[];
  readonly writer: "kubelet" | "cloud controller";
  readonly outcome: "accepted" | "refused" | "unknown";
  readonly because: string;
  readonly addresses?: readonly NodeAddressDocument[];
  readonly dropped: readonly NodeAddressDocument[];
  readonly hostIPs?: readonly string[];
  readonly pods: readonly PodChangeDocument[];
  readonly mayChangeOtherPods: boolean;
  readonly notes: readonly string[];
}

export interface NodeAddressDocument {
  readonly type: string;
  readonly address: string;
}

export interface PodChangeDocument {
  readonly pod: ObjectRefDocument;
  readonly field: "status.podIPs" | "status.hostIP" | "status.hostIPs";
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export function explanationDocument(explanation: Explanation): ExplanationDocument {
  const { report } = explanation;
  return {
    ...documentHead("Explanation", explanation),
    object: objectRefDocument(explanation.object),
    verdict: explanation.verdict && verdictDocument(explanation.verdict),
    steps: explanation.steps.map(stepDocument),
    backends: explanation.backends?.map(backendDocument),
    rules: explanation.rules?.map(routeRuleDocument),
    whatIf: explanation.whatIf && whatIfDocument(explanation.whatIf),
    notExamined: explanation.notExamined,
    findings: report.findings.map(findingDocument),
    skipped: report.skipped.map(skipDocument),
    unread: report.unread.length > 0 ? report.unread.map(gapDocument) : undefined,
    notes: report.notes,
  };
}

function stepDocument(step: Step): StepDocument {
  return {
    id: step.id,
    title: step.title,
    certainty: step.certainty,
    values: step.values,
    because: step.because,
    reported: step.reported,
    agrees: step.agrees,
  };
}

function backendDocument(backend: Backend): BackendDocument {
  return {
    pod: backend.pod,
    node: backend.node,
    ips: backend.ips,
    state: backend.state,
    whyNotReady: backend.whyNotReady,
    nodeTrouble: backend.nodeTrouble,
    shouldServe: backend.shouldServe,
    isOffered: backend.isOffered,
    ports: backend.ports.map(({ port, protocol, targetPort }) => ({ port, protocol, targetPort })),
    findings: backend.findings.map(({ rule, severity, object, bearsOnTraffic }) => ({
      rule,
      severity,
      object: objectRefDocument(object),
      bearsOnTraffic,
    })),
  };
}

function routeRuleDocument({ matches, filters, redirect, backends }: RouteRule): RouteRuleDocument {
  return {
    matches,
    filters,
    redirect: redirect && { status: redirect.status, scheme: redirect.scheme, host: redirect.host },
    backends: backends.map(routeBackendDocument),
  };
}

function routeBackendDocument({ object, port, weight, state, values, because }: RouteBackend): RouteBackendDocument {
  return { object: objectRefDocument(object), port, weight, state, values, because };
}

function whatIfDocument(whatIf: WhatIf): WhatIfDocument {
  return {
    nodeIP: whatIf.nodeIP,
    writer: whatIf.writer,
    outcome: whatIf.outcome,
    because: whatIf.because,
    addresses: whatIf.addresses?.map(nodeAddressDocument),
    dropped: whatIf.dropped.map(nodeAddressDocument),
    hostIPs: whatIf.hostIPs,
    pods: whatIf.pods.map(podChangeDocument),
    mayChangeOtherPods: whatIf.mayChangeOtherPods,
    notes: whatIf.notes,
  };
}

function nodeAddressDocument({ type, address }: TypedAddress): NodeAddressDocument {
  return { type, address };
}

function podChangeDocument(change: PodChange): PodChangeDocument {
  return { pod: objectRefDocument(change.pod), field: change.field, before: change.before, after: change.after };
}
