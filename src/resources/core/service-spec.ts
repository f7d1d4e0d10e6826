import { quoted } from "../../util/words.ts";
import { requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import { isRecord, parse, type Value } from "../shapes/shape.ts";
import { type Fields, list, object, stringMap } from "../shapes/structures.ts";
import { portFields, specFields } from "./service.ts";

// A Service as `preflight` sees it: under the API's own names, and with only the keys that were really written.

/** kubectl refuses a port without a number, and a name that YAML has read as a number. */
const strictPortFields = {
  port: requiredNumber,
  name: text,
  ...pick(portFields, ["protocol", "targetPort", "nodePort"]),
};

/** The fields that decide a Service's addresses and ports. They come from its shape, so a snapshot has them all. */
const replayedFields = pick({ ...specFields, ports: list(object(strictPortFields)) }, [
  "type",
  "clusterIP",
  "clusterIPs",
  "ipFamilies",
  "ipFamilyPolicy",
  "ports",
  "selector",
  "externalName",
  "externalIPs",
  "externalTrafficPolicy",
  "healthCheckNodePort",
  "allocateLoadBalancerNodePorts",
  "loadBalancerClass",
  "loadBalancerIP",
  "loadBalancerSourceRanges",
]);

const serviceDocument = object({
  metadata: object({ name: requiredText, namespace: text, annotations: stringMap }),
  spec: object(replayedFields),
});

type AsWritten<F> = { readonly [K in keyof F]?: Value<F[K]> };

export interface PortSpec extends AsWritten<typeof strictPortFields> {
  readonly port: number;
}

/** In a manifest, a key that is present but undefined clears the field, and an absent key leaves it to the merge. */
export interface ServiceSpec extends AsWritten<Omit<typeof replayedFields, "ports">> {
  readonly ports?: readonly PortSpec[];
}

export interface ServiceManifest {
  readonly namespace?: string;
  readonly name: string;
  readonly spec: ServiceSpec;
  /** A field that is spelt almost like a real one. */
  readonly misspelt?: { readonly given: string; readonly meant: string };
  /** A label, annotation or selector entry whose value is a number or a boolean. */
  readonly unquoted?: string;
}

export interface StoredService {
  readonly spec: ServiceSpec;
  /** The spec in the annotation that `kubectl apply` writes, if the Service has that annotation. */
  readonly lastApplied?: ServiceSpec;
}

/** These stand in for a node port and a ClusterIP that the allocator has yet to pick. */
export const NEW_NODE_PORT = -1;
export const newIP = (family: string): string => `new ${family}`;

export function decodeManifest(raw: unknown): ServiceManifest {
  const { name, namespace } = parse(serviceDocument, raw).metadata;
  const misspeltInPorts = rawPortsOf(raw).map((port) => misspelling(port, strictPortFields));
  const misspelt = misspelling(fieldOf(raw, "spec"), replayedFields) ?? misspeltInPorts.find(Boolean);
  return { name, namespace, spec: specOf(raw), misspelt, unquoted: unquotedEntry(raw) };
}

export function decodeStoredService(raw: unknown): StoredService {
  const { annotations } = parse(serviceDocument, raw).metadata;
  const annotation = annotations["kubectl.kubernetes.io/last-applied-configuration"];
  return { spec: specOf(raw), lastApplied: annotation === undefined ? undefined : lastAppliedIn(annotation) };
}

/** Other tools write this annotation too, and one bad copy should not keep all Services from being read. */
function lastAppliedIn(annotation: string): ServiceSpec | undefined {
  try {
    return specOf({ ...(JSON.parse(annotation) as object), metadata: { name: "" } });
  } catch {
    return undefined;
  }
}

function specOf(raw: unknown): ServiceSpec {
  const { spec } = parse(serviceDocument, raw);
  const rawSpec = fieldOf(raw, "spec");
  const rawSelector = fieldOf(rawSpec, "selector");
  const rawPorts = rawPortsOf(raw);
  // In a manifest, null removes one entry of the selector.
  const selector = Object.entries(spec.selector).map(
    ([key, value]) => [key, rawSelector[key] === null ? undefined : value] as const,
  );
  const ports = spec.ports.map((port, index) => withWrittenKeys(port, rawPorts[index]));
  return withWrittenKeys({ ...spec, selector: Object.fromEntries(selector), ports }, rawSpec);
}

/** Keeps only the keys that the raw object has, because a merge treats an empty field differently from an absent one. */
function withWrittenKeys(parsed: object, raw: unknown): object {
  const isEmpty = (value: unknown): boolean =>
    typeof value === "object" && value !== null && Object.keys(value).length === 0;
  const written = Object.entries(parsed).filter(([key]) => isRecord(raw) && key in raw);
  return Object.fromEntries(written.map(([key, value]) => [key, isEmpty(value) ? undefined : value]));
}

/** The object in one field of a raw object, or an empty one. */
function fieldOf(raw: unknown, name: string): Record<string, unknown> {
  const value = isRecord(raw) ? raw[name] : undefined;
  return isRecord(value) ? value : {};
}

function rawPortsOf(raw: unknown): unknown[] {
  const { ports } = fieldOf(raw, "spec");
  return Array.isArray(ports) ? ports : [];
}

/** The first key that differs from a field's name only in its capitals. */
function misspelling(raw: unknown, fields: Fields): ServiceManifest["misspelt"] {
  for (const given of Object.keys(isRecord(raw) ? raw : {})) {
    const meant = Object.keys(fields).find((name) => name !== given && name.toLowerCase() === given.toLowerCase());
    if (meant !== undefined) return { given, meant };
  }
  return undefined;
}

function unquotedEntry(raw: unknown): string | undefined {
  const rawMetadata = fieldOf(raw, "metadata");
  const maps = {
    label: fieldOf(rawMetadata, "labels"),
    annotation: fieldOf(rawMetadata, "annotations"),
    "selector entry": fieldOf(fieldOf(raw, "spec"), "selector"),
  };
  for (const [what, map] of Object.entries(maps)) {
    const key = Object.keys(map).find((each) => typeof map[each] === "number" || typeof map[each] === "boolean");
    if (key !== undefined) return `${what} ${quoted(key)}`;
  }
  return undefined;
}

function pick<F extends Fields, Name extends keyof F>(fields: F, names: readonly Name[]): Pick<F, Name> {
  return Object.fromEntries(names.map((name) => [name, fields[name]])) as Pick<F, Name>;
}
