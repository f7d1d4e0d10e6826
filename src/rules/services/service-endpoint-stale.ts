import { compareEndpoints, type EndpointComparison } from "../../facts/services/endpoint-drift.ts";
import { isMirrored } from "../../facts/services/slices.ts";
import { isFinished, qualifiedName, type Service } from "../../model/objects.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { serviceRule } from "../rule.ts";
import { kubectl } from "../wording/kubectl.ts";
import { CHECK_SLICE_CONTROLLER, driftDetails, ENDPOINT_RULE, endpointsUnread } from "../wording/endpoint-drift.ts";

const MAX_NAMED = 3;

export const serviceEndpointStale = serviceRule({
  id: "service-endpoint-stale",
  summary: "A Service sends traffic to an address that it should not.",
  docs: {
    fires:
      "Its EndpointSlices offer as ready an address that the EndpointSlice controller, replayed on today's pods, " +
      "would not. That includes the slices left behind when a selector is removed, or mirrored before one was added.",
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
    const comparison = compareEndpoints(service, cluster);
    const { stale } = comparison;
    if (stale.length === 0) return;
    const slices = unique(stale.map(({ slice }) => slice));
    const leftovers = slices.filter((slice) => !service.selector || isMirrored(slice));
    const origin = service.selector ? "it was mirrored before the Service had a selector" : "the selector was removed";
    const wrongPod = stale.find(({ nowHeldBy }) => nowHeldBy)?.nowHeldBy;
    return {
      ...driftDetails(service, comparison, stale),
      severity: "error",
      message: `${qualifiedName(service)} still sends traffic to ${listed(stale.map(({ address }) => address))}${wrongPod ? `, where pod ${qualifiedName(wrongPod)} now answers` : ""}.`,
      remedy:
        leftovers.length > 0
          ? `No controller maintains EndpointSlice ${listed(leftovers.map(({ name }) => name))}, as ${origin}. Once the right endpoints exist, delete it.`
          : CHECK_SLICE_CONTROLLER,
      kubectl: leftovers.slice(0, MAX_NAMED).map((slice) => kubectl("delete", slice)),
      evidence: stale
        .slice(0, MAX_NAMED)
        .map((drift) => `${drift.address} is ready in ${drift.slice.name}, but ${why(drift, service)}`),
      related: [
        ...slices,
        ...unique(stale.flatMap(({ pod, nowHeldBy }) => [pod, nowHeldBy].flatMap((each) => each ?? []))),
      ],
      cause: leftovers.length > 0 || wrongPod ? undefined : "controller",
    };
  },
});

function why({ pod, podName }: EndpointComparison["stale"][number], service: Service): string {
  if (!service.selector) return "the Service has no selector";
  if (!pod) return podName === undefined ? "no selected pod has it" : `pod ${podName} has gone`;
  if (!selects(service, pod)) return `pod ${pod.name} is not selected`;
  if (isFinished(pod)) return `pod ${pod.name} has finished`;
  if (pod.isTerminating && !service.publishesNotReady) return `pod ${pod.name} is terminating`;
  return `pod ${pod.name} ${pod.isReady || service.publishesNotReady ? "no longer has that IP" : "is not Ready"}`;
}
