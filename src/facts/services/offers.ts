import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../resources/core/endpoints.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import { allSlicesOf, slicesOf } from "./slices.ts";

/** An object that lists a Service's backends. */
export type OfferList = EndpointSlice | Endpoints;

/** Whether Endpoints have to stand in for EndpointSlices. That happens only with files, as a live run reads none. */
export function usesEndpoints(cluster: Snapshot, namespace: string | undefined): boolean {
  return cluster.gap(EndpointSlice, namespace) !== undefined && cluster.gap(Endpoints, namespace) === undefined;
}

export function offeringResource(cluster: Snapshot, namespace: string): Resource {
  return usesEndpoints(cluster, namespace) ? Endpoints : EndpointSlice;
}

/** Why it is unknown what the Services of a namespace offer or, given none, those of every namespace. */
export function offersGap(cluster: Snapshot, namespace?: string): Gap | undefined {
  const gap = cluster.gap(EndpointSlice, namespace);
  if (!gap || usesEndpoints(cluster, namespace)) return undefined;
  const damage = cluster.failureOf(Endpoints);
  return damage ? { ...gap, reason: `${gap.reason}, and ${damage.reason}` } : gap;
}

/** All that lists backends for a Service, whoever wrote it. */
export function allOfferLists(service: Service, cluster: Snapshot): readonly OfferList[] {
  if (!usesEndpoints(cluster, service.namespace)) return allSlicesOf(service, cluster);
  const endpoints = cluster.get(Endpoints, service.name, service.namespace);
  return endpoints ? [endpoints] : [];
}

/** Those of them that Kubernetes' controllers answer for. Without a selector, people write the Endpoints themselves. */
export function managedOfferLists(service: Service, cluster: Snapshot): readonly OfferList[] {
  if (!usesEndpoints(cluster, service.namespace)) return slicesOf(service, cluster);
  return service.selector ? allOfferLists(service, cluster) : [];
}
