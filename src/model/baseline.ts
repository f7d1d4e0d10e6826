import type { Finding, KnownFinding } from "./report.ts";

/** A finding of the report that serves as a baseline. The first reports of format v1 have no `explains`. */
export type BaselineEntry = KnownFinding & Pick<Finding, "explains" | "related" | "evidence">;

/** An earlier report, whose findings are accepted. */
export interface Baseline {
  readonly findings: readonly BaselineEntry[];
  /** The rules of the release that wrote it. The first reports do not list them, and had `FIRST_RULES`. */
  readonly knownRules?: readonly string[];
}

/** What a baseline's file holds: one report, or the reports of several contexts. */
export interface BaselineFile {
  readonly path: string;
  readonly isList: boolean;
  readonly reports: readonly (Baseline & { readonly context?: string })[];
}

/** The rules of the releases whose reports do not list any. This list never changes. */
export const FIRST_RULES: readonly string[] = [
  "pod-ip-order",
  "pod-ip-primary",
  "pod-ip-invalid",
  "pod-ip-missing",
  "pod-ip-duplicate",
  "pod-ip-outside-cidr",
  "pod-ip-family-missing",
  "pod-host-ip",
  "pod-host-network-ip",
  "pod-sandbox-condition",
  "pod-sandbox-stuck",
  "pod-bandwidth",
  "pod-downward-api",
  "pod-hosts-file",
  "node-ip-invalid",
  "node-ip-unmatched",
  "node-ip-not-primary",
  "node-address-missing",
  "node-address-invalid",
  "node-address-duplicate",
  "node-address-in-cidr",
  "node-uninitialized",
  "node-network-unavailable",
  "node-network-not-ready",
  "node-cidr-invalid",
  "node-cidr-missing",
  "node-cidr-family-missing",
  "node-cidr-overlap",
  "node-cidr-outside-cluster",
  "node-cidr-capacity",
  "service-cluster-ip-invalid",
  "service-ip-families",
  "service-external-name",
  "service-headless-conversion",
  "service-cluster-ip-range",
  "service-cluster-ip-duplicate",
  "service-ip-allocation",
  "service-range-overlap",
  "service-node-port-duplicate",
  "service-external-ip-is-node",
  "service-endpoint-stale",
  "service-endpoint-missing",
  "service-backend-omitted",
];
