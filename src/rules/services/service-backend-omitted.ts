import { omissionsOf } from "../../connections/service/left-out.ts";
import { podCount, readyReplicas } from "../../facts/services/replicas.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { sidecarPortsInSlices } from "../../facts/services/sidecar-ports.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { controlPlanePods } from "../../inputs/ranges.ts";
import { savedSlices } from "../../inputs/services.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isOnlyOnSidecar } from "../../replay/controllers/endpoints.ts";
import { Service } from "../../resources/core/service.ts";
import { unique } from "../../util/collections.ts";
import { rule } from "../rule.ts";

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
    const omissions = omissionsOf(service, cluster);
    if (!omissions) return;
    const { message, remedy, leftOut, ready, pods, isLoss } = omissions;
    return {
      severity: isLoss ? "warning" : "info",
      field: leftOut[0].field,
      reported: unique(leftOut.map(({ value }) => value)),
      computed: [],
      message,
      remedy,
      evidence: unique([
        ...leftOut.map(
          ({ replicas, lack }) => `${podCount(replicas)} of ${podCount(ready)} Ready selected pods lack ${lack}`,
        ),
        ...leftOut.flatMap(({ evidence }) => evidence ?? []),
      ]),
      related: pods,
      cause: unique(leftOut.map(({ lack }) => lack)).join(),
    };
  },
});

function sidecarCaveat(service: Service, cluster: Snapshot): string | undefined {
  const targetsSidecar = readyReplicas(service, cluster).some(({ sample }) =>
    service.ports.some((port) => isOnlyOnSidecar(sample, port)),
  );
  return targetsSidecar && !sidecarPortsInSlices(cluster)
    ? "Target ports that only a sidecar names were not checked. They work only from Kubernetes 1.33, and the release is unknown; pass --server-version."
    : undefined;
}
