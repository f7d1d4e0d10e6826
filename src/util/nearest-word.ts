import { distance } from "fastest-levenshtein";

/** The candidate that was probably meant: one that is a typo or two away, or that starts with what was typed. */
export function nearestWord(typed: string, candidates: readonly string[]): string | undefined {
  const near = candidates
    .map((candidate) => ({ candidate, edits: distance(typed, candidate) }))
    .filter(
      ({ candidate, edits }) =>
        edits <= Math.min(2, typed.length / 2) || (typed.length > 3 && candidate.startsWith(typed)),
    )
    .sort((a, b) => a.edits - b.edits);
  return near[0]?.candidate;
}
