import { serverReleases } from "../../facts/control-plane.ts";
import type { Input, Progress } from "../../inputs/input.ts";
import { isReadFailure, type Omission } from "../../model/source.ts";
import { uniqueBy } from "../../util/collections.ts";

/** Something that a run wanted and did not get in full. */
export interface Loss {
  readonly omission: Omission;
  /** Absent for the objects to report on. */
  readonly input?: Input;
}

/**
 * The one list of what was forbidden, failed, malformed or cut off. Every such read counts, unless its input says that it
 * would only have added evidence. So a new input cannot make a run look clean by being unread.
 */
export function unreadAmong(losses: readonly Loss[], progress: Progress): Omission[] {
  const { cluster } = progress;
  const counts = ({ omission, input }: Loss): boolean =>
    isReadFailure(omission) && !(omission.code === "forbidden" && input?.onlyAddsEvidence?.(progress));
  const { versionGap } = cluster.supplied;
  const ofVersion = versionGap && serverReleases(cluster).length === 0 ? [versionGap] : [];
  return uniqueBy([...losses.filter(counts).map(({ omission }) => omission), ...ofVersion], ({ reason }) => reason);
}

/** Files are read whole, so what they lack is a loss only if the same run on a cluster would have asked for it. */
export function lossesInFiles(omissions: readonly Omission[], progress: Progress): Loss[] {
  const { cluster, scope, inputs } = progress;
  const failures = omissions.filter(isReadFailure);
  const losses: Loss[] = failures
    .filter(({ resource }) => resource === undefined || scope.resources.includes(resource))
    .filter((omission) => isIn(scope.namespace, omission))
    .map((omission) => ({ omission }));

  for (const input of inputs) {
    const { resource } = input;
    const gap = cluster.failureOf(resource) && input.gap(cluster);
    const suspects = [...failures.filter((each) => each.resource === resource), ...(gap ? [{ ...gap, resource }] : [])];
    if (suspects.length === 0) continue;
    const queries = [...input.queries(progress), ...(input.followUp?.(progress) ?? [])];
    const wanted = suspects.filter((omission) => queries.some(({ namespace }) => isIn(namespace, omission)));
    losses.push(...wanted.map((omission) => ({ omission, input })));
  }
  return losses;
}

function isIn(namespace: string | undefined, omission: Omission): boolean {
  return namespace === undefined || omission.namespace === undefined || omission.namespace === namespace;
}
