import type { AcrossContexts } from "../../model/contexts.ts";
import type { ClusterOverlap, FamilyCounts, FreeBlocks, Plan, RangeUse } from "../../queries/ranges/types.ts";
import { type RangeDocument, rangeDocument } from "./address-lookup.ts";
import { documentHead, type DocumentHead, type GapDocument, gapDocument } from "./common.ts";
import { contextListDocument, type ContextListDocument } from "./context-list.ts";

/** What `ranges` prints as JSON or YAML. */
export interface AddressPlanDocument extends DocumentHead<"AddressPlan">, FreeFields {
  readonly ranges: readonly RangeUseDocument[];
  readonly podCIDRs: "used" | "ignored" | "unknown";
  /** An entry is absent if its objects could not be read. */
  readonly families: {
    readonly nodes?: FamilyCountsDocument;
    readonly podCIDRs?: FamilyCountsDocument;
    readonly pods?: FamilyCountsDocument;
    readonly services?: FamilyCountsDocument;
  };
  readonly dualStack: ConversionDocument;
  readonly unread: readonly GapDocument[];
  readonly notes: readonly string[];
}

/** What it prints for several contexts. */
export interface AddressPlanListDocument extends ContextListDocument<"AddressPlanList">, FreeFields {
  readonly plans: readonly AddressPlanDocument[];
  readonly overlaps: readonly ClusterOverlapDocument[];
}

/** These are present only with --free. */
interface FreeFields {
  /** The first blocks that are free in every cluster that was read. */
  readonly free?: readonly string[];
  /** Why they may still overlap something. */
  readonly unknownRanges?: readonly { readonly context?: string; readonly reason: string }[];
}

export interface ClusterOverlapDocument extends Pick<RangeDocument, "cidr" | "addresses"> {
  readonly ranges: readonly (RangeDocument & { readonly context: string })[];
}

type StepID = "service-range" | "cluster-cidr" | "node-addresses" | "node-ranges" | "pods" | "services";

export interface ConversionDocument {
  readonly steps: readonly {
    readonly id: StepID;
    readonly state: "done" | "to-do" | "unknown" | "not-needed";
    readonly converted?: number;
    readonly total?: number;
  }[];
  readonly next?: StepID;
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

export function addressPlanDocument(plan: Plan, free?: FreeBlocks): AddressPlanDocument {
  const { nodes, podCIDRs, pods, services } = plan.families;
  return {
    ...documentHead("AddressPlan", plan),
    ranges: plan.ranges.map(rangeUseDocument),
    podCIDRs: plan.podCIDRs,
    families: {
      nodes: nodes && familyCountsDocument(nodes),
      podCIDRs: podCIDRs && familyCountsDocument(podCIDRs),
      pods: pods && familyCountsDocument(pods),
      services: services && familyCountsDocument(services),
    },
    dualStack: {
      steps: plan.dualStack.steps.map(({ id, state, converted, total }) => ({ id, state, converted, total })),
      next: plan.dualStack.next,
    },
    ...freeFields(free),
    unread: plan.unread.map(gapDocument),
    notes: plan.notes,
  };
}

export function addressPlanListDocument(
  plans: AcrossContexts<Plan>,
  overlaps: readonly ClusterOverlap[],
  free?: FreeBlocks,
): AddressPlanListDocument {
  return {
    ...contextListDocument("AddressPlanList", plans),
    ...freeFields(free),
    plans: plans.results.map(({ value }) => addressPlanDocument(value, free)),
    overlaps: overlaps.map(({ cidr, addresses, ranges }) => ({
      cidr,
      addresses,
      ranges: ranges.map(({ context, range }) => ({ context, ...rangeDocument(range) })),
    })),
  };
}

function freeFields(free: FreeBlocks | undefined): FreeFields {
  return { free: free?.blocks, unknownRanges: free?.unknown.map(({ context, reason }) => ({ context, reason })) };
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
