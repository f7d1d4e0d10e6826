import { selectedPodsGap } from "../../facts/services/selection.ts";
import { selectsNoPod } from "../../facts/services/workloads.ts";
import { MAX_NARROW_READS } from "../../inputs/input.ts";
import { Snapshot } from "../../model/snapshot.ts";
import { isCluster, isReadFailure, type Listing, queryKey, type Source, type Supplied } from "../../model/source.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import { WORKLOADS } from "../../resources/apps/workloads.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import { unique, uniqueBy } from "../../util/collections.ts";
import { isPlanned } from "./planned-backends.ts";

/** A Service whose backends would be picked anew, as it would be and, if it has a selector, as it is. */
export interface Move {
  readonly today?: Service;
  readonly future: Service;
}

/**
 * Reads the pods that the Services select, and would select. Where one would select none and its pods are not planned either, this
 * also reads the other pods and the workloads of its namespace, which show what may have been meant.
 */
export async function readBackends(
  moves: readonly Move[],
  planned: readonly PlacedWorkload[],
  source: Source,
  supplied: Supplied,
): Promise<Snapshot> {
  const services = moves.map(({ future }) => future);
  const selecting = [...services, ...moves.flatMap(({ today }) => today ?? [])];
  const isNarrow = isCluster(source) && services.length <= MAX_NARROW_READS;
  const pods = isNarrow ? await readSelectedPods(selecting, source) : await readIn(services, [Pod], source);
  const cluster = new Snapshot([...pods, { resource: Service, objects: services, covers: [] }], supplied);
  const unmatched = services.filter(
    (service) => !selectedPodsGap(service, cluster) && selectsNoPod(service, cluster) && !isPlanned(service, planned),
  );
  const others = await readIn(unmatched, isNarrow ? [Pod, ...WORKLOADS] : WORKLOADS, source);
  const cutOff = moves.length > 0 ? (source.omissions ?? []).filter(({ resource }) => resource === Pod) : [];
  const gaps = [...pods, ...others].flatMap(({ gap }) => gap ?? []);
  return cluster.with(others).withUnread([...gaps, ...cutOff].filter(isReadFailure));
}

function readSelectedPods(services: readonly Service[], source: Source): Promise<Listing[]> {
  const queries = services.map(({ namespace, selector }) => ({ resource: Pod, namespace, labels: selector }));
  return Promise.all(uniqueBy(queries, queryKey).map((query) => source.read(query)));
}

/** Reads the namespaces of the Services. Files give all that they hold. */
async function readIn(
  services: readonly Service[],
  resources: readonly Resource[],
  source: Source,
): Promise<Listing[]> {
  const namespaces = unique(services.map(({ namespace }) => namespace));
  const readsAll = namespaces.length > (isCluster(source) ? MAX_NARROW_READS : 0);
  const places = readsAll ? [undefined] : namespaces;
  return Promise.all(resources.flatMap((resource) => places.map((namespace) => source.read({ resource, namespace }))));
}
