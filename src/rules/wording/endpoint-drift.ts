import { offersGap, usesEndpoints } from "../../facts/services/offers.ts";
import { placeOfPods, selectedPodsGap } from "../../facts/services/selection.ts";
import { placeOfSlices } from "../../facts/services/slices.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { savedEndpoints, slicesOrEndpoints } from "../../inputs/services.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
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
