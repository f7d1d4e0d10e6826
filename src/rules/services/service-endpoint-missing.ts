import { compareEndpoints } from "../../facts/services/endpoint-drift.ts";
import { qualifiedName } from "../../model/objects.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { serviceRule } from "../rule.ts";
import { kubectl } from "../wording/kubectl.ts";
import { CHECK_SLICE_CONTROLLER, driftDetails, ENDPOINT_RULE, endpointsUnread } from "../wording/endpoint-drift.ts";

export const serviceEndpointMissing = serviceRule({
  id: "service-endpoint-missing",
  summary: "A Service sends no traffic to a pod that it should.",
  docs: {
    fires:
      "Its EndpointSlices do not offer as ready an address that the EndpointSlice controller, replayed on today's " +
      "pods, would.",
    severity: "Error.",
    computed: "All ready addresses that the controller would write.",
    quietOn: "Terminating pods, pods whose Node has gone, and Services that are being deleted.",
    fix: "Repair or restart kube-controller-manager.",
  },
  ...ENDPOINT_RULE,
  compares: ["ClusterIPs", "pod IPs", "endpoints"],
  check(service, cluster) {
    if (!service.selector) return;
    const gap = endpointsUnread(service, cluster);
    if (gap) return gap;
    const comparison = compareEndpoints(service, cluster);
    const { missing } = comparison;
    if (missing.length === 0) return;
    const pods = unique(missing.flatMap(({ pod }) => pod ?? []));
    const state = service.publishesNotReady ? "selected, and the Service publishes unready pods" : "selected and Ready";
    return {
      ...driftDetails(service, comparison, missing),
      severity: "error",
      message: `${qualifiedName(service)} sends no traffic to ${listed(missing.map(({ address }) => address))}, which its EndpointSlices should offer.`,
      remedy: CHECK_SLICE_CONTROLLER,
      kubectl: [kubectl("describe", service)],
      evidence: [`${listed(pods.map(({ name }) => name))} ${pods.length > 1 ? "are" : "is"} ${state}`],
      related: pods,
      cause: "controller",
    };
  },
});
