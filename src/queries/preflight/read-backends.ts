import { selectsNoPod } from "../../facts/serving/workloads.ts";
import { MAX_NARROW_READS } from "../../inputs/input.ts";
import { Snapshot } from "../../model/snapshot.ts";
import { isCluster, type Listing, type Source, type Supplied } from "../../model/source.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import { WORKLOADS } from "../../resources/apps/workloads.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import type { Resource } from "../../resources/resource.ts";
import { unique } from "../../util/collections.ts";
import { isPlanned } from "./planned-backends.ts";

/**
 * Reads the pods that the Services would select. Where one would select none and its pods are not planned either, this
 * also reads the other pods and the workloads of its namespace, which show what may have been meant.
 */
export async function readBackends(
  services: readonly Service[],
  planned: readonly PlacedWorkload[],
  source: Source,
  supplied: Supplied,
): Promise<Snapshot> {
  const isNarrow = isCluster(source) && services.length <= MAX_NARROW_READS;
  const pods = isNarrow ? await readSelectedPods(services, source) : await readIn(services, [Pod], source);
  const cluster = new Snapshot([...pods, { resource: Service, objects: services, covers: [] }], supplied);
  const unmatched = services.filter(
    (service) => !cluster.gap(Pod, service.namespace) && selectsNoPod(service, cluster) && !isPlanned(service, planned),
  );
  return cluster.with(await readIn(unmatched, isNarrow ? [Pod, ...WORKLOADS] : WORKLOADS, source));
}

async function readSelectedPods(services: readonly Service[], source: Source): Promise<Listing[]> {
  const listings = await Promise.all(
    services.map((service) =>
      source.read({ resource: Pod, namespace: service.namespace, labelSelector: labelTexts(service.selector).join() }),
    ),
  );
  const failed = services.filter((_, index) => listings[index]?.gap).map(({ namespace }) => namespace);
  // No other pod matters to these Services, so the selected ones stand for their namespace.
  const covers = services.map(({ namespace }) => namespace).filter((namespace) => !failed.includes(namespace));
  return [...listings, { resource: Pod, objects: [], covers }];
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
