import { Node } from "../resources/core/node.ts";
import { Service } from "../resources/core/service.ts";
import { isOlder, objectKey } from "../resources/reference.ts";
import { unique } from "../util/collections.ts";
import type { ClusterMarks, Finding, KnownFinding } from "./report.ts";
import type { Snapshot } from "./snapshot.ts";

/** An earlier report, whose findings are accepted. */
export interface Baseline {
  readonly path: string;
  /** Absent if it was made from files that name no context. */
  readonly context?: string;
  /** Set if the server was not the context's own. */
  readonly server?: string;
  readonly cluster: ClusterMarks;
  /** Those that it shows, and those that they hide. */
  readonly findings: readonly KnownFinding[];
}

/** What a baseline's file holds: one report, or the reports of several contexts. */
export interface BaselineFile {
  readonly path: string;
  readonly isList: boolean;
  readonly reports: readonly Baseline[];
}

/** As long as one of these nodes is left, it is among the oldest of a later run too. */
const MARKING_NODES = 3;

export function marksOf(cluster: Snapshot): ClusterMarks {
  const nodes = cluster.all(Node).sort((a, b) => (isOlder(a, b) ? -1 : 1));
  return {
    serviceUID: cluster.get(Service, "kubernetes", "default")?.uid,
    nodeUIDs: nodes.slice(0, MARKING_NODES).flatMap(({ uid }) => uid ?? []),
  };
}

/** The other rules on pods report what every new pod has anew, such as its IP. */
const POD_RULES_WITH_LASTING_VALUES = [
  "pod-ip-duplicate",
  "pod-secondary-ip-duplicate",
  "pod-host-ip",
  "pod-host-network-ip",
  "pod-host-port-clash",
  "pod-bandwidth",
];

interface Fault extends Pick<Finding, "rule" | "object" | "field" | "reported" | "computed" | "related"> {
  readonly conflictsWith?: readonly string[];
}

/**
 * What tells a fault from another of the same rule and object: the field, the wrong values in it, and what a pool
 * overlaps. Users store this, so it holds no prose and nothing that a rollout changes.
 */
export function signatureOf({ rule, object, field, reported, computed, related, conflictsWith = [] }: Fault): string[] {
  const hasLastingValues =
    object.kind === "Pod" ? POD_RULES_WITH_LASTING_VALUES.includes(rule) : rule !== "service-endpoint-missing";
  const right = new Set(computed);
  const wrong = hasLastingValues ? reported.filter((value) => !right.has(value)) : [];
  // Nodes come and go, and a pool that holds the address of one more has no new fault.
  const overlapped =
    rule === "pool-overlap" ? related.map((ref) => (ref.kind === "Node" ? "nodes" : objectKey(ref))) : [];
  return unique([field, ...wrong, ...[...overlapped, ...conflictsWith].map((other) => `with ${other}`)]);
}
