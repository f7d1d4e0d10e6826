import { kubectl } from "../../advice/kubectl.ts";
import type { Advice } from "../../advice/remedies.ts";
import { type Abandonment, abandonment, type StaleOffer } from "../../facts/services/endpoint-drift.ts";
import { offersGap, usesEndpoints } from "../../facts/services/offers.ts";
import { placeOfPods, selectedPodsGap } from "../../facts/services/selection.ts";
import { placeOfSlices } from "../../facts/services/slices.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { savedEndpoints, slicesOrEndpoints } from "../../inputs/services.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Absence, Gap } from "../../model/source.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import type { Declaration, Discrepancy } from "../rule.ts";

/** What the two rules on a Service's endpoints have in common. */
export const ENDPOINT_RULE: Pick<Declaration, "needs" | "consults" | "grace" | "unseen"> = {
  needs: [slicesOrEndpoints],
  consults: [...PODS_OF_SERVICES, allNodes, savedEndpoints],
  unseen: ({ subjects, cluster }) =>
    subjects(Service).some((service) => usesEndpoints(service, cluster))
      ? [
          "Endpoints were compared in place of EndpointSlices. They show neither a second IP family nor slices that a removed selector left behind.",
        ]
      : [],
  grace: sinceGiven(
    "the latest of the Service's creation and the pod's creation, condition transitions and start of deletion " +
      "or, with the pod gone, the slice's creation and last change",
  ),
};

/** For the pages of both rules. */
export const WITHOUT_SLICES =
  "Where files hold no EndpointSlices, the Service's Endpoints are compared instead, for its first family only.";

const CHECK_ENDPOINTS_CONTROLLER =
  "Check that kube-controller-manager runs and has a leader, and look for endpoint errors in its log. Restarting it rewrites the Endpoints.";

const CHECK_SLICE_CONTROLLER =
  "Check that kube-controller-manager runs and has a leader, and look for endpointslice errors in its log. Restarting it rewrites the slices.";

export function checkController(service: Service, cluster: Snapshot): string {
  return usesEndpoints(service, cluster) ? CHECK_ENDPOINTS_CONTROLLER : CHECK_SLICE_CONTROLLER;
}

const ABANDONED_BECAUSE: Record<Abandonment, string> = {
  "former Service": "it belongs to an earlier Service of the same name",
  "selector removed": "the selector was removed",
  "selector added": "it was mirrored before the Service had a selector",
};

const MAX_COMMANDS = 3;

/** A slice that no controller maintains has to be deleted. Any other is for the controller to correct. */
export function staleAdvice(stale: readonly StaleOffer[], service: Service, cluster: Snapshot): Advice {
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

/** kube-proxy goes by the slices, so a finding has to say when it rests on the Endpoints instead. */
export function fallbackEvidence(service: Service, cluster: Snapshot): string[] {
  return usesEndpoints(service, cluster)
    ? ["the input holds no EndpointSlices for it, so its Endpoints were compared"]
    : [];
}

export function endpointsUnread(service: Service, cluster: Snapshot): Gap | undefined {
  return offersGap(service, cluster) ?? (service.selector && selectedPodsGap(service, cluster));
}

/** `absentPods` names the pods that an endpoint has and the snapshot lacks. They may only be newer than the list of pods. */
export function driftDetails(
  service: Service,
  cluster: Snapshot,
  absentPods: readonly string[] = [],
): Pick<Discrepancy, "field" | "rereads"> {
  const named = absentPods.slice(0, MAX_RELATED).map((name) => ({ ...Pod.ref, namespace: service.namespace, name }));
  return {
    field: usesEndpoints(service, cluster) ? "subsets[].addresses" : "endpoints[].addresses",
    rereads: [placeOfSlices(service), placeOfPods(service), ...named],
  };
}
