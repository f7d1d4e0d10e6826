import type { IP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { backendIPs, isReadyBackend } from "../../replay/controllers/endpoints.ts";
import { hasAnyTargetPort, legacyBackendIPs } from "../../replay/controllers/legacy-endpoints.ts";
import type { Endpoint } from "../../resources/core/endpoint-slice.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { oncePerSnapshot } from "../fact.ts";
import { livePodsHolding } from "../ip-holders.ts";
import { nodeExists, selectedPods } from "./backends.ts";
import { managedOfferLists, type OfferList, usesEndpoints } from "./offers.ts";

/** An address on which the cluster and the replayed controller disagree. */
export interface Drift {
  readonly address: string;
  /** The name of the pod concerned. */
  readonly podName?: string;
  /** That pod, if it still exists. */
  readonly pod?: Pod;
  readonly since?: Time;
}

export interface StaleOffer extends Drift {
  readonly list: OfferList;
  /** Another pod that has been given the address since. */
  readonly nowHeldBy?: Pod;
}

export interface EndpointComparison {
  /** The ready addresses in the Service's slices or Endpoints. */
  readonly offered: readonly string[];
  /** The ready addresses that the controller would write. */
  readonly computed: readonly string[];
  readonly stale: readonly StaleOffer[];
  readonly missing: readonly Drift[];
}

interface Backend {
  readonly address: string;
  readonly pod: Pod;
}

/** Releases and timing leave the controller some freedom, so what it may offer is more than what it has to. */
interface Replay {
  readonly allowed: readonly Backend[];
  /** What today's controller would write. */
  readonly written: readonly Backend[];
  readonly required: readonly Backend[];
}

const comparisons = oncePerSnapshot(() => new Map<Service, EndpointComparison>());

export function compareEndpoints(service: Service, cluster: Snapshot): EndpointComparison {
  const comparison = comparisons(cluster).get(service) ?? compare(service, cluster);
  comparisons(cluster).set(service, comparison);
  return comparison;
}

function compare(service: Service, cluster: Snapshot): EndpointComparison {
  const offers = managedOfferLists(service, cluster).flatMap((list) =>
    list.endpoints
      .filter(({ isReady }) => isReady)
      .map((endpoint) => ({ list, endpoint, address: (endpoint.address.ip ?? endpoint.address).text })),
  );
  const replay = usesEndpoints(service, cluster) ? replayEndpoints : replaySlices;
  const { allowed, written, required } = replay(service, cluster);

  const offered = new Set(offers.map(({ address }) => address));
  const allowedAddresses = new Set(allowed.map(({ address }) => address));
  const stale = offers
    .filter(({ address }) => !allowedAddresses.has(address))
    .map(({ list, endpoint, address }): StaleOffer => {
      const pod = podBehind(endpoint, service, cluster);
      const changed = pod ? pod.lastChanged : latest(list.created, list.lastTriggered);
      const nowHeldBy =
        endpoint.address.ip &&
        livePodsHolding(endpoint.address.ip, cluster).find((holder) => holder !== pod && !holder.hostNetwork);
      return { address, list, pod, podName: endpoint.podName, nowHeldBy, since: latest(service.created, changed) };
    });
  const missing = required
    .filter(({ address }) => !offered.has(address))
    .map(({ address, pod }) => ({ address, pod, podName: pod.name, since: latest(service.created, pod.lastChanged) }));
  return {
    offered: [...offered],
    computed: unique(written.map(({ address }) => address)),
    stale: oldestPerAddress(stale),
    missing: oldestPerAddress(missing),
  };
}

function replaySlices(service: Service, cluster: Snapshot): Replay {
  // The controller does not look at a Service again when a node is deleted, so that node's pods may still be listed.
  const allowed = selectedPods(service, cluster)
    .filter((pod) => isReadyBackend(service, pod, true))
    .flatMap((pod) => toBackends(pod, backendIPs(service, pod)));
  const written = allowed.filter(({ pod }) => isReadyBackend(service, pod, nodeExists(pod, cluster)));
  return { allowed, written, required: written.filter(({ pod }) => hasToBeOffered(service, pod, cluster)) };
}

function replayEndpoints(service: Service, cluster: Snapshot): Replay {
  const backends = selectedPods(service, cluster).flatMap((pod) => toBackends(pod, legacyBackendIPs(service, pod)));
  // This controller never looks at nodes.
  const readyWith = (publishesNotReady: boolean): Backend[] => {
    const variant = { ...service, publishesNotReady };
    return backends.filter(({ pod }) => isReadyBackend(variant, pod, true));
  };
  const hasPort = ({ pod }: Backend): boolean => hasAnyTargetPort(service, pod);
  // Whether the annotation counts depends on the release, so unready pods are then neither required nor forbidden.
  const { publishesNotReady, hasUnreadyAnnotation } = service;
  return {
    allowed: readyWith(publishesNotReady || hasUnreadyAnnotation),
    written: readyWith(publishesNotReady).filter(hasPort),
    required: readyWith(publishesNotReady && !hasUnreadyAnnotation)
      .filter(hasPort)
      .filter(({ pod }) => hasToBeOffered(service, pod, cluster)),
  };
}

/** Nothing is written for a Service that is being deleted, and older controllers leave out terminating pods. */
function hasToBeOffered(service: Service, pod: Pod, cluster: Snapshot): boolean {
  return !service.isTerminating && !pod.isTerminating && nodeExists(pod, cluster);
}

function toBackends(pod: Pod, ips: readonly IP[]): Backend[] {
  return ips.map(({ text }) => ({ address: text, pod }));
}

function oldestPerAddress<T extends Drift>(drifts: readonly T[]): T[] {
  const oldestFirst = drifts.toSorted((a, b) => (a.since ?? 0) - (b.since ?? 0));
  return groupBy(oldestFirst, ({ address }) => address).map(([oldest]) => oldest);
}

/** A pod of the same name with another UID is a replacement, and not the pod that the endpoint was written for. */
function podBehind({ podName, podUID }: Endpoint, { namespace }: Service, cluster: Snapshot): Pod | undefined {
  const pod = podName === undefined ? undefined : cluster.get(Pod, podName, namespace);
  return podUID === undefined || pod?.uid === undefined || pod.uid === podUID ? pod : undefined;
}
