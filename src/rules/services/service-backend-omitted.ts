import { isLivePod, nodeOf } from "../../facts/pods/liveness.ts";
import { familiesOf, hasFamily } from "../../facts/pods/pod-families.ts";
import { offersAbsentPods } from "../../facts/services/endpoint-drift.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { emptySecondFamily } from "../../facts/serving/required-family.ts";
import { firstPods, podCount, readyReplicas } from "../../facts/services/replicas.ts";
import { mayServeFromSidecars, sidecarPortsInSlices } from "../../facts/services/sidecar-ports.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { controlPlanePods } from "../../inputs/ranges.ts";
import { savedSlices } from "../../inputs/services.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { isOnlyOnSidecar, servesPort, sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { leftOutOfFamily, leftOutOfPort } from "../wording/serving/left-out.ts";

export const serviceBackendOmitted = rule({
  id: "service-backend-omitted",
  subject: Service,
  summary: "A Service silently leaves out a Ready pod that it selects.",
  docs: {
    fires:
      "A Ready pod that the Service selects has no IP of one of the Service's families, or no container port with " +
      "the name and protocol of a `targetPort`. The controller then leaves it out without any event. " +
      "Before 1.33, the controller does not see the ports of sidecars.",
    severity:
      "Warning if that leaves a port without any backend in the primary family, or leaves a family that the Service " +
      "requires (`RequireDualStack`) without any. Otherwise info.",
    quietOn: "Numeric target ports, which need no container port, and Services that select no Ready pod.",
    fix: "Name the container port as the Service does, or make the families of the Service and its pods agree.",
  },
  consults: [...PODS_OF_SERVICES, allNodes, controlPlanePods, savedSlices],
  unseen: ({ subjects, cluster }) => subjects(Service).map((service) => sidecarCaveat(service, cluster)),
  compares: ["ClusterIPs", "pod IPs"],
  check(service, cluster) {
    if (!service.selector) return;
    const gap = selectedPodsGap(service, cluster);
    if (gap) return gap;
    const backends = readyReplicas(service, cluster);
    // A pod without any IP has a finding of its own.
    const ready = backends.filter(
      ({ sample: pod }) => pod.isReady && hasCurrentStatus(pod, cluster) && familiesOf(pod).length > 0,
    );
    const families = isHeadless(service) && service.ipFamilies.length === 0 ? [] : sliceFamilies(service);
    const leftOut = [
      ...families.flatMap((family) => leftOutOfFamily(service, family, ready)),
      ...service.ports.flatMap((port) => leftOutOfPort(service, port, ready, cluster)),
    ];
    if (leftOut.length === 0) return;

    const [primary] = families;
    const reachable = backends.filter(({ sample: pod }) => primary === undefined || hasFamily(pod, primary));
    const unserved = service.ports.filter(
      (port) => !reachable.some(({ sample: pod }) => servesPort(pod, port, mayServeFromSidecars(cluster))),
    );
    const omitted = unique(leftOut.flatMap(({ replicas }) => replicas));
    const pods = firstPods(omitted, MAX_RELATED);
    const names = listed(
      pods.map(({ name }) => name),
      podCount(omitted),
    );
    const lacks = unique(leftOut.map(({ lack }) => lack));
    const emptyFamily = emptySecondFamily(service, cluster);
    const familyEffect = emptyFamily ? ` It requires ${emptyFamily}, and has no backend in that family.` : "";
    const loss =
      unserved.length > 0 ? ` Port ${listed(unserved.map(({ port }) => String(port)))} has no backend.` : familyEffect;
    const effect = offersAbsentPods(service, cluster) ? "" : loss;
    return {
      severity: effect ? "warning" : "info",
      field: leftOut[0]?.field ?? "",
      reported: unique(leftOut.map(({ value }) => value)),
      computed: [],
      message: `${qualifiedName(service)} leaves out ${names} for lack of ${listed(lacks)}.${effect}`,
      remedy: unique(leftOut.map(({ remedy }) => remedy)).join(" "),
      evidence: unique([
        ...leftOut.map(
          ({ replicas, lack }) => `${podCount(replicas)} of ${podCount(ready)} Ready selected pods lack ${lack}`,
        ),
        ...leftOut.flatMap(({ evidence }) => evidence ?? []),
      ]),
      related: pods,
      cause: lacks.join(),
    };
  },
});

/** The controller treats a pod on a virtual node like any other, and something there keeps its status up to date. */
function hasCurrentStatus(pod: Pod, cluster: Snapshot): boolean {
  return isLivePod(pod, cluster) || (nodeOf(pod, cluster)?.isVirtual === true && !pod.isTerminating);
}

function sidecarCaveat(service: Service, cluster: Snapshot): string | undefined {
  const targetsSidecar = readyReplicas(service, cluster).some(({ sample }) =>
    service.ports.some((port) => isOnlyOnSidecar(sample, port)),
  );
  return targetsSidecar && !sidecarPortsInSlices(cluster)
    ? "Target ports that only a sidecar names were not checked. They work only from Kubernetes 1.33, and the release is unknown; pass --server-version."
    : undefined;
}
