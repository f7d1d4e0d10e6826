import { distance } from "fastest-levenshtein";
import { optional } from "../shapes/modifiers.ts";
import { asText, requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import { isRecord, isUnset, parse, ShapeError, type Value } from "../shapes/shape.ts";
import { list, object, stringMap } from "../shapes/structures.ts";
import { SERVICE_TYPES, type ServiceSpec, specOf } from "./service-spec.ts";

/** The values that the apiserver validates one by one, so that they need no merge with the stored Service. */
const statedValues = object({
  metadata: object({
    uid: text,
    resourceVersion: text,
    labels: stringMap,
    annotations: stringMap,
    finalizers: list(requiredText),
  }),
  spec: object({
    ports: list(object({ appProtocol: optional(requiredText) })),
    sessionAffinity: text,
    sessionAffinityConfig: object({ clientIP: object({ timeoutSeconds: optional(requiredNumber) }) }),
    internalTrafficPolicy: optional(requiredText),
    trafficDistribution: optional(requiredText),
  }),
});

export type StatedValues = Value<typeof statedValues>;

/** Where a manifest stands in its file. */
export interface ManifestPosition {
  /** Such as "line 3 of web.yaml". */
  readonly place: string;
  readonly isInList: boolean;
  /** Set if kubectl never sees it, because no `---` stands between it and the object at that line. */
  readonly hiddenByLine?: number;
}

/** A document that was meant to be a Service. It may have any mistake, since `preflight` is there to find those. */
export interface ServiceManifest extends ManifestPosition {
  readonly namespace?: string;
  /** Empty if it has none. */
  readonly name: string;
  /** All of it, as kubectl reads it. */
  readonly document: Readonly<Record<string, unknown>>;
  /** Says which field could not be read. `spec` and `stated` are then empty. */
  readonly unreadable?: string;
  readonly spec: ServiceSpec;
  readonly stated: StatedValues;
  /** Set if kubectl leaves all annotations out. `document` then lacks them too. */
  readonly losesAnnotations: boolean;
}

/** Whether this is a Service, or would be one but for a slip in its kind or apiVersion. */
export function isMeantAsService({ apiVersion, kind, spec }: Record<string, unknown>): boolean {
  // The group of a custom resource, such as Knative's Service, always has a dot.
  const [group = ""] = typeof apiVersion === "string" && apiVersion.includes("/") ? apiVersion.split("/") : [];
  const isCustom = group.includes(".") && !group.endsWith(".k8s.io");
  const written = String(kind).toLowerCase();
  if (isCustom) return false;
  if (group.includes(".")) return written === "service";
  const isOtherWord = ["svc", ...SERVICE_TYPES].some((word) => word.toLowerCase() === written);
  // No other built-in kind has these in its spec.
  const hasServiceFields = isRecord(spec) && ("ports" in spec || "externalName" in spec);
  return hasServiceFields || isOtherWord || distance(written, "service") <= 2;
}

export function decodeManifest(raw: Record<string, unknown>, position: ManifestPosition): ServiceManifest {
  const metadata = isRecord(raw.metadata) ? raw.metadata : {};
  const losesAnnotations = position.isInList && hasUnquotedValue(metadata.annotations);
  const document = losesAnnotations ? { ...raw, metadata: { ...metadata, annotations: undefined } } : raw;
  const known = {
    ...position,
    name: asText(metadata.name) ?? "",
    namespace: asText(metadata.namespace) || undefined,
    document,
    losesAnnotations,
  };
  try {
    return { ...known, spec: specOf(document), stated: parse(statedValues, document) };
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    return { ...known, unreadable: error.message, spec: {}, stated: parse(statedValues, {}) };
  }
}

/** kubectl refuses such an annotation in a document of its own. In the item of a list, it drops them all instead. */
function hasUnquotedValue(annotations: unknown): boolean {
  const values = Object.values(isRecord(annotations) ? annotations : {});
  const arePlain = values.every((value) => !isUnset(value) && typeof value !== "object");
  return arePlain && values.some((value) => typeof value !== "string");
}
