import type { CIDR } from "../../address/cidr.ts";
import type { Span } from "../../address/span.ts";
import type { Gap } from "../../model/source.ts";
import type { Answer, Range } from "../answers.ts";

export interface RangeUse extends Range {
  /** Decimal text, as an IPv6 range outgrows a JSON number. `used` is absent where it could not be counted. */
  readonly used?: string;
  readonly total: string;
  /** `IPs`, or a prefix length such as `/24` for blocks. */
  readonly unit: string;
  /** Why it gives out no more addresses, if so. The total of a Service range is then what is used. */
  readonly closed?: string;
  /** How many of the used addresses have leaked, where an IPAM shows that. */
  readonly leaked?: number;
  readonly overlaps: readonly Pick<Range, "cidr" | "addresses" | "type" | "node" | "name">[];
}

export type FamilyCounts = Readonly<Record<"IPv4" | "IPv6" | "both" | "none", number>>;

export interface Plan extends Answer {
  readonly ranges: readonly RangeUse[];
  readonly podCIDRs: "used" | "ignored" | "unknown";
  readonly families: Readonly<Partial<Record<"nodes" | "podCIDRs" | "pods" | "services", FamilyCounts>>>;
  readonly dualStack: Conversion;
  /** What a new range has to keep clear of. It is empty unless free blocks are wanted. */
  readonly taken: readonly Span[];
  /** Why the cluster may have more ranges. */
  readonly unknown: readonly Gap[];
  readonly unread: readonly Gap[];
  readonly notes: readonly string[];
}

export interface Conversion {
  /** False for a cluster that shows no sign of a second family. */
  readonly hasBegun: boolean;
  readonly steps: readonly ConversionStep[];
  readonly next?: ConversionStep["id"];
}

export interface ConversionStep {
  readonly id: "service-range" | "cluster-cidr" | "node-addresses" | "node-ranges" | "pods" | "services";
  readonly state: "done" | "to-do" | "unknown" | "not-needed";
  /** For a step that is taken object by object, how many have both families, and how many there are. */
  readonly converted?: number;
  readonly total?: number;
}

/** Addresses that ranges of different clusters share. */
export interface ClusterOverlap extends Pick<Range, "cidr" | "addresses"> {
  readonly ranges: readonly { readonly context: string; readonly range: Range }[];
}

export interface FreeRequest {
  readonly within: CIDR;
  /** The prefix length of the blocks. */
  readonly length: number;
}

export interface FreeBlocks extends FreeRequest {
  readonly blocks: readonly string[];
  /** Set if some blocks overlap nothing known, but none is given because they may overlap what is unknown. */
  readonly isWithheld: boolean;
  readonly unknown: readonly { readonly context?: string; readonly reason: string }[];
}
