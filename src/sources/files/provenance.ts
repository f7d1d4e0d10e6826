import { Event } from "../../resources/core/event.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import { isRecord } from "../../resources/shapes/shape.ts";

/**
 * Whether an object comes from a cluster:
 * - `stored` has metadata that only an apiserver writes.
 * - `reported` has lost that metadata, but has a status or something else that a cluster fills in.
 * - `unclear` has neither, but is complete without them, as a ConfigMap is.
 * - `manifest` lacks what every stored object of its kind has.
 */
export type Provenance = "stored" | "reported" | "unclear" | "manifest";

export function provenanceOf(resource: Resource, { metadata, spec, status }: Record<string, unknown>): Provenance {
  const { uid, resourceVersion, creationTimestamp } = isRecord(metadata) ? metadata : {};
  // RKE2 writes a UID into the manifests of its static pods.
  if (resourceVersion || creationTimestamp || (uid && resource !== Pod)) return "stored";
  if (resource === Event || hasContent(status)) return "reported";
  if (resource === Pod) return "manifest";
  return resource === Service && isRecord(spec) ? provenanceOfService(spec) : "unclear";
}

function provenanceOfService({ type, clusterIP, clusterIPs, sessionAffinity }: Record<string, unknown>): Provenance {
  if (type === "ExternalName" || clusterIP === "None") return "unclear";
  if (!clusterIP) return clusterIPs ? "unclear" : "manifest";
  // A manifest can fix its ClusterIP, but seldom repeats what the apiserver fills in beside it.
  return clusterIPs || sessionAffinity ? "reported" : "unclear";
}

/** `kubectl create --dry-run` writes a status that holds nothing but empty objects. */
export function hasContent(value: unknown): boolean {
  return isRecord(value) ? Object.values(value).some(hasContent) : value !== undefined && value !== null;
}

export function hasClusterObjects(provenances: ReadonlySet<Provenance>): boolean {
  return provenances.has("stored") || provenances.has("reported");
}
