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
  readonly unread: readonly Gap[];
  readonly notes: readonly string[];
}
