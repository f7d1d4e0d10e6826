import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint } from "../../resources/core/endpoint-slice.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { oncePerObject } from "../fact.ts";
import { livePodsHolding } from "../ip-holders.ts";
import { expectedOffers, type Shortfall } from "./expected-offers.ts";
import { managedOfferLists, type OfferList } from "./offers.ts";

/** An address that the cluster offers as ready, and the replayed controller would not. */
export interface StaleOffer {
  readonly address: string;
  readonly list: OfferList;
  /** The name of the pod concerned. */
  readonly podName?: string;
  /** That pod, if it still exists. */
  readonly pod?: Pod;
  /** Another pod that has been given the address since. */
  readonly nowHeldBy?: Pod;
  readonly since?: Time;
}

export interface EndpointComparison {
  /** The ready addresses in the Service's slices or Endpoints. */
  readonly offered: readonly string[];
  /** Oldest first, and one for each address. */
  readonly stale: readonly StaleOffer[];
  readonly missing?: Shortfall;
}

export const compareEndpoints = oncePerObject((service: Service, cluster): EndpointComparison => {
  const offers = managedOfferLists(service, cluster).flatMap((list) =>
    list.endpoints
      .filter(({ isReady }) => isReady)
      .map((endpoint) => ({ list, endpoint, address: (endpoint.address.ip ?? endpoint.address).text })),
  );
  const expected = expectedOffers(service, cluster);
  const offered = unique(offers.map(({ address }) => address));
  const stale = offers
    .filter(({ address }) => !expected.allows(address))
    .map(({ list, endpoint, address }): StaleOffer => {
      const pod = podBehind(endpoint, service, cluster);
      const changed = pod ? pod.lastChanged : latest(list.created, list.lastTriggered);
      const nowHeldBy =
        endpoint.address.ip &&
        livePodsHolding(endpoint.address.ip, cluster).find((holder) => holder !== pod && !holder.hostNetwork);
      return { address, list, pod, podName: endpoint.podName, nowHeldBy, since: latest(service.created, changed) };
    });
  return {
    offered,
    stale: oldestPerAddress(stale),
    missing: expected.shortfall(offered),
  };
});

function oldestPerAddress(stale: readonly StaleOffer[]): StaleOffer[] {
  const oldestFirst = stale.toSorted((a, b) => (a.since ?? 0) - (b.since ?? 0));
  return groupBy(oldestFirst, ({ address }) => address).map(([oldest]) => oldest);
}

/** A pod of the same name with another UID is a replacement, and not the pod that the endpoint was written for. */
function podBehind({ podName, podUID }: Endpoint, { namespace }: Service, cluster: Snapshot): Pod | undefined {
  const pod = podName === undefined ? undefined : cluster.get(Pod, podName, namespace);
  return podUID === undefined || pod?.uid === undefined || pod.uid === podUID ? pod : undefined;
}
