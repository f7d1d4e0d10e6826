import { CIDRIndex } from "../../address/cidr-index.ts";
import { cidrOf } from "../../address/cidr.ts";
import { parsedIPs } from "../../address/ip.ts";
import { SpanIndex } from "../../address/span-index.ts";
import { sizeOf, type Span } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Service } from "../../resources/core/service.ts";
import { unique, uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { oncePerSnapshot } from "../fact.ts";
import { canCount } from "../networks/parts.ts";
import type { PoolFault, PoolPart } from "../networks/types.ts";

// What the adapters of MetalLB, Cilium and kube-vip share.

const loadBalancerIPs = oncePerSnapshot((cluster) => {
  const ips = cluster
    .all(Service)
    .flatMap(({ loadBalancer, ingressIPs }) => (loadBalancer ? parsedIPs(ingressIPs) : []));
  return new CIDRIndex(uniqueBy(ips, ({ text }) => text).map((ip) => ({ cidr: cidrOf(ip) })));
});

export function hasLoadBalancerIP(spans: readonly Span[], cluster: Snapshot): boolean {
  return spans.some((span) => loadBalancerIPs(cluster).overlapping(span).length > 0);
}

interface Counting {
  /** The parts of the range that are handed out. */
  readonly usable?: readonly Span[];
  /** Set if IPv4 addresses that end in .0 or .255 are not. */
  readonly skipsBuggyIPs?: boolean;
}

/** Counts a range by the Services that have a load balancer IP in it. One that was set by hand may take up no room. */
export function partInServices(span: Span, cluster: Snapshot, { usable = [span], skipsBuggyIPs }: Counting): PoolPart {
  const count = (spans: readonly Span[]): bigint =>
    spans.reduce((sum, each) => sum + sizeOf(each) - (skipsBuggyIPs ? buggyCount(each) : 0n), 0n);
  const held = usable.flatMap((each) => loadBalancerIPs(cluster).overlapping(each)).map(({ cidr }) => cidr);
  return { span, used: canCount(Service, cluster) ? count(held) : undefined, total: count(usable) };
}

function buggyCount({ family, first, last }: Span): bigint {
  if (family === "IPv6") return 0n;
  const below = (end: bigint): bigint => (end + 255n) / 256n + end / 256n;
  return below(last + 1n) - below(first);
}

interface RefusedOverlap {
  readonly span: Span;
  readonly other: Span;
  /** Whose the other range is, such as "the pool lan". */
  readonly owner: string;
}

/** The ranges of one pool that overlap an earlier one of it. */
export function overlapsWithin(spans: readonly Span[]): RefusedOverlap[] {
  if (spans.length < 2) return [];
  const index = new SpanIndex(spans.map((span, place) => ({ span, place })));
  return spans.flatMap((span, place) => {
    const earlier = index.overlapping(span).find((each) => each.place < place);
    return earlier ? { span, other: earlier.span, owner: "the same pool" } : [];
  });
}

export function overlapFault(found: readonly RefusedOverlap[], effect: string): PoolFault | undefined {
  if (found.length === 0) return undefined;
  return {
    what: `has ${listed(found.map(({ span, other, owner }) => `${span.text}, which overlaps ${other.text} of ${owner}`))}`,
    values: unique(found.map(({ span }) => span.text)),
    overlaps: found.map(({ span, other }) => [span, other]),
    effect,
    remedy: "Take the shared addresses out of one of the two. A Service whose IP is then in no pool gets another.",
  };
}
