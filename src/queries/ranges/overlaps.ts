import { overlaps } from "../../address/cidr.ts";
import { isWithin } from "../../address/span.ts";
import { plannedRanges, rangesInUse } from "../../facts/nodes/planned-ranges.ts";
import { overlapsOf } from "../../facts/nodes/pod-cidrs.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import type { Range } from "../answers.ts";
import { type PlacedRange, reservedRanges } from "../known-ranges.ts";
import type { RangeUse } from "./types.ts";

type RangeType = Range["type"];

/** The pairs of types of which the first belongs inside the second, or is a copy of it. */
const NESTED: readonly (readonly [RangeType, RangeType])[] = [
  ["pod", "cluster"],
  ["pod", "pool"],
  ["block", "cluster"],
  ["block", "pool"],
  ["pool", "cluster"],
  // Each secondary network is a link of its own.
  ["secondary", "secondary"],
  ["secondary", "load-balancer"],
];

function belongTogether({ range: a }: PlacedRange, { range: b }: PlacedRange): boolean {
  // A cluster CIDR lists none of the nodes' ranges, as there can be thousands.
  return NESTED.some(
    ([inner, outer]) => (a.type === inner && b.type === outer) || (a.type === outer && b.type === inner),
  );
}

function isOfNode({ range }: PlacedRange): boolean {
  return range.node !== undefined;
}

/** Returns a function that gives the other ranges which overlap one of these. */
export function overlapFinder(
  placed: readonly PlacedRange[],
  cluster: Snapshot,
): (one: PlacedRange) => RangeUse["overlaps"] {
  const clusterWide = placed.filter((each) => !isOfNode(each));
  const reserved = reservedRanges(cluster);
  return (one) => {
    // Comparing every node's range with every other would be quadratic, so those are found in an index.
    const candidates = one.range.type === "service" ? placed : clusterWide;
    // A node's range leaves an overlap with a reserved network to the wider range that it was cut from.
    const isCutFromOther =
      isOfNode(one) && clusterWide.some((other) => belongTogether(one, other) && isWithin(one.span, other.span));
    const others = [...(isCutFromOther ? [] : reserved), ...candidates]
      .filter((other) => other !== one && overlaps(other.span, one.span) && !belongTogether(one, other))
      .map(({ range: { cidr, addresses, type, node, name } }) => ({ cidr, addresses, type, node, name }));
    return [...others, ...ofOtherNodes(one, cluster)].slice(0, MAX_RELATED);
  };
}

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
