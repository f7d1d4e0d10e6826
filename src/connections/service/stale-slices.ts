// EndpointSlices that list what the controller would not, or lack what it would list.
import { kubectl } from "../../advice/kubectl.ts";
import type { Advice } from "../../advice/remedies.ts";
import {
  type Abandonment,
  abandonment,
  compareEndpoints,
  type StaleOffer,
} from "../../facts/services/endpoint-drift.ts";
import type { Forwarding } from "../../facts/services/forwarding.ts";
import { mayLackSlices, offeringResource, usesEndpoints } from "../../facts/services/offers.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Absence } from "../../model/source.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type OwnMessage } from "../fault.ts";

/** For some of the offers that `compareEndpoints` has found to be stale. */
export function staleEndpoints(offers: readonly StaleOffer[], service: Service, cluster: Snapshot): Fault & OwnMessage {
  const sends = `still sends traffic to ${listed(offers.map(({ address }) => address))}`;
  const wrongPod = offers.find(({ nowHeldBy }) => nowHeldBy)?.nowHeldBy;
  return blocks("backends", {
    rule: "service-endpoint-stale",
    because: `it ${sends}, a stale endpoint that none of its pods has`,
    message: `${qualifiedName(service)} ${sends}${wrongPod ? `, where pod ${qualifiedName(wrongPod)} now answers` : ""}.`,
    disputed: offers.map(({ address }) => address),
    ...staleAdvice(offers, service, cluster),
  });
}

/** Each stale address with its fault. */
export function staleAddresses(service: Service, cluster: Snapshot): [string, Fault][] {
  if (selectedPodsGap(service, cluster)) return [];
  const { stale, ofAbsentPods } = compareEndpoints(service, cluster);
  const withFaults = (offers: readonly StaleOffer[], restsOn?: Absence): [string, Fault][] =>
    offers.map((offer) => [offer.address, { ...staleEndpoints([offer], service, cluster), restsOn }]);
  return [...withFaults(ofAbsentPods, absentBackends(ofAbsentPods, service)), ...withFaults(stale)];
}

function missingEndpoints(service: Service, cluster: Snapshot): Fault {
  return blocks("backends", {
    // The rule does not insist on a pod that is shutting down, even if the Service publishes those.
    rule: compareEndpoints(service, cluster).missing ? "service-endpoint-missing" : undefined,
    because: "its EndpointSlices do not list its ready pods",
    remedy: checkController(service, cluster),
  });
}

/** For a port that has no target in one family, although ready pods could serve it. */
export function noneListed({ family }: Forwarding, service: Service, cluster: Snapshot): Fault {
  const restsOn = absentSliceOfFamily(service, family, cluster);
  return { ...missingEndpoints(service, cluster), restsOn, disputed: [`${qualifiedName(service)} ${family}`] };
}

/** For the addresses that `compareEndpoints` has found to be missing, whether or not other backends remain. */
export function unlistedAddresses(
  addresses: readonly string[],
  service: Service,
  cluster: Snapshot,
): Fault & OwnMessage {
  const lists = offeringResource(service, cluster).plural;
  return {
    ...missingEndpoints(service, cluster),
    message: `${qualifiedName(service)} sends no traffic to ${listed(addresses)}, which its ${lists} should offer.`,
    kubectl: [kubectl("describe", service)],
  };
}

const CHECK_ENDPOINTS_CONTROLLER =
  "Check that kube-controller-manager runs and has a leader, and look for endpoint errors in its log. Restarting it rewrites the Endpoints.";

const CHECK_SLICE_CONTROLLER =
  "Check that kube-controller-manager runs and has a leader, and look for endpointslice errors in its log. Restarting it rewrites the slices.";

function checkController(service: Service, cluster: Snapshot): string {
  return usesEndpoints(service, cluster) ? CHECK_ENDPOINTS_CONTROLLER : CHECK_SLICE_CONTROLLER;
}

const ABANDONED_BECAUSE: Record<Abandonment, string> = {
  "former Service": "it belongs to an earlier Service of the same name",
  "selector removed": "the selector was removed",
  "selector added": "it was mirrored before the Service had a selector",
};

const MAX_COMMANDS = 3;

/** A slice that no controller maintains has to be deleted. Any other is for the controller to correct. */
function staleAdvice(stale: readonly StaleOffer[], service: Service, cluster: Snapshot): Advice {
  const abandoned = unique(stale.map(({ list }) => list)).filter((list) => abandonment(list, service));
  const reason = abandoned[0] && abandonment(abandoned[0], service);
  if (!reason) return { remedy: checkController(service, cluster) };
  const names = listed(abandoned.map(({ name }) => name));
  return {
    remedy: `No controller maintains EndpointSlice ${names}, as ${ABANDONED_BECAUSE[reason]}. Once the right endpoints exist, delete it.`,
    kubectl: abandoned.slice(0, MAX_COMMANDS).map((slice) => kubectl("delete", slice)),
  };
}

export function absentBackends(offers: readonly StaleOffer[], service: Service): Absence {
  const pods = offers.map(({ podName, address }) =>
    podName === undefined ? `a pod at ${address}` : `pod ${service.namespace}/${podName}`,
  );
  return { absenceOf: Pod, what: `${listed(unique(pods))}, to which ${qualifiedName(service)} sends traffic` };
}

export function absentSlice(service: Service, family?: string): Absence {
  const slice = family === undefined ? "EndpointSlice" : `${family} EndpointSlice`;
  return { absenceOf: EndpointSlice, what: `an ${slice} with the backends of ${qualifiedName(service)}` };
}

/** Set if files may have been saved without the slice that has the Service's backends in this family. */
export function absentSliceOfFamily(service: Service, family: string, cluster: Snapshot): Absence | undefined {
  return mayLackSlices(service, family, cluster) ? absentSlice(service, family) : undefined;
}
