import type { IP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { backendIPs, isReadyBackend, sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { hasAnyTargetPort, legacyBackendIPs, legacyFamily } from "../../replay/controllers/legacy-endpoints.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { isNodeAbsent, nodeExists } from "./backends.ts";
import { usesEndpoints } from "./offers.ts";
import { sidecarPortsInEndpoints } from "./sidecar-ports.ts";

/** Releases and timing leave a controller some freedom, so it may offer more pods as ready than it has to. */
export interface Eligibility {
  readonly allowed: boolean;
  /** Whether today's controller would offer the pod. */
  readonly written: boolean;
  readonly required: boolean;
}

/** How the controller of EndpointSlices, or that of Endpoints, treats the pods that one Service selects. */
export interface Controller {
  /** Services with the same key get the same addresses from a pod. */
  readonly familiesKey: string;
  readonly ipsOf: (pod: Pod) => IP[];
  /** It may depend only on what `Replicas` have in common. */
  readonly eligibilityOf: (pod: Pod) => Eligibility;
}

export function controllerOf(service: Service, cluster: Snapshot): Controller {
  return usesEndpoints(service, cluster) ? endpointsController(service, cluster) : sliceController(service, cluster);
}

function sliceController(service: Service, cluster: Snapshot): Controller {
  return {
    familiesKey: sliceFamilies(service).join(),
    ipsOf: (pod) => backendIPs(service, pod),
    eligibilityOf(pod) {
      const written = isReadyBackend(service, pod, nodeExists(pod, cluster));
      return {
        // The controller does not look at a Service again when a node is deleted, so that node's pods may still be listed.
        allowed: isReadyBackend(service, pod, true),
        written,
        required: written && hasToBeOffered(service, pod, cluster),
      };
    },
  };
}

function endpointsController(service: Service, cluster: Snapshot): Controller {
  // Whether the annotation counts depends on the release, so unready pods are then neither required nor forbidden.
  const { publishesNotReady, hasUnreadyAnnotation } = service;
  // The same goes for a pod whose only port is on a sidecar, if the release is unknown.
  const readsSidecars = sidecarPortsInEndpoints(cluster)?.isRead;
  return {
    familiesKey: legacyFamily(service) ?? "the pod's first",
    ipsOf: (pod) => legacyBackendIPs(service, pod),
    eligibilityOf(pod) {
      // This controller never looks at nodes.
      const isReadyIf = (publishes: boolean): boolean => isReadyBackend({ publishesNotReady: publishes }, pod, true);
      const mayHavePort = hasAnyTargetPort(service, pod, readsSidecars ?? true);
      const hasPort = hasAnyTargetPort(service, pod, readsSidecars ?? false);
      return {
        allowed: isReadyIf(publishesNotReady || hasUnreadyAnnotation),
        written: isReadyIf(publishesNotReady) && mayHavePort,
        required:
          isReadyIf(publishesNotReady && !hasUnreadyAnnotation) && hasPort && hasToBeOffered(service, pod, cluster),
      };
    },
  };
}

/** Nothing is written for a Service that is being deleted, and older controllers leave out terminating pods. */
function hasToBeOffered(service: Service, pod: Pod, cluster: Snapshot): boolean {
  return !service.isTerminating && !pod.isTerminating && !isNodeAbsent(pod, cluster);
}
