import type { Finding, ObjectRef, Report } from "../../model/report.ts";
import type { ServiceVerdict, ServingState } from "../../model/verdict.ts";
import type { Redirect } from "../../resources/routes/gateway-route.ts";
import type { Answer, Certainty } from "../answers.ts";

/** One line of an explanation: either an input, or a result that Kubernetes computes from the steps before it. */
export interface Step {
  readonly id: string;
  readonly title: string;
  readonly certainty: Certainty;
  readonly values: readonly string[];
  /** Set if each value is a phrase, which needs a line of its own. */
  readonly hasPhrases?: true;
  /** Where an input comes from, or what Kubernetes does to get a result. */
  readonly because: string;
  /** What the cluster reports for this result, if it reports it. */
  readonly reported?: readonly string[];
  /** Whether the rules accept the reported value. Absent if they could not judge it. */
  readonly agrees?: boolean;
}

export interface Backend {
  readonly pod: string;
  readonly node?: string;
  readonly ips: readonly string[];
  readonly state: string;
  /** A clause that says why it is not Ready, unless `nodeTrouble` does. */
  readonly whyNotReady?: string;
  readonly isOnDeadNode: boolean;
  /** A clause that says so if its node is dead, not Ready or gone. */
  readonly nodeTrouble?: string;
  /** Whether the EndpointSlice controller would list it as ready. */
  readonly shouldServe: boolean;
  /** Whether the slices do list it as ready. Absent if that cannot be seen. */
  readonly isOffered?: boolean;
  /** `targetPort` is absent where the pod has no port of that name. */
  readonly ports: readonly { readonly port?: number; readonly protocol: string; readonly targetPort?: number }[];
  readonly findings: readonly BackendFinding[];
}

/** A finding on a backend or its node. */
export interface BackendFinding extends Pick<Finding, "rule" | "severity" | "object"> {
  /** Whether it could keep the Service's traffic from this backend. */
  readonly bearsOnTraffic: boolean;
}

/** A rule of an Ingress or a route. */
export interface RouteRule {
  /** A request has to meet one of them. */
  readonly matches: readonly string[];
  /** The types of its filters. */
  readonly filters: readonly string[];
  readonly redirect?: Redirect;
  readonly backends: readonly RouteBackend[];
}

export interface RouteBackend {
  readonly object: ObjectRef;
  readonly port?: number | string;
  readonly weight: number;
  /** How its port fares if no network policy is in the way. One with a weight of 0 is `unused`. */
  readonly state: ServingState | "unused";
  /** What is behind the Service, such as "2 of 3 pods ready". */
  readonly values: readonly string[];
  /** A clause. Absent if it serves. */
  readonly because?: string;
}

export interface TypedAddress {
  readonly type: string;
  readonly address: string;
}

export interface PodChange {
  readonly pod: ObjectRef;
  readonly field: "status.podIPs" | "status.hostIP" | "status.hostIPs";
  readonly before: readonly string[];
  readonly after: readonly string[];
}

export interface WhatIf {
  readonly nodeIP: readonly string[];
  /** Whether the answer is about an annotation that the cloud controller cannot read, rather than about a flag. */
  readonly keepsInvalidAnnotation: boolean;
  readonly writer: "kubelet" | "cloud controller";
  readonly outcome: "accepted" | "refused" | "unknown";
  readonly because: string;
  /** With an unknown outcome, these hold on the condition that `because` names. */
  readonly addresses?: readonly TypedAddress[];
  readonly dropped: readonly TypedAddress[];
  readonly hostIPs?: readonly string[];
  readonly pods: readonly PodChange[];
  /** Whether pods that are not listed could change too. */
  readonly mayChangeOtherPods: boolean;
  readonly notes: readonly string[];
}

export interface Explanation extends Answer {
  readonly object: ObjectRef;
  readonly verdict?: ServiceVerdict;
  readonly steps: readonly Step[];
  readonly backends?: readonly Backend[];
  readonly rules?: readonly RouteRule[];
  readonly whatIf?: WhatIf;
  readonly notExamined?: readonly string[];
  readonly report: Report;
}
