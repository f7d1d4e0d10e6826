import { cidrOf, overlaps } from "../../address/cidr.ts";
import type { IP } from "../../address/ip.ts";
import { SpanIndex } from "../../address/span-index.ts";
import { anyOverlap, isWithin, type Span, totalSize } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { ReservedNetwork } from "../../model/source.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { isOlder, objectKey } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodePlan } from "../networks/index.ts";
import { spansOf } from "../networks/parts.ts";
import type { Pool, PoolUse } from "../networks/types.ts";
import { isFromOwnRange, rangesInUse } from "../nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../nodes/pod-cidr-authority.ts";
import { likelyClusterCIDRs } from "../ranges/hints.ts";
import { distinctPools, familyOf, isDistinct } from "./index.ts";
import { reservedNetworksIn } from "./reserved.ts";

// Which ranges overlap. The rules on pools report these overlaps, and `ranges` marks the same ones.

export interface PoolOverlap {
  readonly other: Pool;
  /** Whether both hand out the shared addresses on one network, and neither knows of the other. */
  readonly isHarmful: boolean;
}

export function handedOut(pool: Pool): readonly Span[] {
  return pool.handsOut ?? spansOf(pool);
}

/** Of two pools that overlap, the one whose use comes later here is easier to change, and so is the one reported. */
const BLAME_ORDER: readonly PoolUse[] = ["Services", "pods", "routers", "a secondary network", "load balancers"];

function isToBlame(pool: Pool, other: Pool): boolean {
  if (pool.use !== other.use) return BLAME_ORDER.indexOf(pool.use) > BLAME_ORDER.indexOf(other.use);
  if (Boolean(pool.hasConflict) !== Boolean(other.hasConflict)) return Boolean(pool.hasConflict);
  if (objectKey(pool.object) === objectKey(other.object)) return pool.field > other.field;
  return isOlder(other.object, pool.object);
}

function mayOverlap(pool: Pool, other: Pool): boolean {
  if (pool.system === other.system && [pool, other].some((each) => each.mayOverlapSiblings)) return true;
  // Nothing shows whether a secondary network is the link on which a load balancer announces.
  const uses = [pool.use, other.use];
  return uses.includes("a secondary network") && uses.includes("load balancers");
}

function isReported(pool: Pool, other: Pool): boolean {
  if (pool === other || mayOverlap(pool, other)) return false;
  return pool.isInUse || other.isInUse || (isToBlame(pool, other) ? pool : other).hasConflict === true;
}

/** One of a pool's ranges, as it is written. */
export interface PoolRange {
  readonly pool: Pool;
  readonly range: Span;
}

/** What each pool hands out of each of its ranges. */
const handedOutIndex = oncePerSnapshot((cluster) => {
  const pieces = distinctPools(cluster).flatMap((pool, place) =>
    spansOf(pool).flatMap((range) => piecesOf({ pool, range }).map((span) => ({ pool, range, span, place }))),
  );
  return new SpanIndex(pieces);
});

function piecesOf({ pool, range }: PoolRange): readonly Span[] {
  return pool.handsOut?.filter((span) => overlaps(span, range)) ?? [range];
}

/** The ranges of other pools that this one shares addresses with, where that is worth a finding. */
export function rivalsOf(own: PoolRange, cluster: Snapshot): PoolRange[] {
  if (!isDistinct(own.pool, cluster)) return [];
  const met = piecesOf(own).flatMap((span) => handedOutIndex(cluster).overlapping(span));
  const rivals = met.filter(({ pool }) => isReported(own.pool, pool)).sort((a, b) => a.place - b.place);
  return [...new Map(rivals.map((rival) => [rival.range, rival])).values()];
}

function rangesOf(pool: Pool): PoolRange[] {
  return spansOf(pool).map((range) => ({ pool, range }));
}

/** The pools that this one overlaps, of those pairs for which it is the one to report. */
export function overlapsOfPool(pool: Pool, cluster: Snapshot): PoolOverlap[] {
  const rivals = rangesOf(pool).flatMap((range) => rivalsOf(range, cluster));
  return unique(rivals.map((rival) => rival.pool))
    .filter((other) => isToBlame(pool, other))
    .map((other) => ({ other, isHarmful: isHarmful(pool, other, cluster) }));
}

/** The overlaps for which a pool's controller refuses it. They are findings of pool-invalid. */
export const refusedOverlaps = oncePerSnapshot((cluster): (readonly [PoolRange, PoolRange])[] => {
  const pools = distinctPools(cluster);
  const byRange = new Map(pools.flatMap(rangesOf).map((each) => [each.range, each]));
  return pools
    .flatMap(({ fault }) => fault?.overlaps ?? [])
    .flatMap((pair) => {
      const [one, other] = pair.map((range) => byRange.get(range));
      return one && other ? [[one, other] as const] : [];
    });
});

export interface NodeRange {
  readonly node: Node;
  readonly span: Span;
}

/** The nodes' ranges that no known pool stands for, as where the cluster CIDR is hidden. */
const looseNodeRanges = oncePerSnapshot((cluster) => {
  const isUsed = (node: Node): boolean =>
    !node.isVirtual && (nodePlan(node, cluster) !== undefined || isAuthoritative(podCIDRAuthority(node, cluster)));
  const pools = distinctPools(cluster).filter(({ use }) => use === "pods");
  const index = new SpanIndex(pools.flatMap(spansOf).map((span) => ({ span })));
  const isInPool = (span: Span): boolean => index.overlapping(span).some((each) => isWithin(span, each.span));
  const nodes = cluster.all(Node).filter(isUsed);
  const all = nodes.flatMap((node) => rangesInUse(node, cluster).map((span): NodeRange => ({ node, span })));
  return new SpanIndex(all.filter(({ span }) => !isInPool(span)));
});

/** Those of them that a range which is not for pods overlaps. */
export function nodeRangesIn(own: PoolRange, cluster: Snapshot): NodeRange[] {
  if (own.pool.use === "pods" || !isDistinct(own.pool, cluster)) return [];
  return unique(piecesOf(own).flatMap((span) => looseNodeRanges(cluster).overlapping(span)));
}

export function nodeRangesInPool(pool: Pool, cluster: Snapshot): NodeRange[] {
  return unique(rangesOf(pool).flatMap((range) => nodeRangesIn(range, cluster)));
}

/** The networks of --reserved that the pool overlaps. A CNI's copy of the cluster CIDR leaves that to the original. */
export function reservedOverlapsOf(
  pool: Pool,
  cluster: Snapshot,
  ranges: readonly Span[] = spansOf(pool),
): ReservedNetwork[] {
  const originals = pool.mustHoldPodCIDRs ? (likelyClusterCIDRs(cluster)?.ranges ?? []) : [];
  const own = ranges.filter((span) => !originals.some((original) => isWithin(span, original)));
  return reservedNetworksIn(own, cluster);
}

function isHarmful(pool: Pool, other: Pool, cluster: Snapshot): boolean {
  if (pool.hasConflict && other.system === pool.system) return true;
  if (![pool, other].every(({ isInUse, closed }) => isInUse && !closed)) return false;
  // Many clusters work with a wide pod pool around the Service range, and a secondary network is a link of its own.
  if (pool.use === "a secondary network" || (pool.use === "pods" && other.use === "Services")) return false;
  // Such a pool often covers a load balancer's too. That does no harm until a node claims a range there.
  if (pool.use !== "load balancers" || other.use !== "pods" || !isWide(other, cluster)) return true;
  const claimed = cluster.all(Node).flatMap((node) => rangesInUse(node, cluster));
  return anyOverlap(handedOut(pool), claimed);
}

/** A pod pool that covers a whole private range is a default that nobody has fitted to the site. */
const WIDE_POOL_SIZE = 2n ** 24n;

function isWide(pool: Pool, cluster: Snapshot): boolean {
  const isHuge = familyOf(pool) === "IPv4" && totalSize(spansOf(pool)) >= WIDE_POOL_SIZE;
  return isHuge || pool.mayHoldNodes === true || nodesInPool(pool, cluster).length > 0;
}

interface NodeIP {
  readonly node: Node;
  readonly ip: IP;
  readonly span: Span;
  readonly place: number;
}

const nodeIPs = oncePerSnapshot((cluster) => {
  const all = cluster.all(Node).flatMap((node, place): NodeIP[] => {
    const ips = node.isVirtual ? [] : hostIPs(node.addresses);
    return ips.filter((ip) => !isFromOwnRange(node, ip, cluster)).map((ip) => ({ node, ip, span: cidrOf(ip), place }));
  });
  return new SpanIndex(all);
});

/** The nodes' host IPs that the pool could hand out. */
export function nodesInPool(pool: Pool, cluster: Snapshot): NodeIP[] {
  if (pool.mayHoldNodes) return [];
  return unique(handedOut(pool).flatMap((span) => nodeIPs(cluster).overlapping(span))).sort(
    (a, b) => a.place - b.place,
  );
}
