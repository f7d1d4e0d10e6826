import type { Time } from "../model/objects.ts";
import type { Finding, ObjectRef, Report } from "../model/report.ts";
import type { ServiceSpec } from "../model/service-spec.ts";
import type { Gap, Origin } from "../model/source.ts";

// What the commands that answer questions give. Apart from `report`, these are the fields of their JSON.

export type Certainty = "known" | "inferred" | "unknown";

export interface Answer {
  readonly source: Origin;
  readonly asOf: Time;
}

/** An input, or what Kubernetes makes of the inputs before it. */
export interface Step {
  readonly id: string;
  readonly title: string;
  readonly certainty: Certainty;
  readonly values: readonly string[];
  /** Where an input comes from, or what Kubernetes does to get a result. */
  readonly because: string;
  /** Set where the cluster reports the result. */
  readonly reported?: readonly string[];
  /** The rules' verdict on that. Absent if they could not judge. */
  readonly agrees?: boolean;
}

export interface Backend {
  readonly pod: string;
  readonly node?: string;
  readonly ips: readonly string[];
  readonly state: string;
  /** Whether the controller would offer it as ready, and whether the slices do. */
  readonly shouldServe: boolean;
  readonly isOffered?: boolean;
  /** `targetPort` is absent where the pod has no port of that name. */
  readonly ports: readonly { readonly port?: number; readonly protocol: string; readonly targetPort?: number }[];
  readonly findings: readonly Pick<Finding, "rule" | "severity" | "object">[];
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
  readonly steps: readonly Step[];
  readonly backends?: readonly Backend[];
  readonly whatIf?: WhatIf;
  readonly notExamined?: readonly string[];
  readonly report: Report;
}

export interface Sighting {
  readonly address: string;
  readonly object: ObjectRef;
  readonly role: string;
  readonly detail?: string;
}

export interface Range {
  readonly cidr: string;
  readonly type: "service" | "cluster" | "pod";
  readonly node?: string;
  readonly certainty: Exclude<Certainty, "unknown">;
  readonly because: string;
}

export interface Lookup extends Answer {
  readonly query: string;
  readonly namespace?: string;
  readonly holders: readonly Sighting[];
  readonly formerHolders: readonly Sighting[];
  readonly endpoints: readonly Sighting[];
  readonly ranges: readonly Range[];
  readonly unread: readonly Gap[];
  readonly notes: readonly string[];
}

export interface RangeUse extends Range {
  /** Decimal text, as an IPv6 range outgrows a JSON number. `used` is absent where it could not be counted. */
  readonly used?: string;
  readonly total: string;
  /** `IPs`, or a prefix length such as `/24` for blocks. */
  readonly unit: string;
  readonly overlaps: readonly Pick<Range, "cidr" | "type" | "node">[];
}

export type FamilyCounts = Readonly<Record<"IPv4" | "IPv6" | "both" | "none", number>>;

export interface Plan extends Answer {
  readonly ranges: readonly RangeUse[];
  readonly podCIDRs: "used" | "ignored" | "unknown";
  readonly families: Readonly<Partial<Record<"nodes" | "podCIDRs" | "pods" | "services", FamilyCounts>>>;
  readonly unread: readonly Gap[];
  readonly notes: readonly string[];
}

export type Movements = Readonly<Record<"kept" | "allocated" | "released", readonly string[]>>;

export type Outcome = "created" | "changed" | "unchanged" | "no-effect" | "refused" | "panic";

export interface ServiceChange {
  readonly object: ObjectRef;
  readonly outcome: Outcome | "unknown";
  /** With an unknown outcome, the one that the other fields describe. The notes say what it turns on. */
  readonly likeliest?: Outcome;
  readonly before?: ServiceSpec;
  /** Absent if nothing would be stored. */
  readonly after?: ServiceSpec;
  readonly clusterIPs?: Movements;
  readonly nodePorts?: Movements;
  readonly wiped?: readonly string[];
  readonly reason?: string;
  readonly wayRound?: string;
  readonly commands: readonly (readonly string[])[];
  readonly notes: readonly string[];
}

export function isTrouble({ outcome }: ServiceChange): boolean {
  return outcome === "refused" || outcome === "panic" || outcome === "no-effect";
}

export interface Preflight extends Answer {
  readonly services: readonly ServiceChange[];
}
