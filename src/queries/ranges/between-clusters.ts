import { between, compareSpans, isWithin, parseSpan, type Span } from "../../address/span.ts";
import type { ContextResult } from "../../model/contexts.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import { spellingOf } from "../known-ranges.ts";
import { isIgnored } from "./ignored.ts";
import type { ClusterOverlap, Plan, RangeUse } from "./types.ts";

interface Claim {
  /** The first context of its cluster. */
  readonly context: string;
  readonly range: RangeUse;
  readonly span: Span;
}

/**
 * The addresses that ranges of different clusters share. An entry lists every range that has them, so twenty clusters
 * with one default range make one entry and not 190 pairs.
 */
export function overlapsBetween(plans: readonly ContextResult<Plan>[]): ClusterOverlap[] {
  const claims = plans.flatMap(({ context, value, sameClusterAs = context }) => claimsOf(value, sameClusterAs));
  const distinct = groupBy(claims, ({ context, range, span }) => `${span.text} ${range.type} ${context}`);
  const bySpan = groupBy(
    distinct.map(([claim]) => claim),
    ({ span }) => `${span.family} ${span.first} ${span.last}`,
  ).sort(([a], [b]) => compareSpans(a.span, b.span));

  const found: ClusterOverlap[] = [];
  let open: Claim[] = [];
  for (const same of bySpan) {
    const { family, first } = same[0].span;
    // The spans come in order, so those that are still open all hold the first address of this one.
    open = [...open.filter(({ span }) => span.family === family && span.last >= first), ...same];
    if (open.some(({ context }) => context !== same[0].context)) found.push(overlapOf(same, open));
  }
  return found;
}

/** A node's range counts only where no wider range of its cluster stands for it. */
function claimsOf(plan: Plan, context: string): Claim[] {
  const claims = plan.ranges
    .filter((range) => !isIgnored(range, plan))
    .flatMap((range) => {
      const span = parseSpan(range.addresses ?? range.cidr);
      return span ? { context, range, span } : [];
    });
  const clusterWide = claims.filter(({ range }) => range.node === undefined);
  const isCovered = ({ span }: Claim): boolean => clusterWide.some((outer) => isWithin(span, outer.span));
  return [...clusterWide, ...claims.filter((claim) => !isCovered(claim))];
}

function overlapOf([{ span: latest }]: NonEmpty<Claim>, claims: readonly Claim[]): ClusterOverlap {
  const last = claims.reduce((lowest, { span }) => (span.last < lowest ? span.last : lowest), latest.last);
  const shared = between(latest.family, latest.first, last);
  return { ...spellingOf(shared), ranges: claims.map(({ context, range }) => ({ context, range })) };
}
