import type { Snapshot } from "../../model/snapshot.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";

export function otherNamespacesUnseen(cluster: Snapshot): string | undefined {
  if (cluster.coversAllNamespaces(Pod)) return undefined;
  return `A pod of another namespace could hold one of these IPs too; ${howToSeeAllPods(cluster)}.`;
}

/** A wider run is no remedy where pods could not be read, and it may be the very run that failed. */
export function howToSeeAllPods(cluster: Snapshot): string {
  const failure = cluster.failureOf(Pod)?.code;
  if (failure === "failed") return "a read of pods failed, so try again once the apiserver answers";
  if (failure === "forbidden") return "checking that takes the right to list the pods of all namespaces";
  return '"all -A" checks that';
}

export function otherServicesUnseen(cluster: Snapshot): string | undefined {
  return cluster.coversAllNamespaces(Service)
    ? undefined
    : "Services of other namespaces could not be read, so a ClusterIP or node port that is also held there is not seen.";
}
