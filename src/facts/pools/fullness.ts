import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import type { Pool } from "../networks/types.ts";
import { distinctPools, familyOf } from "./index.ts";

const NEARLY_FULL_PERCENT = 90n;

export interface Fullness {
  readonly used: bigint;
  readonly total: bigint;
  readonly state: "has room" | "nearly full" | "full";
  /** Set if it is its blocks that run out, and not its addresses. */
  readonly lacksBlocks: boolean;
}

function stateOf(used: bigint, total: bigint): Fullness["state"] {
  if (used >= total) return "full";
  return used * 100n >= total * NEARLY_FULL_PERCENT ? "nearly full" : "has room";
}

/** Undefined if what uses the pool was not all read. */
export function fullnessOf({ parts, blocks, saidFullBy }: Pool): Fullness | undefined {
  if (parts.length === 0 || parts.some(({ used }) => used === undefined)) return undefined;
  const used = parts.reduce((sum, part) => sum + (part.used ?? 0n), 0n);
  const total = parts.reduce((sum, part) => sum + part.total, 0n);
  const state = saidFullBy ? "full" : stateOf(used, total);
  const ofBlocks = blocks ? stateOf(blocks.claimed, blocks.total) : "has room";
  if (state === "full" || ofBlocks === "has room") return { used, total, state, lacksBlocks: false };
  if (ofBlocks === "full" && blocks?.areExclusive) return { used, total, state: "full", lacksBlocks: true };
  // A node that can claim no block borrows addresses from those of others.
  return { used, total, state: "nearly full", lacksBlocks: state === "has room" };
}

export function isFull(pool: Pool): boolean {
  return fullnessOf(pool)?.state === "full";
}

function allocatorOf(pool: Pool): string {
  return [pool.system, pool.use, familyOf(pool)].join();
}

const poolsWithRoom = oncePerSnapshot((cluster) => {
  const pools = distinctPools(cluster).filter((pool) => !pool.closed && !pool.fault && !isFull(pool));
  return {
    all: indexBy(pools, (pool) => [allocatorOf(pool)]),
    unrestricted: indexBy(pools, (pool) => (pool.isRestricted ? [] : [allocatorOf(pool)])),
  };
});

/** Another pool of the same allocator that has room. It may serve only certain pods or Services, but may serve `pod`. */
export function alternativeTo(pool: Pool, cluster: Snapshot, pod?: Pod): Pool | undefined {
  return poolsWithRoom(cluster)
    .all.get(allocatorOf(pool))
    ?.find((other) => other !== pool && (!pod || other.selects?.(pod) !== false));
}

/** A pool that is sure to take over when this one is full. */
export function reliefFor(pool: Pool, cluster: Snapshot): Pool | undefined {
  if (pool.isRestricted) return undefined;
  return poolsWithRoom(cluster)
    .unrestricted.get(allocatorOf(pool))
    ?.find((other) => other !== pool);
}
