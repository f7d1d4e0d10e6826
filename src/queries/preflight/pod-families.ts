import { hasFamily } from "../../facts/pods/pod-families.ts";
import { MAX_NARROW_READS } from "../../inputs/input.ts";
import { Snapshot } from "../../model/snapshot.ts";
import { isCluster, isReadFailure, type Query, type Source } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import type { ServiceSpec } from "../../resources/core/service-spec.ts";
import { indexBy, unique } from "../../util/collections.ts";
import { counted } from "../../util/words.ts";
import type { ServiceChange } from "./types.ts";

/**
 * Warns where a change gives a Service an IP family that none of its pods has. The apiserver accepts that, and the
 * family is then left without endpoints.
 */
export async function withPodFamilyWarnings(
  changes: readonly ServiceChange[],
  source: Source,
): Promise<readonly ServiceChange[]> {
  const affected = changes.filter((change) => newlyServedFamilies(change).length > 0);
  if (affected.length === 0) return changes;
  const listings = await Promise.all(podQueries(affected, source).map((query) => source.read(query)));
  const cluster = new Snapshot(listings);
  const failure = listings.map(({ gap }) => gap).find((gap) => gap && isReadFailure(gap));
  const podsByNamespace = indexBy(cluster.all(Pod).filter(hasKnownAddresses), ({ namespace }) => [namespace]);

  return changes.map((change) => {
    const families = newlyServedFamilies(change);
    if (families.length === 0) return change;
    const inNamespace = podsByNamespace.get(change.object.namespace ?? "") ?? [];
    const pods = inNamespace.filter((pod) => selects({ selector: change.after?.selector }, pod));
    if (pods.length > 0) return { ...change, warnings: [...change.warnings, ...familyWarnings(families, pods)] };
    if (!failure) return change;
    return { ...change, notes: [...change.notes, `the IP families of its pods were not checked: ${failure.reason}`] };
  });
}

/** The families in which the Service would look for pods anew: those that it gains, or all if its selector changes. */
function newlyServedFamilies({ before, after }: ServiceChange): readonly string[] {
  if (!after?.selector || isExternalName(after)) return [];
  const served = before && selectorText(before) === selectorText(after) ? (before.ipFamilies ?? []) : [];
  return (after.ipFamilies ?? []).filter((family) => !served.includes(family));
}

function selectorText({ selector = {} }: ServiceSpec = {}): string {
  const requirements = Object.entries(selector).map(([key, value = ""]) => `${key}=${value}`);
  return requirements.sort().join();
}

/** Asks for the selected pods alone, unless that would take many requests. */
function podQueries(changes: readonly ServiceChange[], source: Source): Query[] {
  if (!isCluster(source)) return [{ resource: Pod }];
  if (changes.length > MAX_NARROW_READS)
    return unique(changes.map(({ object }) => object.namespace)).map((namespace) => ({ resource: Pod, namespace }));
  return changes.map(({ object, after }) => ({
    resource: Pod,
    namespace: object.namespace,
    labelSelector: selectorText(after),
  }));
}

/** A pod that has no IP yet, or a redacted one, shows nothing about its families. */
function hasKnownAddresses(pod: Pod): boolean {
  const addresses = podAddresses(pod);
  return !isFinished(pod) && addresses.length > 0 && addresses.every(({ ip }) => ip);
}

function familyWarnings(families: readonly string[], pods: readonly Pod[]): string[] {
  return families
    .filter((family) => !pods.some((pod) => hasFamily(pod, family)))
    .map(
      (family) =>
        `no selected pod has an ${family} address (${counted(pods.length, "pod")} checked), so the Service would have no ${family} endpoints`,
    );
}
