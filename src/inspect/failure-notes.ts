import type { Report } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { RESOURCES } from "../resources/index.ts";

/**
 * A rule goes on without the evidence that it only consults, so a failed read of that is under no "not checked".
 * This gives a note for each kind with such a read. A forbidden read gets none, as many roles leave evidence out.
 */
export function failureNotes(cluster: Snapshot, { skipped }: Report): string[] {
  return RESOURCES.flatMap((resource) => {
    const { gap, lookups = [] } = cluster.coverageOf(resource);
    const failure = [gap, ...lookups.map((lookup) => lookup.gap)].find((each) => each?.code === "failed");
    if (!failure || skipped.some(({ reason }) => reason === failure.reason)) return [];
    return `Some evidence is missing: ${failure.reason}.`;
  });
}
