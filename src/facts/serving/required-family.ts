import type { Snapshot } from "../../model/snapshot.ts";
import type { Service } from "../../resources/core/service.ts";
import { hasFamily } from "../pods/pod-families.ts";
import { readyReplicas } from "../services/replicas.ts";

/** The second family of a Service that requires both, if its ready backends have only the first. */
export function emptySecondFamily(service: Service, cluster: Snapshot): string | undefined {
  const [first, second] = service.ipFamilies;
  if (service.ipFamilyPolicy !== "RequireDualStack" || first === undefined || second === undefined) return undefined;
  const hasBackend = (family: string): boolean =>
    readyReplicas(service, cluster).some(({ sample }) => hasFamily(sample, family));
  return hasBackend(first) && !hasBackend(second) ? second : undefined;
}
