import type { Origin } from "../model/source.ts";
import type { Time } from "../util/time.ts";

// The types that the answers of all queries share.

export type Certainty = "known" | "inferred" | "unknown";

export interface Answer {
  readonly source: Origin;
  readonly asOf: Time;
}

export interface Range {
  readonly cidr: string;
  readonly type: "service" | "cluster" | "pod";
  readonly node?: string;
  readonly certainty: Exclude<Certainty, "unknown">;
  readonly because: string;
}
