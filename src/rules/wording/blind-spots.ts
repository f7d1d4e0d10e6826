import type { Snapshot } from "../../model/snapshot.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";

export function otherNamespacesUnseen(cluster: Snapshot): string | undefined {
  return cluster.coversAllNamespaces(Pod)
    ? undefined
    : 'A pod of another namespace could hold one of these IPs too; "all -A" checks that.';
}

export function otherServicesUnseen(cluster: Snapshot): string | undefined {
  return cluster.coversAllNamespaces(Service)
    ? undefined
    : "Services of other namespaces could not be read, so a ClusterIP or node port that is also held there is not seen.";
}
