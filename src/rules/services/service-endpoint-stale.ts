import { compareEndpoints, type StaleOffer } from "../../facts/services/endpoint-drift.ts";
import { expectedOffers } from "../../facts/services/expected-offers.ts";
import type { OfferList } from "../../facts/services/offers.ts";
import { isMirrored } from "../../facts/services/slices.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { isFinished } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import {
  checkController,
  driftDetails,
  ENDPOINT_RULE,
  endpointsUnread,
  fallbackEvidence,
  WITHOUT_SLICES,
} from "../wording/endpoint-drift.ts";
import { kubectl } from "../wording/kubectl.ts";

const MAX_NAMED = 3;

export const serviceEndpointStale = rule({
  id: "service-endpoint-stale",
  subject: Service,
  summary: "A Service sends traffic to an address that it should not.",
  docs: {
    fires:
      "Its EndpointSlices offer as ready an address that the EndpointSlice controller, replayed on today's pods, " +
      "would not. That includes the slices left behind when a selector is removed, or mirrored before one was added. " +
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
    const { stale, offered } = compareEndpoints(service, cluster);
    if (stale.length === 0) return;
    const disputed = stale.map(({ address }) => address);
    const lists = unique(stale.map(({ list }) => list));
    const leftovers = lists.filter((list) => list.kind === "EndpointSlice" && (!service.selector || isMirrored(list)));
    const origin = service.selector ? "it was mirrored before the Service had a selector" : "the selector was removed";
    const wrongPod = stale.find(({ nowHeldBy }) => nowHeldBy)?.nowHeldBy;
    return {
      ...driftDetails(service, cluster),
      // A table shows only the start of a long list.
      reported: unique([...disputed, ...offered]),
      computed: expectedOffers(service, cluster).written(),
      disputed,
      since: stale[0]?.since,
      severity: "error",
      message: `${qualifiedName(service)} still sends traffic to ${listed(disputed)}${wrongPod ? `, where pod ${qualifiedName(wrongPod)} now answers` : ""}.`,
      remedy:
        leftovers.length > 0
          ? `No controller maintains EndpointSlice ${listed(leftovers.map(({ name }) => name))}, as ${origin}. Once the right endpoints exist, delete it.`
          : checkController(service, cluster),
      kubectl: leftovers.slice(0, MAX_NAMED).map((slice) => kubectl("delete", slice)),
      evidence: [
        ...stale
          .slice(0, MAX_NAMED)
          .map((drift) => `${drift.address} is ready in ${nameOf(drift.list)}, but ${why(drift, service)}`),
        ...fallbackEvidence(service, cluster),
      ],
      related: [
        ...lists,
        ...unique(stale.flatMap(({ pod, nowHeldBy }) => [pod, nowHeldBy].flatMap((each) => each ?? []))),
      ],
      cause: leftovers.length > 0 || wrongPod ? undefined : "controller",
    };
  },
});

/** Endpoints have the name of their Service, which alone would not say what is meant. */
function nameOf({ kind, name }: OfferList): string {
  return kind === "Endpoints" ? `Endpoints ${name}` : name;
}

function why({ pod, podName }: StaleOffer, service: Service): string {
  if (!service.selector) return "the Service has no selector";
  if (!pod) return podName === undefined ? "no selected pod has it" : `pod ${podName} has gone`;
  if (!selects(service, pod)) return `pod ${pod.name} is not selected`;
  if (isFinished(pod)) return `pod ${pod.name} has finished`;
  if (pod.isTerminating && !service.publishesNotReady) return `pod ${pod.name} is terminating`;
  return `pod ${pod.name} ${pod.isReady || service.publishesNotReady ? "no longer has that IP" : "is not Ready"}`;
}
