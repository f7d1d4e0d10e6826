import { absentBackends, staleEndpoints } from "../../connections/service/stale-slices.ts";
import { abandonment, compareEndpoints, type StaleOffer } from "../../facts/services/endpoint-drift.ts";
import { expectedOffers } from "../../facts/services/expected-offers.ts";
import type { OfferList } from "../../facts/services/offers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { rule } from "../rule.ts";
import {
  driftDetails,
  ENDPOINT_RULE,
  endpointsUnread,
  fallbackEvidence,
  WITHOUT_SLICES,
} from "../wording/endpoint-drift.ts";

const MAX_NAMED = 3;

export const serviceEndpointStale = rule({
  id: "service-endpoint-stale",
  subject: Service,
  summary: "A Service sends traffic to an address that it should not.",
  docs: {
    fires:
      "Its EndpointSlices offer as ready an address that the EndpointSlice controller, replayed on today's pods, " +
      "would not. That includes the slices left behind by an earlier Service of the same name or by a removed selector, and those mirrored before a selector was added. " +
      WITHOUT_SLICES,
    severity: "Error.",
    computed: "All ready addresses that the controller would write.",
    quietOn: "Endpoints that are listed as not ready, slices of other managers, and pods whose Node has gone.",
    fix: "Delete slices that were left behind. Otherwise repair or restart kube-controller-manager.",
  },
  ...ENDPOINT_RULE,
  compares: ["ClusterIPs", "pod IPs", "endpoints"],
  check(service, cluster) {
    const gap = endpointsUnread(service, cluster);
    if (gap) return gap;
    const { stale: shown, ofAbsentPods, offered } = compareEndpoints(service, cluster);
    const stale = shown.length > 0 ? shown : ofAbsentPods;
    if (stale.length === 0) return;
    const disputed = stale.map(({ address }) => address);
    const lists = unique(stale.map(({ list }) => list));
    const isAbandoned = lists.some((list) => abandonment(list, service));
    const absentPods = stale.flatMap(({ pod, podName }) => (pod ? [] : (podName ?? [])));
    const reachesWrongPod = stale.some(({ nowHeldBy }) => nowHeldBy);
    const { message, remedy, kubectl } = staleEndpoints(stale, service, cluster);
    return {
      ...driftDetails(service, cluster, absentPods),
      // A table shows only the start of a long list.
      reported: unique([...disputed, ...offered]),
      computed: expectedOffers(service, cluster).written(),
      disputed,
      since: stale[0]?.since,
      severity: "error",
      message,
      remedy,
      kubectl,
      restsOn: shown.length > 0 ? undefined : absentBackends(ofAbsentPods, service),
      evidence: [
        ...stale
          .slice(0, MAX_NAMED)
          .map((drift) => `${drift.address} is ready in ${nameOf(drift.list)}, but ${why(drift, service, cluster)}`),
        ...fallbackEvidence(service, cluster),
      ],
      related: [
        ...lists,
        ...unique(stale.flatMap(({ pod, nowHeldBy }) => [pod, nowHeldBy].flatMap((each) => each ?? []))),
      ],
      cause: isAbandoned || reachesWrongPod ? undefined : "controller",
    };
  },
});

/** Endpoints have the name of their Service, which alone would not say what is meant. */
function nameOf({ kind, name }: OfferList): string {
  return kind === "Endpoints" ? `Endpoints ${name}` : name;
}

function why({ pod, podName, nowHeldBy }: StaleOffer, service: Service, cluster: Snapshot): string {
  if (!service.selector) return "the Service has no selector";
  if (podName === undefined) return "no selected pod has it";
  if (!pod) {
    const hasGone = !cluster.mayLackSome(Pod) || cluster.get(Pod, podName, service.namespace) !== undefined;
    if (hasGone) return `pod ${podName} has gone`;
    return nowHeldBy ? `pod ${qualifiedName(nowHeldBy)} has it now` : `the input lacks pod ${podName}`;
  }
  if (!selects(service, pod)) return `pod ${pod.name} is not selected`;
  if (isFinished(pod)) return `pod ${pod.name} has finished`;
  if (pod.isTerminating && !service.publishesNotReady) return `pod ${pod.name} is terminating`;
  return `pod ${pod.name} ${pod.isReady || service.publishesNotReady ? "no longer has that IP" : "is not Ready"}`;
}
