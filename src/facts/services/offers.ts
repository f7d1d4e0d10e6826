import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { type Endpoint, EndpointSlice, HEADLESS_LABEL, sliceLabelsOf } from "../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../resources/core/endpoints.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import { flatMap } from "../../util/collections.ts";
import { podCount, selectedReplicas } from "./replicas.ts";
import { allSlicesOf, isOfFormerService, slicesOf } from "./slices.ts";

/** An object that lists a Service's backends. */
export type OfferList = EndpointSlice | Endpoints;

/**
 * The Endpoints that stand in for a Service's unread EndpointSlices. Only files give them, as a live run reads none.
 * People often save just some Endpoints, so a Service without any is not judged rather than taken to offer nothing.
 */
export function fallbackEndpoints({ name, namespace }: Service, cluster: Snapshot): Endpoints | undefined {
  return cluster.gap(EndpointSlice, namespace, sliceLabelsOf(name)) && cluster.get(Endpoints, name, namespace);
}

export function usesEndpoints(service: Service, cluster: Snapshot): boolean {
  return fallbackEndpoints(service, cluster) !== undefined;
}

export function offeringResource(service: Service, cluster: Snapshot): Resource {
  return usesEndpoints(service, cluster) ? Endpoints : EndpointSlice;
}

/** Why it is unknown what a Service offers. */
export function offersGap(service: Service, cluster: Snapshot): Gap | undefined {
  return usesEndpoints(service, cluster) ? undefined : slicesGap(cluster, service);
}

/** Why that is unknown for every Service. */
export function allOffersGap(cluster: Snapshot): Gap | undefined {
  return cluster.all(Endpoints).length > 0 ? undefined : slicesGap(cluster);
}

function slicesGap(cluster: Snapshot, service?: Service): Gap | undefined {
  const gap = cluster.gap(EndpointSlice, service?.namespace, service && sliceLabelsOf(service.name));
  const damage = cluster.failureOf(Endpoints);
  return gap && damage ? { ...gap, reason: `${gap.reason}, and ${damage.reason}` } : gap;
}

/** DNS goes by all of these, whatever their labels tell kube-proxy. */
export function listsOf(service: Service, cluster: Snapshot): readonly OfferList[] {
  const endpoints = fallbackEndpoints(service, cluster);
  return endpoints ? [endpoints] : allSlicesOf(service, cluster);
}

/** The labels of Endpoints count too, as they are copied to the slices that mirror them. */
function isUnseenByProxy({ labels }: OfferList, service: Service): boolean {
  return labels[HEADLESS_LABEL] !== undefined && !isHeadless(service) && !service.hasOtherProxy;
}

/** All that gives a Service backends, whoever wrote it. */
export function allOfferLists(service: Service, cluster: Snapshot): readonly OfferList[] {
  return listsOf(service, cluster).filter((list) => !isUnseenByProxy(list, service));
}

/** The lists whose backends get no traffic, because they are marked as those of a headless Service. */
export function listsUnseenByProxy(service: Service, cluster: Snapshot): OfferList[] {
  return listsOf(service, cluster).filter((list) => isUnseenByProxy(list, service) && list.endpoints.length > 0);
}

export function allEndpoints(service: Service, cluster: Snapshot): Endpoint[] {
  return flatMap(allOfferLists(service, cluster), ({ endpoints }) => endpoints);
}

/** The lists that Kubernetes' controllers answer for. Without a selector, people write the Endpoints themselves. */
export function managedOfferLists(service: Service, cluster: Snapshot): readonly OfferList[] {
  const endpoints = fallbackEndpoints(service, cluster);
  const ofSelector = service.selector && endpoints ? [endpoints] : [];
  const lists: readonly OfferList[] = endpoints ? ofSelector : slicesOf(service, cluster);
  return lists.filter((list) => !isUnseenByProxy(list, service));
}

/** The controller's default. */
const MAX_ENDPOINTS_PER_SLICE = 100;

/**
 * Whether files may have been saved without a slice that the Service has in this family. One that is there speaks for
 * the family, unless the Service has too many pods for a single slice.
 */
export function mayLackSlices(service: Service, family: string, cluster: Snapshot): boolean {
  if (!cluster.mayLackSome(EndpointSlice) || usesEndpoints(service, cluster)) return false;
  const slices = service.selector ? slicesOf(service, cluster) : allSlicesOf(service, cluster);
  const hasOne = slices.some((slice) => (slice.addressType ?? family) === family && !isOfFormerService(slice, service));
  return !hasOne || podCount(selectedReplicas(service, cluster)) > MAX_ENDPOINTS_PER_SLICE;
}

/** Whether its endpoints are left to people or to other programs. */
export function lacksSelector(service: Service): boolean {
  return service.selector === undefined && !isExternalName(service);
}

export function isAPIServerService({ namespace, name }: Service): boolean {
  return namespace === "default" && name === "kubernetes";
}

/** The lists of a Service's backends that do not follow from a selector. */
export function handWrittenLists(service: Service, cluster: Snapshot): OfferList[] {
  const managed = managedOfferLists(service, cluster);
  return allOfferLists(service, cluster).filter((list) => !managed.includes(list));
}

/** Whether its traffic can go to other backends than the pods that it selects here. */
export function hasOtherBackends(service: Service, cluster: Snapshot): boolean {
  if (service.clusterMesh) return true;
  return handWrittenLists(service, cluster).some(({ endpoints }) => endpoints.some(({ isReady }) => isReady));
}

/** Cilium's ingress and gateway Services list this address only so that they have one. Its agent takes their traffic. */
export function isPlaceholder({ address }: Endpoint): boolean {
  return address.text === "192.192.192.192";
}
