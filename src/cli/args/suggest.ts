import { distance } from "fastest-levenshtein";

/** A sentence that offers the candidate that was probably meant, or nothing. */
export function didYouMean(typed: string, candidates: readonly string[]): string {
  const near = candidates
    .map((candidate) => ({ candidate, edits: distance(typed, candidate) }))
    .filter(
      ({ candidate, edits }) =>
        edits <= Math.min(2, typed.length / 2) || (typed.length > 3 && candidate.startsWith(typed)),
    )
    .sort((a, b) => a.edits - b.edits);
  return near[0] ? `Did you mean ${near[0].candidate}? ` : "";
}
