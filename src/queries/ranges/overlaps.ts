import { overlaps } from "../../address/cidr.ts";
import type { Span } from "../../address/span.ts";
import { nodePlan } from "../../facts/networks/index.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import type { Pool } from "../../facts/networks/types.ts";
import { plannedRanges, rangesInUse } from "../../facts/nodes/planned-ranges.ts";
import { overlapsOf } from "../../facts/nodes/pod-cidrs.ts";
import { networkPools, poolObjects, poolsDefinedBy } from "../../facts/pools/index.ts";
import {
  type NodeRange,
  nodeRangesIn,
  type PoolRange,
  refusedOverlaps,
  reservedOverlapsOf,
  rivalsOf,
} from "../../facts/pools/overlaps.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { getOrMake } from "../../util/collections.ts";
import { type PlacedRange, rangeOfPool } from "../known-ranges.ts";
import type { RangeUse } from "./types.ts";

// facts/pools/overlaps.ts decides what overlaps. This file only puts each of those overlaps on the rows of both sides.

type Mark = RangeUse["overlaps"][number];

/** Returns a function that gives the other ranges which overlap one of these. */
export function overlapFinder(placed: readonly PlacedRange[], cluster: Snapshot): (one: PlacedRange) => Mark[] {
  const poolRanges = poolRangesOf(placed, cluster);
  const rows = new Map([...poolRanges].map(([row, { range }]) => [range, row.range]));
  const markOf = ({ pool, range }: PoolRange): Mark => {
    const { cidr, addresses, type, node, name } = rows.get(range) ?? rangeOfPool(pool, range);
    return { cidr, addresses, type, node, name };
  };

  // These overlaps are known from one side only, so they are collected beforehand.
  const refused = new Map<Span, PoolRange[]>();
  for (const [one, other] of refusedOverlaps(cluster)) {
    getOrMake(refused, one.range, () => []).push(other);
    getOrMake(refused, other.range, () => []).push(one);
  }
  const aroundNodes = new Map<string, PoolRange[]>();
  for (const own of poolRanges.values()) {
    for (const { node, span } of nodeRangesIn(own, cluster)) {
      getOrMake(aroundNodes, `${node.name} ${span.text}`, () => []).push(own);
    }
  }

  const ofPool = (own: PoolRange): Mark[] => [
    ...reservedOverlapsOf(own.pool, cluster, [own.range]).map(({ name, cidr }): Mark => ({
      cidr: cidr.text,
      type: "reserved",
      name,
    })),
    ...[...rivalsOf(own, cluster), ...(refused.get(own.range) ?? [])].slice(0, MAX_RELATED).map(markOf),
    ...nodeRangesIn(own, cluster).map((each) => markOfNode(each, cluster)),
  ];
  return (row) => {
    const own = poolRanges.get(row);
    const around = aroundNodes.get(`${row.range.node ?? ""} ${row.span.text}`) ?? [];
    return [...(own ? ofPool(own) : []), ...around.map(markOf), ...ofOtherNodes(row, cluster)].slice(0, MAX_RELATED);
  };
}

/** The row types of Kubernetes' own pools, by their field. A node's range is a pool only where no wider one is known. */
const TYPES_BY_FIELD: Readonly<Record<string, readonly Mark["type"][]>> = {
  "spec.cidrs": ["service"],
  "--service-cluster-ip-range": ["service"],
  "--cluster-cidr": ["cluster"],
  "spec.podCIDRs": ["pod", "block"],
};

/** The range of a pool that each row stands for, where the rules on pools judge one. */
function poolRangesOf(placed: readonly PlacedRange[], cluster: Snapshot): Map<PlacedRange, PoolRange> {
  const ofNetworks = new Set<Pool>(networkPools(cluster));
  const ofKubernetes = new Map<string, PoolRange>();
  for (const pool of poolObjects(cluster).flatMap((object) => poolsDefinedBy(object, cluster))) {
    const types = ofNetworks.has(pool) ? [] : (TYPES_BY_FIELD[pool.field] ?? []);
    for (const range of spansOf(pool))
      for (const type of types) ofKubernetes.set(`${type} ${range.text}`, { pool, range });
  }
  return new Map(
    placed.flatMap((row) => {
      const own = row.pool
        ? { pool: row.pool, range: row.span }
        : ofKubernetes.get(`${row.range.type} ${row.span.text}`);
      return own ? [[row, own] as const] : [];
    }),
  );
}

function markOfNode({ node, span }: NodeRange, cluster: Snapshot): Mark {
  const name = nodePlan(node, cluster)?.network.system;
  return { cidr: span.text, type: name === undefined ? "pod" : "block", name, node: node.name };
}

/** These are findings of node-cidr-overlap. */
function ofOtherNodes(
  { span, range: { type, name, node: nodeName = "" } }: PlacedRange,
  cluster: Snapshot,
): RangeUse["overlaps"] {
  const node = cluster.get(Node, nodeName);
  if (!node) return [];
  const found = type === "pod" ? overlapsOf(node, cluster) : plannedRanges(cluster).overlapsOf(node);
  const otherNodes = found.flatMap(({ cidr, others }) => (cidr.text === span.text ? others : []));
  return otherNodes.flatMap((other) =>
    (type === "pod" ? podCIDRsOf(other) : rangesInUse(other, cluster))
      .filter((cidr) => overlaps(cidr, span))
      .map((cidr) => ({ cidr: cidr.text, type, name, node: other.name })),
  );
}
