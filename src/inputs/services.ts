import { mayClashWithNodePort } from "../facts/services/host-ports.ts";
import { allOffersGap } from "../facts/services/offers.ts";
import { allocationRecord, recordsAllocations } from "../facts/services/service-allocations.ts";
import { clusterIPs } from "../replay/apiserver/service-families.ts";
import { isDNSLabel } from "../replay/apiserver/service-write/validation/metadata.ts";
import { EndpointSlice, sliceLabelsOf } from "../resources/core/endpoint-slice.ts";
import { Endpoints } from "../resources/core/endpoints.ts";
import { IPAddress, SERVICE_ALLOCATOR_LABELS } from "../resources/core/ip-address.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Input, listInput, MAX_NARROW_READS, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";

export const servicesOfNamespace = listInput({
  description: "Services of the namespace",
  resource: Service,
  queries: ({ scope }) => [{ resource: Service, namespace: scope.namespace }],
});

export const servicesOfAllNamespaces = listInput({
  description: "Services of all namespaces",
  resource: Service,
  widensScope: true,
  queries: () => [{ resource: Service }],
});

export const servicesWithNodePorts = listInput({
  description: "Services of all namespaces, if a pod has a host port that could be a node port",
  resource: Service,
  after: [allNodes],
  queries: ({ subjects }) => (subjects(Pod).some(mayClashWithNodePort) ? [{ resource: Service }] : []),
});

export const endpointSlices = listInput({
  description: "EndpointSlices",
  resource: EndpointSlice,
  queries(progress) {
    const query = { resource: EndpointSlice, namespace: progress.scope.namespace };
    return namedServices(progress)?.map((name) => ({ ...query, labels: sliceLabelsOf(name) })) ?? [query];
  },
});

/** The names of the Services that a question is about, if they are few enough to be read one by one. */
export function namedServices({ scope }: Progress): readonly string[] | undefined {
  if (scope.service) return [scope.service.name];
  const names = scope.resources.includes(Service) ? scope.names : [];
  // No Service has another sort of name, and in a selector it could mean something else.
  return names.length > 0 && names.length <= MAX_NARROW_READS && names.every(isDNSLabel) ? names : undefined;
}

/** The same read, for a rule that can also go by `savedEndpoints`. */
export const slicesOrEndpoints: Input = { ...endpointSlices, gap: allOffersGap };

/** They can show the controller's release. A live run knows that already, and so does not read them for this. */
export const savedSlices = listInput({
  description: "EndpointSlices in files",
  resource: EndpointSlice,
  queries: () => [],
  permission: undefined,
});

/** A live run never reads Endpoints, which are deprecated and say less than the slices. */
export const savedEndpoints = listInput({
  description: "Endpoints in files that hold no EndpointSlices",
  resource: Endpoints,
  queries: () => [],
  permission: undefined,
  keeps: (cluster) => cluster.all(Endpoints).filter(({ namespace }) => cluster.gap(EndpointSlice, namespace)),
});

/** A cluster has one of these for each ClusterIP, so a question decodes only those that could name its Services. */
export const ipAddresses = listInput({
  description: "IPAddresses",
  resource: IPAddress,
  queries(progress) {
    const mentions = namedServices(progress);
    return [mentions ? { resource: IPAddress, labels: SERVICE_ALLOCATOR_LABELS, mentions } : { resource: IPAddress }];
  },
  followUp: (progress) => (lacksRecords(progress) ? [{ resource: IPAddress }] : []),
  // The narrow read is not enough if the whole list was wanted after it, and failed.
  gap: (cluster) =>
    cluster.coversAllNamespaces(IPAddress) ? undefined : (cluster.failureOf(IPAddress) ?? cluster.gap(IPAddress)),
});

/** Only the whole list shows whom else an address is allocated to, or that the cluster keeps no such records. */
function lacksRecords({ cluster, subjects }: Progress): boolean {
  if (cluster.coversAllNamespaces(IPAddress) || cluster.failureOf(IPAddress)) return false;
  const ips = subjects(Service).flatMap(clusterIPs);
  return !recordsAllocations(cluster) || ips.some((ip) => !allocationRecord(ip, cluster));
}
