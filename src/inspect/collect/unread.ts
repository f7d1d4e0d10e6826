import { serverReleases } from "../../facts/control-plane.ts";
import type { Input, Progress } from "../../inputs/input.ts";
import { distinctGaps, isReadFailure, type Omission } from "../../model/source.ts";
import { isPolicyOrRoute } from "../../resources/index.ts";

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
  return distinctGaps([...losses.filter(counts).map(({ omission }) => omission), ...ofVersion]);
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
    const ofKind = failures.filter((each) => each.resource === resource);
    if (ofKind.length === 0 && !cluster.failureOf(resource)) continue;
    for (const { namespace, name } of [...input.queries(progress), ...(input.followUp?.(progress) ?? [])]) {
      const gap =
        name === undefined ? cluster.gap(resource, namespace) : cluster.gapOfObject(resource, { namespace, name });
      const missed = [...ofKind.filter((each) => bearsOnRead(namespace, each)), ...(gap ? [{ ...gap, resource }] : [])];
      losses.push(...missed.map((omission) => ({ omission, input })));
    }
  }
  // A snapshot then names them in the same order as the run that saved it.
  const placeOf = ({ omission }: Loss): number => failures.findIndex(({ reason }) => reason === omission.reason);
  return losses.sort((a, b) => placeOf(a) - placeOf(b));
}

/** A snapshot also asks for the routes of all namespaces. If only that was refused, the read of one has lost nothing. */
function bearsOnRead(namespace: string | undefined, omission: Omission): boolean {
  const { code, resource } = omission;
  const isRefusalOfAll =
    code === "forbidden" && omission.namespace === undefined && resource && isPolicyOrRoute(resource);
  return isRefusalOfAll ? namespace === undefined : isIn(namespace, omission);
}

function isIn(namespace: string | undefined, omission: Omission): boolean {
  return namespace === undefined || omission.namespace === undefined || omission.namespace === namespace;
}
