import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { type Endpoint, EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../resources/core/endpoints.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import { allSlicesOf, slicesOf } from "./slices.ts";

/** An object that lists a Service's backends. */
export type OfferList = EndpointSlice | Endpoints;

/**
 * The Endpoints that stand in for a Service's unread EndpointSlices. Only files give them, as a live run reads none.
 * People often save just some Endpoints, so a Service without any is not judged rather than taken to offer nothing.
 */
export function fallbackEndpoints({ name, namespace }: Service, cluster: Snapshot): Endpoints | undefined {
  return cluster.gap(EndpointSlice, namespace) && cluster.get(Endpoints, name, namespace);
}

export function usesEndpoints(service: Service, cluster: Snapshot): boolean {
  return fallbackEndpoints(service, cluster) !== undefined;
}

export function offeringResource(service: Service, cluster: Snapshot): Resource {
  return usesEndpoints(service, cluster) ? Endpoints : EndpointSlice;
}

/** Why it is unknown what a Service offers. */
export function offersGap(service: Service, cluster: Snapshot): Gap | undefined {
  return usesEndpoints(service, cluster) ? undefined : slicesGap(cluster, service.namespace);
}

/** Why that is unknown for every Service. */
export function allOffersGap(cluster: Snapshot): Gap | undefined {
  return cluster.all(Endpoints).length > 0 ? undefined : slicesGap(cluster, undefined);
}

function slicesGap(cluster: Snapshot, namespace: string | undefined): Gap | undefined {
  const gap = cluster.gap(EndpointSlice, namespace);
  const damage = cluster.failureOf(Endpoints);
  return gap && damage ? { ...gap, reason: `${gap.reason}, and ${damage.reason}` } : gap;
}

/** All that lists backends for a Service, whoever wrote it. */
export function allOfferLists(service: Service, cluster: Snapshot): readonly OfferList[] {
  const endpoints = fallbackEndpoints(service, cluster);
  return endpoints ? [endpoints] : allSlicesOf(service, cluster);
}

export function allEndpoints(service: Service, cluster: Snapshot): Endpoint[] {
  return allOfferLists(service, cluster).flatMap(({ endpoints }) => endpoints);
}

/** The lists that Kubernetes' controllers answer for. Without a selector, people write the Endpoints themselves. */
export function managedOfferLists(service: Service, cluster: Snapshot): readonly OfferList[] {
  const endpoints = fallbackEndpoints(service, cluster);
  if (!endpoints) return slicesOf(service, cluster);
  return service.selector ? [endpoints] : [];
}
