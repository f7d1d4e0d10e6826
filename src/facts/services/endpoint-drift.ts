import { parseIP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import type { Endpoint } from "../../resources/core/endpoint-slice.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { oncePerObject } from "../fact.ts";
import { livePodsHolding, podsListing } from "../ip-holders.ts";
import { expectedOffers, type Shortfall } from "./expected-offers.ts";
import { managedOfferLists, mayLackSlices, type OfferList } from "./offers.ts";
import { isMirrored, isOfFormerService } from "./slices.ts";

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

/** Why no controller maintains a slice any more. */
export type Abandonment = "former Service" | "selector removed" | "selector added";

export interface EndpointComparison {
  /** The ready addresses in the Service's slices or Endpoints. */
  readonly offered: readonly string[];
  /** Oldest first, and one for each address. */
  readonly stale: readonly StaleOffer[];
  /** The same for the addresses that are stale only if their pods do not exist, which the input does not prove. */
  readonly ofAbsentPods: readonly StaleOffer[];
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
  const isUnproven = (offer: StaleOffer): boolean => cluster.mayLackSome(Pod) && !isShownStale(offer, service, cluster);
  return {
    offered,
    stale: oldestPerAddress(stale.filter((offer) => !isUnproven(offer))),
    ofAbsentPods: oldestPerAddress(stale.filter(isUnproven)),
    missing: expected.shortfall(offered),
  };
});

export function abandonment(list: OfferList, service: Service): Abandonment | undefined {
  if (list.kind !== "EndpointSlice") return undefined;
  if (isOfFormerService(list, service)) return "former Service";
  if (!service.selector) return "selector removed";
  return isMirrored(list) ? "selector added" : undefined;
}

/** Whether an object that is there shows the offer to be wrong: its slice, its pod, or another holder of its address. */
function isShownStale(offer: StaleOffer, service: Service, cluster: Snapshot): boolean {
  const { address, list, podName, nowHeldBy } = offer;
  if (abandonment(list, service) || nowHeldBy) return true;
  if (podName === undefined) return podsListing(address, cluster).some(({ hostNetwork }) => !hostNetwork);
  return cluster.get(Pod, podName, service.namespace) !== undefined;
}

/** The part of a shortfall that the slices which are there show. The rest may be in slices that the files lack. */
export function shownShortfall(missing: Shortfall, service: Service, cluster: Snapshot): Shortfall | undefined {
  const families = sliceFamilies(service);
  const inDoubt = families.filter((family) => mayLackSlices(service, family, cluster));
  if (inDoubt.length === 0) return missing;
  const endpoints = managedOfferLists(service, cluster).flatMap((list) => list.endpoints);
  const listedAsUnready = new Set(endpoints.flatMap(({ address, isReady }) => (isReady ? [] : address.ip?.text)));
  if (inDoubt.length === families.length && listedAsUnready.size === 0) return undefined;

  const isShown = (address: string): boolean =>
    listedAsUnready.has(address) || !inDoubt.includes(parseIP(address)?.family ?? "");
  const addresses = new Set(missing.addresses.filter(isShown));
  const pods = missing.pods.filter((pod) => podAddresses(pod).some(({ ip }) => ip && addresses.has(ip.text)));
  return pods.length > 0 ? { ...missing, addresses: [...addresses], pods } : undefined;
}

/** Whether its slices offer pods that the files may just lack. The pods that are there then do not speak for all. */
export function offersAbsentPods(service: Service, cluster: Snapshot): boolean {
  return cluster.mayLackSome(Pod) && compareEndpoints(service, cluster).ofAbsentPods.length > 0;
}

function oldestPerAddress(stale: readonly StaleOffer[]): StaleOffer[] {
  const oldestFirst = stale.toSorted((a, b) => (a.since ?? 0) - (b.since ?? 0));
  return groupBy(oldestFirst, ({ address }) => address).map(([oldest]) => oldest);
}

/** A pod of the same name with another UID is a replacement, and not the pod that the endpoint was written for. */
function podBehind({ podName, podUID }: Endpoint, { namespace }: Service, cluster: Snapshot): Pod | undefined {
  const pod = podName === undefined ? undefined : cluster.get(Pod, podName, namespace);
  return podUID === undefined || pod?.uid === undefined || pod.uid === podUID ? pod : undefined;
}
