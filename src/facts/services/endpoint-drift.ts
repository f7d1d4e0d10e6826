import { texts } from "../../address/ip.ts";
import type { Endpoint, EndpointSlice, Pod, Service } from "../../model/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { backendIPs, isReadyBackend } from "../../replay/controllers/endpoints.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { oncePerSnapshot } from "../fact.ts";
import { livePodsHolding } from "../ip-holders.ts";
import { nodeExists, selectedPods } from "./backends.ts";
import { slicesOf } from "./slices.ts";

/** An address on which the slices and the replayed controller disagree. */
export interface Drift {
  readonly address: string;
  /** The pod concerned: by name, and itself if it still exists. */
  readonly podName?: string;
  readonly pod?: Pod;
  readonly since?: Time;
}

export interface EndpointComparison {
  /** The ready addresses in the Service's slices, and those that the controller would write. */
  readonly offered: readonly string[];
  readonly computed: readonly string[];
  readonly stale: readonly (Drift & { readonly slice: EndpointSlice; readonly nowHeldBy?: Pod })[];
  readonly missing: readonly Drift[];
}

const comparisons = oncePerSnapshot(() => new Map<Service, EndpointComparison>());

export function compareEndpoints(service: Service, cluster: Snapshot): EndpointComparison {
  const comparison = comparisons(cluster).get(service) ?? compare(service, cluster);
  comparisons(cluster).set(service, comparison);
  return comparison;
}

function compare(service: Service, cluster: Snapshot): EndpointComparison {
  const offers = slicesOf(service, cluster).flatMap((slice) =>
    slice.endpoints
      .filter(({ isReady }) => isReady)
      .map((endpoint) => ({ slice, endpoint, address: (endpoint.address.ip ?? endpoint.address).text })),
  );
  // The controller does not look at a Service again when a node goes, so such a pod may be listed or not.
  const allowed = selectedPods(service, cluster)
    .filter((pod) => isReadyBackend(service, pod, true))
    .flatMap((pod) => texts(backendIPs(service, pod)).map((address) => ({ address, pod })));
  const written = allowed.filter(({ pod }) => isReadyBackend(service, pod, nodeExists(pod, cluster)));
  // It makes no slices for a Service that is being deleted, and older ones leave out terminating pods.
  const required = service.isTerminating
    ? []
    : written.filter(({ pod }) => !pod.isTerminating && nodeExists(pod, cluster));

  const offered = new Set(offers.map(({ address }) => address));
  const allowedAddresses = new Set(allowed.map(({ address }) => address));
  const oncePerAddress = <T extends Drift>(drifts: T[]): T[] =>
    groupBy(
      drifts.sort((a, b) => (a.since ?? 0) - (b.since ?? 0)),
      ({ address }) => address,
    ).map(([oldest]) => oldest);
  const stale = offers
    .filter(({ address }) => !allowedAddresses.has(address))
    .map(({ slice, endpoint, address }) => {
      const pod = podBehind(endpoint, service, cluster);
      const changed = pod ? pod.lastChanged : latest(slice.created, slice.lastTriggered);
      const nowHeldBy =
        endpoint.address.ip &&
        livePodsHolding(endpoint.address.ip, cluster).find((holder) => holder !== pod && !holder.hostNetwork);
      return { address, slice, pod, podName: endpoint.podName, nowHeldBy, since: latest(service.created, changed) };
    });
  const missing = required
    .filter(({ address }) => !offered.has(address))
    .map(({ address, pod }) => ({ address, pod, podName: pod.name, since: latest(service.created, pod.lastChanged) }));
  return {
    offered: [...offered],
    computed: unique(written.map(({ address }) => address)),
    stale: oncePerAddress(stale),
    missing: oncePerAddress(missing),
  };
}

function podBehind({ podName, podUID }: Endpoint, { namespace }: Service, cluster: Snapshot): Pod | undefined {
  const pod = podName === undefined ? undefined : cluster.get("Pod", podName, namespace);
  return podUID === undefined || pod?.uid === undefined || pod.uid === podUID ? pod : undefined;
}
