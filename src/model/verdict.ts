import type { ObjectRef } from "./report.ts";
import type { Gap } from "./source.ts";

export type ServingState = "serves" | "partly" | "fails" | "doubtful" | "idle" | "unknown";

/** The links between a client and a pod's port, in the order of a verdict's path. */
export type LinkID = "addresses" | "policies" | "selector" | "backends" | "target-ports" | "network-policy";

/** Something that is, or may be, wrong at one link. */
export interface LinkProblem {
  /** A clause. */
  readonly because: string;
  /** Sentences that explain it further. */
  readonly details?: readonly string[];
  readonly fix?: string;
  /** An object that the fix says to apply. */
  readonly manifest?: object;
  /** Commands that go with the fix, each as its words. */
  readonly commands: readonly (readonly string[])[];
  /** The rule that reports the same thing, if one does. */
  readonly rule?: string;
}

export interface Link {
  readonly id: LinkID;
  /** A link is `unreached` if no connection gets as far as it. */
  readonly state: "ok" | "broken" | "doubtful" | "unknown" | "unreached";
  readonly values: readonly string[];
  readonly problems: readonly LinkProblem[];
}

/** An Ingress, a route, a webhook configuration or an APIService that leads to one port of a Service. */
export interface Referrer {
  readonly object: ObjectRef;
  /** As the object names it. */
  readonly port?: number | string;
  /** The hosts and paths that lead there, or the names of the webhooks. */
  readonly matches: readonly string[];
}

/** Whether a Service can serve. It is plain data, as a report is. */
export interface ServiceVerdict {
  readonly object: ObjectRef;
  readonly state: ServingState;
  readonly certainty: "known" | "inferred" | "unknown";
  /** A clause. */
  readonly because: string;
  readonly path: readonly Link[];
  readonly referrers: readonly Referrer[];
  /** Why there may be more referrers than these. It has no bearing on the state. */
  readonly referrersGap?: Gap;
}
