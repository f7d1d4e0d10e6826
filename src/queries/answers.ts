import type { ObjectRef } from "../model/report.ts";
import type { Origin } from "../model/source.ts";
import type { Time } from "../util/time.ts";

// The types that the answers of all queries share.

export type Certainty = "known" | "inferred" | "unknown";

export interface Answer {
  readonly source: Origin;
  readonly asOf: Time;
}

export interface Range {
  /** For a range that is no CIDR, the smallest one around it. */
  readonly cidr: string;
  /** Set for such a range, as `FIRST-LAST`. */
  readonly addresses?: string;
  readonly type:
    "service" | "cluster" | "pod" | "pool" | "block" | "load-balancer" | "secondary" | "internal" | "reserved";
  readonly node?: string;
  /** For a network's pool or block, a short name that starts with the network's. */
  readonly name?: string;
  /** What defines a network's pool. */
  readonly object?: ObjectRef;
  readonly certainty: Exclude<Certainty, "unknown">;
  readonly because: string;
}
