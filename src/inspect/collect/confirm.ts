import { readingOfNodes } from "../../facts/nodes/state.ts";
import { MAX_NARROW_READS, MAX_READS_OF_QUESTION } from "../../inputs/input.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isInPlace, type Listing, type Place, type Source } from "../../model/source.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { resourceOf } from "../../resources/index.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { Network } from "../../resources/openshift/network.ts";
import { kindKey } from "../../resources/reference.ts";
import { groupBy, type NonEmpty, unique, uniqueBy } from "../../util/collections.ts";
import { isQuestion, type Scope } from "../scope.ts";
import type { Claim } from "./disputed-rules.ts";

/** Long enough for a controller or kubelet to finish a write that was under way. */
export const PAUSE_MS = 2000;

interface FirstRead {
  readonly cluster: Snapshot;
  readonly scope: Scope;
}

/** Waits briefly, then lists again what the findings depend on. */
export async function readAgain(
  source: Source,
  findings: readonly Claim[],
  { cluster, scope }: FirstRead,
): Promise<Listing[]> {
  await source.pause(PAUSE_MS);
  const places = findings.flatMap(({ object, dependsOn }): Place[] => [refTo(object), ...dependsOn]);
  // A sweep can afford whole namespaces, whereas a question takes more lists and narrower ones.
  const wanted = isQuestion(scope) ? places : places.map((place) => ({ ...place, labels: undefined }));
  const maxReads = isQuestion(scope) ? MAX_READS_OF_QUESTION : MAX_NARROW_READS;
  const fewest = groupBy(wanted.filter(isListable), kindKey).flatMap((ofKind) =>
    fewestPlaces(ofKind, maxReads, cluster),
  );
  // A source can answer a selector from an earlier pass, so what is read by name comes last and counts.
  const inOrder = fewest.toSorted((a, b) => Number(a.name !== undefined) - Number(b.name !== undefined));
  // A node is read before the objects. What it still lacks has then been in them for as long as possible.
  const ofNodes = await readNodesAgain(source, places, cluster);
  const ofObjects = await Promise.all(
    inOrder.map(async (place): Promise<Listing> => {
      const { namespace, name, labels } = place;
      const resource = resourceOf(place);
      // No question may cost a second large pass over the pods.
      const acceptsEarlierPass = isQuestion(scope) && resource === Pod;
      const query = { resource, namespace, labels, listedName: name, acceptsEarlierPass };
      const listing = await source.read({ ...query, isSecondRead: true });
      if (listing.gap) return listing;
      return {
        resource,
        covers: [],
        objects: listing.objects.filter((each) => isInPlace(each, place)),
        replaces: place,
      };
    }),
  );
  return [...ofNodes, ...ofObjects];
}

async function readNodesAgain(source: Source, places: readonly Place[], cluster: Snapshot): Promise<Listing[]> {
  const names = unique(places.filter((place) => resourceOf(place) === NodeState).flatMap(({ name }) => name ?? []));
  const nodes = names.flatMap((name) => cluster.get(Node, name) ?? []);
  return nodes.length > 0 ? [await source.read({ ...readingOfNodes(nodes, cluster), isSecondRead: true })] : [];
}

/** A bare range is no object, and the role allows only a `get` of the few settings that define pools. */
function isListable(place: Place): boolean {
  const resource = resourceOf(place);
  return !resource.isDerived && resource !== ConfigMap && resource !== Network && resource !== NodeState;
}

/** Replaces many objects of one kind by their namespaces, and many namespaces by the whole cluster. */
function fewestPlaces(ofKind: NonEmpty<Place>, maxReads: number, cluster: Snapshot): Place[] {
  const resource = resourceOf(ofKind[0]);
  const isWhole = ({ name, labels }: Place): boolean => name === undefined && labels === undefined;
  const wholeNamespaces = new Set(ofKind.filter(isWhole).map(({ namespace }) => namespace));
  const distinct = uniqueBy(
    ofKind.filter((place) => isWhole(place) || !wholeNamespaces.has(place.namespace)),
    ({ namespace, name, labels }) => JSON.stringify([namespace, name, labels]),
  );
  if (distinct.length <= maxReads) return distinct;
  const namespaces = resource.isNamespaced ? unique(distinct.map(({ namespace }) => namespace)) : [undefined];
  // The whole cluster is listed again only if it was listed the first time.
  if (namespaces.length > MAX_NARROW_READS && cluster.coversAllNamespaces(resource)) return [resource.ref];
  return namespaces.slice(0, MAX_NARROW_READS).map((namespace) => ({ ...resource.ref, namespace }));
}
