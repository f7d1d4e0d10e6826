import { MAX_NARROW_READS } from "../../inputs/input.ts";
import { type Finding, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Listing, Place, Source } from "../../model/source.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { resourceOf } from "../../resources/index.ts";
import { Network } from "../../resources/openshift/network.ts";
import { kindKey, qualifiedName } from "../../resources/reference.ts";
import { groupBy, type NonEmpty, unique } from "../../util/collections.ts";

/** Long enough for a controller or kubelet to finish a write that was under way. */
const PAUSE_MS = 2000;

/** Waits briefly, then lists again what the findings depend on, with at most ten lists of each kind. */
export async function readAgain(source: Source, findings: readonly Finding[], cluster: Snapshot): Promise<Listing[]> {
  await source.pause(PAUSE_MS);
  const places = findings.flatMap(({ object, dependsOn }): Place[] => [refTo(object), ...dependsOn]);
  const fewest = groupBy(places.filter(isListable), kindKey).flatMap((ofKind) => fewestPlaces(ofKind, cluster));
  return Promise.all(
    fewest.map(async (place) => {
      const { namespace, name } = place;
      // One object is listed by its name rather than fetched, because the role may allow only "list".
      const fieldSelector = name && `metadata.name=${name}`;
      const listing = await source.read({ resource: resourceOf(place), namespace, fieldSelector, isConsistent: true });
      return listing.gap ? listing : { ...listing, replaces: place };
    }),
  );
}

/** A bare range is no object, and the role allows only a `get` of the few settings that define pools. */
function isListable(place: Place): boolean {
  const resource = resourceOf(place);
  return !resource.isDerived && resource !== ConfigMap && resource !== Network;
}

/** Replaces many objects of one kind by their namespaces, and many namespaces by the whole cluster. */
function fewestPlaces(ofKind: NonEmpty<Place>, cluster: Snapshot): Place[] {
  const resource = resourceOf(ofKind[0]);
  const wholeNamespaces = new Set(ofKind.filter(({ name }) => name === undefined).map(({ namespace }) => namespace));
  const distinct = groupBy(
    ofKind.filter(({ namespace, name }) => name === undefined || !wholeNamespaces.has(namespace)),
    ({ namespace, name = "" }) => qualifiedName({ namespace, name }),
  ).map(([place]) => place);
  if (distinct.length <= MAX_NARROW_READS) return distinct;
  const namespaces = resource.isNamespaced ? unique(distinct.map(({ namespace }) => namespace)) : [undefined];
  // The whole cluster is listed again only if it was listed the first time.
  if (namespaces.length > MAX_NARROW_READS && cluster.coversAllNamespaces(resource)) return [resource.ref];
  return namespaces.slice(0, MAX_NARROW_READS).map((namespace) => ({ ...resource.ref, namespace }));
}
