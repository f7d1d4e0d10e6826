import { nearestWord } from "../../util/nearest-word.ts";

/** A sentence that offers the candidate that was probably meant, or nothing. */
export function didYouMean(typed: string, candidates: readonly string[]): string {
  const nearest = nearestWord(typed, candidates);
  return nearest === undefined ? "" : `Did you mean ${nearest}? `;
}
