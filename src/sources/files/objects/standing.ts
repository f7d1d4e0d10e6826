import { Event } from "../../../resources/core/event.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { Service } from "../../../resources/core/service.ts";
import type { Resource } from "../../../resources/resource.ts";
import { isRecord } from "../../../resources/shapes/shape.ts";

/**
 * Whether an object comes from a cluster:
 * - `stored` has metadata that only an apiserver writes.
 * - `reported` has lost that metadata, but has a status or something else that a cluster fills in.
 * - `unclear` has neither, but is complete without them, as a ConfigMap is.
 * - `manifest` lacks what every stored object of its kind has.
 */
export type Standing = "stored" | "reported" | "unclear" | "manifest";

export function standingOf(resource: Resource, { metadata, spec, status }: Record<string, unknown>): Standing {
  const { uid, resourceVersion, creationTimestamp } = isRecord(metadata) ? metadata : {};
  // RKE2 writes a UID into the manifests of its static pods.
  if (resourceVersion || creationTimestamp || (uid && resource !== Pod)) return "stored";
  if (resource === Event || hasContent(status)) return "reported";
  if (resource === Pod) return "manifest";
  return resource === Service && isRecord(spec) ? standingOfService(spec) : "unclear";
}

function standingOfService({ type, clusterIP, clusterIPs, sessionAffinity }: Record<string, unknown>): Standing {
  if (type === "ExternalName" || clusterIP === "None") return "unclear";
  if (!clusterIP) return clusterIPs ? "unclear" : "manifest";
  // A manifest can fix its ClusterIP, but seldom repeats what the apiserver fills in beside it.
  return clusterIPs || sessionAffinity ? "reported" : "unclear";
}

/** `kubectl create --dry-run` writes a status that holds nothing but empty objects. */
function hasContent(value: unknown): boolean {
  return isRecord(value) ? Object.values(value).some(hasContent) : value !== undefined && value !== null;
}

export interface Surroundings {
  readonly isFileNamed: boolean;
  /** The standings of the objects in the same file, and in the whole input. */
  readonly inFile: ReadonlySet<Standing>;
  readonly inInput: ReadonlySet<Standing>;
}

export function hasClusterObjects(standings: ReadonlySet<Standing>): boolean {
  return standings.has("stored") || standings.has("reported");
}

/** Beside a dump, a manifest would pass for a part of the cluster, and for proof that its namespace was saved. */
export function isUsed(standing: Standing, { isFileNamed, inFile, inInput }: Surroundings): boolean {
  if (standing === "manifest") return isFileNamed && !hasClusterObjects(inInput);
  if (standing === "unclear") return hasClusterObjects(inFile) || !inInput.has("stored");
  return true;
}
