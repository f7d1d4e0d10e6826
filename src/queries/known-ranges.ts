import type { CIDR } from "../address/cidr.ts";
import { texts } from "../address/ip.ts";
import { enclosingCIDR, sizeOf, type Span } from "../address/span.ts";
import type { Evidenced } from "../facts/fact.ts";
import { networkPlans, podNetwork } from "../facts/networks/index.ts";
import { spansOf } from "../facts/networks/parts.ts";
import type { Pool, PoolUse } from "../facts/networks/types.ts";
import { isAuthoritative, podCIDRAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { networkPools } from "../facts/pools/index.ts";
import { likelyClusterCIDRs, likelyServiceRanges } from "../facts/ranges/hints.ts";
import { unknownRanges } from "../facts/ranges/unknown.ts";
import { refTo } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasPodCIDR, Node, podCIDRsOf } from "../resources/core/node.ts";
import { BareRange } from "../resources/pool.ts";
import { groupBy } from "../util/collections.ts";
import type { Range } from "./answers.ts";

/** A range as an answer shows it, with its addresses. */
export interface PlacedRange {
  readonly range: Range;
  readonly span: Span;
  /** Set for a part of a CNI's or load balancer's pool. */
  readonly pool?: Pool;
}

const TYPES: Record<PoolUse, Range["type"]> = {
  pods: "pool",
  Services: "service",
  "load balancers": "load-balancer",
  "a secondary network": "secondary",
  routers: "internal",
};

export function knownRanges(cluster: Snapshot): PlacedRange[] {
  return [
    ...configured("service", likelyServiceRanges(cluster)),
    ...configured("cluster", likelyClusterCIDRs(cluster)),
    ...rangesOfPools(cluster),
    ...podCIDRs(cluster),
    ...blocksOfNodes(cluster),
  ];
}

/** The networks of --reserved, which are no ranges of the cluster. */
export function reservedRanges(cluster: Snapshot): PlacedRange[] {
  return (cluster.supplied.reserved ?? []).map(({ name, cidr }) => ({
    span: cidr,
    range: { cidr: cidr.text, type: "reserved", name, certainty: "known", because: "--reserved" },
  }));
}

/** An answer gives a span as a CIDR and, if that is larger, also by its own ends. */
export function spellingOf(span: Span): Pick<Range, "cidr" | "addresses"> {
  const cidr = enclosingCIDR(span);
  return { cidr: cidr.text, addresses: sizeOf(cidr) === sizeOf(span) ? undefined : span.text };
}

function configured(type: Range["type"], found?: Evidenced & { readonly ranges: readonly CIDR[] }): PlacedRange[] {
  if (!found) return [];
  return groupBy(found.ranges, ({ text }) => text).map(([span]) => ({
    span,
    range: { cidr: span.text, type, certainty: found.certainty, because: found.source },
  }));
}

/** A load balancer's pool counts before any Service has an address of it. A pod pool has to have served a pod. */
function rangesOfPools(cluster: Snapshot): PlacedRange[] {
  const clusterTexts = texts(likelyClusterCIDRs(cluster)?.ranges ?? []);
  const isCopy = (pool: Pool): boolean =>
    pool.mustHoldPodCIDRs !== undefined && spansOf(pool).every(({ text }) => clusterTexts.includes(text));
  const ofPodNetwork = new Set(podNetwork(cluster)?.pools);
  const isShown = (pool: Pool): boolean => pool.isInUse || pool.use !== "pods" || ofPodNetwork.has(pool);
  return networkPools(cluster)
    .filter((pool) => isShown(pool) && !isCopy(pool) && !pool.isOnlyPart)
    .flatMap((pool) => spansOf(pool).map((span) => ({ span, pool, range: rangeOfPool(pool, span) })));
}

export function rangeOfPool(pool: Pool, span: Span): Range {
  return {
    ...spellingOf(span),
    type: TYPES[pool.use],
    name: pool.label,
    object: pool.object.kind === BareRange.kind ? undefined : refTo(pool.object),
    certainty: pool.certainty,
    because: pool.source,
  };
}

function podCIDRs(cluster: Snapshot): PlacedRange[] {
  return cluster.all(Node).flatMap((node) => {
    const authority = podCIDRAuthority(node, cluster);
    const because = isAuthoritative(authority) ? authority.source : authority.reason;
    return (node.isVirtual ? [] : podCIDRsOf(node)).map((span): PlacedRange => ({
      span,
      range: { cidr: span.text, type: "pod", node: node.name, certainty: "known", because },
    }));
  });
}

/** The single addresses that a cloud gives a node are no ranges. */
function blocksOfNodes(cluster: Snapshot): PlacedRange[] {
  const network = podNetwork(cluster);
  if (!network) return [];
  return [...network.nodes].flatMap(([node, { cidrs }]) =>
    cidrs
      .filter((span) => sizeOf(span) > 1n || network.layout === "borrowing")
      .map((span): PlacedRange => ({
        span,
        range: {
          cidr: span.text,
          type: "block",
          node,
          name: network.system,
          certainty: "known",
          because: network.source,
        },
      })),
  );
}

/** Notes on the ranges that are unknown, and on podCIDRs that the CNI may not use. */
export function rangeNotes(cluster: Snapshot): string[] {
  const hasOwnPlan = podNetwork(cluster) !== undefined;
  const doubts = cluster.all(Node).flatMap((node) => {
    const authority = podCIDRAuthority(node, cluster);
    return node.isVirtual || isAuthoritative(authority) || (hasOwnPlan && !hasPodCIDR(node)) ? [] : authority.reason;
  });
  return [...unknownRanges(cluster), ...new Set([...doubts, ...planGaps(cluster)])];
}

/** A note for each network whose objects could not all be read. */
export function planGaps(cluster: Snapshot): string[] {
  return networkPlans(cluster).flatMap(({ system, gap, allocationsGap }) => {
    const reason = (gap ?? allocationsGap)?.reason;
    return reason === undefined ? [] : `the plan of ${system} is not fully known: ${reason}`;
  });
}
