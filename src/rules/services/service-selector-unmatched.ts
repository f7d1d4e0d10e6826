import { nearestPod } from "../../connections/service/nearest-pod.ts";
import { unmatchedSelector } from "../../connections/service/selector.ts";
import { hasOtherBackends } from "../../facts/services/offers.ts";
import { placeOfPods, selectedPodsGap } from "../../facts/services/selection.ts";
import { placeOfSlices } from "../../facts/services/slices.ts";
import { matchingWorkloads, selectsNoPod, workloadsGap } from "../../facts/services/workloads.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { WORKLOAD_INPUTS } from "../../inputs/workloads.ts";
import { isReadFailure } from "../../model/source.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceSelectorUnmatched = rule({
  id: "service-selector-unmatched",
  subject: Service,
  summary: "A Service's selector matches no pod and no workload.",
  docs: {
    fires:
      "The selector matches no unfinished pod, and no pod template of a Deployment, StatefulSet, DaemonSet, " +
      "ReplicaSet, ReplicationController, DeploymentConfig or Argo Rollout. The finding names the namespace whose pods " +
      "do match, or the nearest pod and the label that differs. That pod belongs to no Service, and has one of the " +
      "selector's values, a misspelling of one, or a workload of the Service's name.",
    severity:
      "Warning for a near miss: the nearest pod is Ready, has all of the selector's keys and another value for exactly one, " +
      "and has a target port. That takes the workloads, and a Service that is not " +
      "headless. Otherwise info, as many clusters keep Services that are not in use.",
    computed: "For a near miss, the label as that pod has it.",
    quietOn:
      "Workloads that are scaled to zero, Services with a ready hand-written endpoint, and those that Cilium or Linkerd joins to other clusters.",
    fix: "Correct the selector, start the pods, or delete the Service.",
  },
  consults: [...PODS_OF_SERVICES, ...WORKLOAD_INPUTS, endpointSlices, savedEndpoints],
  grace: sinceCreation,
  check(service, cluster) {
    if (!selectsNoPod(service, cluster) || matchingWorkloads(service, cluster).length > 0) return;
    if (hasOtherBackends(service, cluster)) return;
    const podGap = selectedPodsGap(service, cluster);
    if (podGap) return podGap;
    const gap = workloadsGap(service.namespace, cluster);
    const nearest = nearestPod(service, cluster);
    const nearMiss = nearest?.isNearMiss && !gap && !isHeadless(service) ? nearest : undefined;
    const discrepancy: Discrepancy = {
      ...asFinding(service, "has no backend", unmatchedSelector(service, cluster)),
      severity: nearMiss ? "warning" : "info",
      field: "spec.selector",
      reported: nearMiss?.differences.map(({ key, wanted }) => `${key}=${wanted}`) ?? labelTexts(service.selector),
      computed: nearMiss?.differences.map(({ key, found = "" }) => `${key}=${found}`) ?? [],
      evidence: [
        gap ? "the workloads were not read, so one may be scaled to zero" : "no workload's pod template matches either",
        ...(nearMiss ? [`pod ${nearMiss.pod.name} is Ready, has the target port and belongs to no Service`] : []),
      ],
      related: nearest ? [nearest.pod] : [],
      rereads: [placeOfPods(service), placeOfSlices(service)],
    };
    return [discrepancy, gap && isReadFailure(gap) ? gap : undefined];
  },
});
