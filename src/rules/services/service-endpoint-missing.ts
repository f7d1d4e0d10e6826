import { absentSlice, unlistedAddresses } from "../../connections/service/stale-slices.ts";
import { compareEndpoints, shownShortfall } from "../../facts/services/endpoint-drift.ts";
import { fallbackEndpoints, listsUnseenByProxy } from "../../facts/services/offers.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import { HEADLESS_LABEL } from "../../resources/core/endpoint-slice.ts";
import { Service } from "../../resources/core/service.ts";
import { latest } from "../../util/time.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import {
  driftDetails,
  ENDPOINT_RULE,
  endpointsUnread,
  fallbackEvidence,
  WITHOUT_SLICES,
} from "../wording/endpoint-drift.ts";

const TRUNCATED: Gap = {
  code: "not-in-input",
  reason: "the input holds no EndpointSlices, and Endpoints list at most 1,000 addresses",
};

export const serviceEndpointMissing = rule({
  id: "service-endpoint-missing",
  subject: Service,
  summary: "A Service sends no traffic to a pod that it should.",
  docs: {
    fires:
      "Its EndpointSlices do not offer as ready an address that the EndpointSlice controller, replayed on today's " +
      `pods, would. ${WITHOUT_SLICES}`,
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
    const { missing, offered } = compareEndpoints(service, cluster);
    if (!missing) return;
    if (fallbackEndpoints(service, cluster)?.isTruncated) return TRUNCATED;
    const shown = shownShortfall(missing, service, cluster);
    const { addresses, pods, computed } = shown ?? missing;
    const related = pods.slice(0, MAX_RELATED);
    const names = listed(
      related.map(({ name }) => name),
      pods.length,
    );
    const state = service.publishesNotReady ? "selected, and the Service publishes unready pods" : "selected and Ready";
    const { message, remedy, kubectl } = unlistedAddresses(addresses, service, cluster);
    return {
      ...driftDetails(service, cluster),
      reported: offered,
      computed,
      disputed: addresses,
      since: latest(service.created, pods[0]?.lastChanged),
      severity: "error",
      message,
      remedy,
      kubectl,
      evidence: [
        `${names} ${pods.length > 1 ? "are" : "is"} ${state}`,
        ...listsUnseenByProxy(service, cluster).map(
          ({ name }) => `kube-proxy ignores ${name} for its label ${HEADLESS_LABEL}`,
        ),
        ...fallbackEvidence(service, cluster),
      ],
      related,
      cause: shown && "controller",
      restsOn: shown ? undefined : absentSlice(service),
    };
  },
});
