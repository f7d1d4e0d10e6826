// The Services that routes and webhooks lead to, with all that shows whether they have backends.
import { selectedPodsGap } from "../facts/services/selection.ts";
import { selectsNoPod } from "../facts/services/workloads.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { isDNSLabel } from "../replay/apiserver/service-write/validation/metadata.ts";
import { WORKLOADS } from "../resources/apps/workloads.ts";
import { EndpointSlice, sliceLabelsOf } from "../resources/core/endpoint-slice.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Named } from "../resources/reference.ts";
import type { Resource } from "../resources/resource.ts";
import type { Labels } from "../resources/shapes/structures.ts";
import { present, unique, uniqueBy } from "../util/collections.ts";
import { type Input, listInput, MAX_NARROW_READS, onlyWhen, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { savedEndpoints } from "./services.ts";
import { WORKLOAD_INPUTS } from "./workloads.ts";

/** The names of some Services, which need not exist. */
export type Referred = (progress: Progress) => readonly Required<Named>[];

interface Wanted {
  readonly namespace: string;
  readonly labels?: Labels;
}

/** Asks for a few selections one by one, for more by their namespaces, and for many in the whole cluster. */
export function listsFor(resource: Resource, wanted: readonly Wanted[], cluster: Snapshot): Query[] {
  if (cluster.coversAllNamespaces(resource)) return [];
  // An object can name a namespace that cannot exist, and that has no place in a URL.
  const unread = wanted.filter(
    ({ namespace, labels }) => isDNSLabel(namespace) && cluster.gap(resource, namespace, labels),
  );
  const selections = uniqueBy(unread, ({ namespace, labels }) => JSON.stringify([namespace, labels]));
  if (selections.length <= MAX_NARROW_READS)
    return selections.map(({ namespace, labels }) => ({ resource, namespace, labels }));
  const namespaces = unique(unread.map(({ namespace }) => namespace));
  return namespaces.length <= MAX_NARROW_READS
    ? namespaces.map((namespace) => ({ resource, namespace }))
    : [{ resource }];
}

export function servicesReferredTo(referred: Referred, after: readonly Input[]): Input {
  return listInput({
    description: "the Services that they lead to",
    resource: Service,
    after,
    queries: (progress) =>
      progress.cluster.coversAllNamespaces(Service) ? [] : listsFor(Service, referred(progress), progress.cluster),
  });
}

/** Such a run reads the same for every Service anyway. */
function sweepsServices({ scope, picksObjects, inputs }: Progress): boolean {
  return (
    scope.namespace === undefined &&
    !picksObjects &&
    scope.resources.includes(Service) &&
    WORKLOAD_INPUTS.every((input) => inputs.has(input))
  );
}

/** `services` is the input that has read those Services. */
export function backendsReferredTo(referred: Referred, services: Input): Input[] {
  // Each kind of workload asks this in the same round.
  const foundBy = new WeakMap<Progress, Service[]>();
  const found = (progress: Progress): Service[] => {
    const get = ({ namespace, name }: Named): Service | undefined => progress.cluster.get(Service, name, namespace);
    const services = foundBy.get(progress) ?? unique(present(referred(progress).map(get)));
    foundBy.set(progress, services);
    return services;
  };
  const ofEach = (resource: Resource, after: Input, pick: (service: Service, cluster: Snapshot) => Wanted[]): Input =>
    listInput({
      description: "the endpoints, pods and workloads of those Services",
      resource,
      after: [after],
      queries(progress) {
        const { cluster } = progress;
        if (cluster.coversAllNamespaces(resource)) return [];
        return listsFor(
          resource,
          found(progress).flatMap((service) => pick(service, cluster)),
          cluster,
        );
      },
    });
  const slices = ofEach(EndpointSlice, services, ({ namespace, name }) => [{ namespace, labels: sliceLabelsOf(name) }]);
  const pods = ofEach(Pod, services, ({ namespace, selector }) => (selector ? [{ namespace, labels: selector }] : []));
  // These show whether a Service without pods is idle, or what its selector was meant to match.
  const inDoubt = [Pod, ...WORKLOADS].map((resource) =>
    onlyWhen(
      ofEach(resource, pods, (service, cluster) =>
        !selectedPodsGap(service, cluster) && selectsNoPod(service, cluster) ? [{ namespace: service.namespace }] : [],
      ),
      [],
      (progress) => !sweepsServices(progress),
    ),
  );
  const nodes = onlyWhen(
    allNodes,
    [services],
    (progress) => !progress.cluster.coversAllNamespaces(Node) && found(progress).length > 0,
  );
  return [slices, savedEndpoints, pods, ...inDoubt, nodes];
}
