import type { AcrossContexts } from "../../model/contexts.ts";
import { isReadFailure } from "../../model/source.ts";
import type { ClusterOverlap, FreeBlocks, Plan } from "../../queries/ranges/types.ts";
import { counted } from "../../util/words.ts";
import { contextLines, failureBlocks } from "../terminal/contexts.ts";
import { paragraph, sections, type Terminal, titledBlock } from "../terminal/text.ts";
import { NO_OVERLAP, OVERLAP_IS_NO_FAULT, sharerSentences } from "../view/between-clusters.ts";
import { withoutRepeatedClusters } from "../view/contexts.ts";
import { truncated } from "../view/wording.ts";
import { freeLines } from "./free.ts";
import { formatPlan } from "./ranges.ts";

const MAX_OVERLAPS = 10;

/** One line for each context, then the plan of each, and last what they share. */
export function formatPlanList(
  plans: AcrossContexts<Plan>,
  overlaps: readonly ClusterOverlap[],
  isWide: boolean,
  terminal: Terminal,
): string {
  const distinct = withoutRepeatedClusters(plans.results, ({ ranges, unread }) => [ranges, unread]);
  const clusterCount = plans.results.filter(({ sameClusterAs }) => sameClusterAs === undefined).length;
  const comparison = [...overlapLines(overlaps, isWide, terminal), ...uncomparedLines(plans, terminal)];
  return sections([
    planLines(plans, terminal),
    ...distinct.map(({ context, value }) =>
      titledBlock(context, [formatPlan(value, isWide, terminal).trimEnd()], terminal),
    ),
    ...failureBlocks(plans.failures, terminal),
    clusterCount > 1 ? titledBlock("Between clusters", comparison, terminal) : [],
  ]);
}

export function formatFreeList(plans: AcrossContexts<Plan>, free: FreeBlocks, terminal: Terminal): string {
  return sections([
    planLines(plans, terminal),
    ...(plans.results.length > 0 ? freeLines(free, terminal) : []),
    ...failureBlocks(plans.failures, terminal),
  ]);
}

function planLines(plans: AcrossContexts<Plan>, terminal: Terminal): string[] {
  const resultOf = ({ ranges, unread }: Plan): string =>
    `${unread.some(isReadFailure) ? "PARTIAL: " : ""}${counted(ranges.length, "range")}`;
  return contextLines(plans, ["Result"], (plan) => [resultOf(plan)], terminal);
}

function overlapLines(overlaps: readonly ClusterOverlap[], isWide: boolean, terminal: Terminal): string[] {
  if (overlaps.length === 0) return [NO_OVERLAP];
  const { shown, leftOut } = truncated(overlaps, isWide ? Infinity : MAX_OVERLAPS);
  return [
    ...shown.flatMap((overlap) => [
      `${overlap.addresses ?? overlap.cidr} is in:`,
      ...sharerSentences(overlap.ranges).flatMap((line) => paragraph(line, terminal, "  ", 4)),
    ]),
    ...leftOut,
    ...paragraph(OVERLAP_IS_NO_FAULT, terminal),
  ];
}

function uncomparedLines({ results, failures }: AcrossContexts<Plan>, terminal: Terminal): string[] {
  const contexts = [...failures, ...results.filter(({ value }) => value.unknown.length > 0)].map(
    ({ context }) => context,
  );
  return contexts.length > 0 ? paragraph(`Not compared: the unknown ranges of ${contexts.join(", ")}.`, terminal) : [];
}
