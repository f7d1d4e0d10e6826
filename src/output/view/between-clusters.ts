import type { ClusterOverlap } from "../../queries/ranges/types.ts";
import { groupBy } from "../../util/collections.ts";
import { rangeWithName } from "./wording.ts";

export const NO_OVERLAP = "No known range of one cluster overlaps that of another.";
export const OVERLAP_IS_NO_FAULT = "That is no fault unless these clusters have to route to each other.";

/** One line for each range, with the contexts that have it. */
export function sharerSentences(ranges: ClusterOverlap["ranges"]): string[] {
  return groupBy(ranges, ({ range }) => rangeWithName(range)).map(
    (same) => `${rangeWithName(same[0].range)} of ${same.map(({ context }) => context).join(", ")}`,
  );
}
