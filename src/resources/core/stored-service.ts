import { looseText, text } from "../shapes/scalars.ts";
import { parse } from "../shapes/shape.ts";
import { type Labels, object, stringMap } from "../shapes/structures.ts";
import { type ServiceSpec, specOf } from "./service-spec.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
export const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
export const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";
export const TOPOLOGY_HINTS = "service.kubernetes.io/topology-aware-hints";

/** The annotations of a Service whose values the apiserver validates. */
export const VALIDATED_ANNOTATIONS = [SOURCE_RANGES, TOPOLOGY_MODE, TOPOLOGY_HINTS];

/** What `preflight` needs to know of a Service that exists. Of the annotations it has only the validated ones. */
export interface StoredService {
  readonly spec: ServiceSpec;
  readonly annotations?: Labels;
  readonly uid?: string;
  readonly resourceVersion?: string;
  /** The spec in the annotation that `kubectl apply` writes, if the Service has that annotation. */
  readonly lastApplied?: ServiceSpec;
  readonly lastAppliedAnnotations?: Labels;
}

const withMetadata = object({ metadata: object({ uid: text, resourceVersion: looseText, annotations: stringMap }) });

export function decodeStoredService(raw: unknown): StoredService {
  const { uid, resourceVersion, annotations } = parse(withMetadata, raw).metadata;
  return {
    spec: specOf(raw),
    annotations: validatedAnnotations(annotations),
    uid,
    resourceVersion,
    ...lastAppliedIn(annotations[LAST_APPLIED]),
  };
}

export function validatedAnnotations(annotations: Labels): Labels {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => VALIDATED_ANNOTATIONS.includes(key)));
}

/** Other tools write this annotation too, and one bad copy should not keep all Services from being read. */
function lastAppliedIn(annotation: unknown): Pick<StoredService, "lastApplied" | "lastAppliedAnnotations"> {
  if (typeof annotation !== "string") return {};
  try {
    const document: unknown = JSON.parse(annotation);
    const { annotations } = parse(withMetadata, document).metadata;
    return { lastApplied: specOf(document), lastAppliedAnnotations: validatedAnnotations(annotations) };
  } catch {
    return {};
  }
}

/**
 * Rewrites the last-applied annotation for a snapshot. The original repeats every other annotation, any of which can
 * hold a secret. The rewrite has only the fields that a snapshot keeps of the Service itself.
 */
export function harmlessLastApplied(annotation: unknown): string | undefined {
  const { lastApplied: spec, lastAppliedAnnotations: annotations } = lastAppliedIn(annotation);
  // A key without a value has to stay, because the next apply removes the fields that are named here.
  return spec && JSON.stringify({ metadata: { annotations }, spec }, (_, value: unknown) => value ?? null);
}
