import { type IP, toNumber } from "../../address/ip.ts";
import { anyOverlap, isWithin, type Span, totalSize } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { ReservedNetwork } from "../../model/source.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { isOlder, objectKey } from "../../resources/reference.ts";
import { oncePerSnapshot } from "../fact.ts";
import { spansOf } from "../networks/parts.ts";
import type { Pool, PoolUse } from "../networks/types.ts";
import { isFromOwnRange, rangesInUse } from "../nodes/planned-ranges.ts";
import { likelyClusterCIDRs } from "../ranges/hints.ts";
import { distinctPools, familyOf } from "./index.ts";
import { reservedNetworksIn } from "./reserved.ts";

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
  if (pool.system === other.system && pool.mayOverlapSiblings) return true;
  // Nothing shows whether a secondary network is the link on which a load balancer announces.
  const uses = [pool.use, other.use];
  return uses.includes("a secondary network") && uses.includes("load balancers");
}

/** The pools that this one overlaps, of those pairs for which it is the one to report. */
export function overlapsOfPool(pool: Pool, cluster: Snapshot): PoolOverlap[] {
  const pools = distinctPools(cluster);
  if (!pools.includes(pool)) return [];
  return pools
    .filter((other) => other !== pool && !mayOverlap(pool, other) && anyOverlap(handedOut(pool), handedOut(other)))
    .filter((other) => isToBlame(pool, other) && (pool.hasConflict || pool.isInUse || other.isInUse))
    .map((other) => ({ other, isHarmful: isHarmful(pool, other, cluster) }));
}

/** The networks of --reserved that the pool overlaps. A CNI's copy of the cluster CIDR leaves that to the original. */
export function reservedOverlapsOf(pool: Pool, cluster: Snapshot): ReservedNetwork[] {
  const originals = pool.mustHoldPodCIDRs ? (likelyClusterCIDRs(cluster)?.ranges ?? []) : [];
  const own = spansOf(pool).filter((span) => !originals.some((original) => isWithin(span, original)));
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
  readonly value: bigint;
}

const nodeIPs = oncePerSnapshot((cluster): NodeIP[] =>
  cluster.all(Node).flatMap((node) => {
    const ips = node.isVirtual ? [] : hostIPs(node.addresses);
    return ips.filter((ip) => !isFromOwnRange(node, ip, cluster)).map((ip) => ({ node, ip, value: toNumber(ip) }));
  }),
);

/** The nodes' host IPs that the pool could hand out. */
export function nodesInPool(pool: Pool, cluster: Snapshot): NodeIP[] {
  if (pool.mayHoldNodes) return [];
  const spans = handedOut(pool);
  return nodeIPs(cluster).filter(({ ip, value }) =>
    spans.some(({ family, first, last }) => family === ip.family && first <= value && value <= last),
  );
}
