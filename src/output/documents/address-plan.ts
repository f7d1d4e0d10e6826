import type { FamilyCounts, Plan, RangeUse } from "../../queries/ranges/types.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import { type RangeDocument, rangeDocument } from "./address-lookup.ts";
import { API_VERSION, type DocumentHead, type GapDocument, gapDocument, sourceDocument } from "./common.ts";

/** What `ranges` prints as JSON or YAML. */
export interface AddressPlanDocument extends DocumentHead<"AddressPlan"> {
  readonly ranges: readonly RangeUseDocument[];
  readonly podCIDRs: "used" | "ignored" | "unknown";
  /** An entry is absent if its objects could not be read. */
  readonly families: {
    readonly nodes?: FamilyCountsDocument;
    readonly podCIDRs?: FamilyCountsDocument;
    readonly pods?: FamilyCountsDocument;
    readonly services?: FamilyCountsDocument;
  };
  readonly unread: readonly GapDocument[];
  readonly notes: readonly string[];
}

export interface RangeUseDocument extends RangeDocument {
  /** The counts are decimal strings, because an IPv6 range is too large for a JSON number. */
  readonly used?: string;
  readonly total: string;
  /** Either `IPs` or, where blocks are counted, their prefix length, such as `/24`. */
  readonly unit: string;
  /** Why it gives out no more addresses, if so. For a Service range, `total` then equals `used`. */
  readonly closed?: string;
  /** How many of the used addresses are held for pods or nodes that are gone, where an IPAM shows that. */
  readonly leaked?: string;
  readonly overlaps: readonly Pick<RangeDocument, "cidr" | "addresses" | "type" | "node" | "name">[];
}

export interface FamilyCountsDocument {
  readonly IPv4: number;
  readonly IPv6: number;
  readonly both: number;
  readonly none: number;
}

export function addressPlanDocument(plan: Plan): AddressPlanDocument {
  const { nodes, podCIDRs, pods, services } = plan.families;
  return {
    apiVersion: API_VERSION,
    kind: "AddressPlan",
    version: VERSION,
    source: sourceDocument(plan.source),
    asOf: formatTime(plan.asOf),
    ranges: plan.ranges.map(rangeUseDocument),
    podCIDRs: plan.podCIDRs,
    families: {
      nodes: nodes && familyCountsDocument(nodes),
      podCIDRs: podCIDRs && familyCountsDocument(podCIDRs),
      pods: pods && familyCountsDocument(pods),
      services: services && familyCountsDocument(services),
    },
    unread: plan.unread.map(gapDocument),
    notes: plan.notes,
  };
}

function rangeUseDocument(range: RangeUse): RangeUseDocument {
  return {
    ...rangeDocument(range),
    used: range.used,
    total: range.total,
    unit: range.unit,
    closed: range.closed,
    leaked: range.leaked?.toString(),
    overlaps: range.overlaps.map(({ cidr, addresses, type, node, name }) => ({ cidr, addresses, type, node, name })),
  };
}

function familyCountsDocument(counts: FamilyCounts): FamilyCountsDocument {
  return { IPv4: counts.IPv4, IPv6: counts.IPv6, both: counts.both, none: counts.none };
}
