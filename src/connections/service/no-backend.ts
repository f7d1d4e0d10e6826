import type { Forwarding } from "../../facts/services/forwarding.ts";
import { readyReplicas } from "../../facts/services/replicas.ts";
import { selectsNoPod } from "../../facts/services/workloads.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { type Fault, undecided, type Unknown } from "../fault.ts";
import { withoutEndpoints } from "./hand-written.ts";
import { allLeftOut } from "./left-out.ts";
import { noneReady } from "./readiness.ts";
import { withoutPods } from "./selector.ts";
import { noneListed } from "./stale-slices.ts";

/** Why a port has no target at all in one family. It tries the causes in the order in which each hides the next. */
export function whyNoBackend(forwarding: Forwarding, service: Service, cluster: Snapshot): Fault | Unknown {
  if (service.clusterMesh) {
    const because = `it lacks a backend here, but ${service.clusterMesh} shares it between clusters, and other clusters may have one`;
    return undecided("backends", because);
  }
  if (!service.selector) return withoutEndpoints(forwarding, service, cluster);
  if (selectsNoPod(service, cluster)) return withoutPods(forwarding, service, cluster);

  const ready = readyReplicas(service, cluster).filter(({ sample }) => podAddresses(sample).length > 0);
  const ofPods = ready.length === 0 ? noneReady(service, cluster) : allLeftOut(forwarding, ready, service, cluster);
  return ofPods ?? noneListed(forwarding, service, cluster);
}
