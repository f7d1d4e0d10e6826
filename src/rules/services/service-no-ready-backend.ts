import { noneReady } from "../../connections/service/readiness.ts";
import { readyReplicas } from "../../facts/services/replicas.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { Service } from "../../resources/core/service.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceNoReadyBackend = rule({
  id: "service-no-ready-backend",
  subject: Service,
  summary: "A Service selects pods, but none is ready.",
  docs: {
    fires:
      "It selects unfinished pods, and none of them is ready. The finding gives the commonest reason, such as a " +
      "failing probe, a crash, no place to run or a dead node.",
    severity: "Info. The application is down, and Kubernetes reports that correctly.",
    quietOn:
      "Services with `publishNotReadyAddresses` or a ready hand-written endpoint, and those that Cilium or Linkerd joins to other clusters.",
    fix: "Repair what keeps the pods from being ready.",
  },
  consults: [...PODS_OF_SERVICES, allNodes, endpointSlices, savedEndpoints],
  check(service, cluster) {
    if (!service.selector || service.publishesNotReady) return;
    const gap = selectedPodsGap(service, cluster);
    if (gap) return gap;
    const fault = readyReplicas(service, cluster).length === 0 ? noneReady(service, cluster) : undefined;
    if (!fault?.rule) return;
    return {
      ...asFinding(service, "has no backend", fault),
      severity: "info",
      field: "endpoints[].conditions.ready",
      reported: [],
      computed: [],
      evidence: fault.evidence,
      related: fault.pods,
    };
  },
});
