import * as v from "valibot";
import type { PortSpec, ServiceManifest, ServiceSpec, StoredService } from "../../model/service-spec.ts";
import { quoted } from "../../util/words.ts";
import { checked, isRecord, list, number, part, stringMap, text, textOrNumber, writtenFlag } from "./fields.ts";

const portFields = { port: v.number(), name: text, protocol: text, targetPort: textOrNumber, nodePort: number };
/** For a field that the API tells from an absent one even when it is empty. */
const textOrEmpty = v.nullish(v.string());
const specFields = {
  type: text,
  clusterIP: text,
  clusterIPs: list(v.string()),
  ipFamilies: list(v.string()),
  ipFamilyPolicy: textOrEmpty,
  ports: list(part(portFields)),
  selector: stringMap,
  externalName: text,
  externalIPs: list(v.string()),
  externalTrafficPolicy: text,
  healthCheckNodePort: number,
  allocateLoadBalancerNodePorts: writtenFlag,
  loadBalancerClass: textOrEmpty,
  loadBalancerIP: text,
  loadBalancerSourceRanges: list(v.string()),
};
const schema = part({
  metadata: part({ name: v.string(), namespace: text, annotations: stringMap }),
  spec: part(specFields),
});

/** Keeps the keys that the raw object has, as a merge tells an empty field from an absent one. */
function asGiven(parsed: object, raw: unknown): object {
  const isEmpty = (value: unknown): boolean =>
    value === null || (typeof value === "object" && Object.keys(value).length === 0);
  const given = Object.entries(parsed).filter(([key]) => isRecord(raw) && key in raw);
  return Object.fromEntries(given.map(([key, value]) => [key, isEmpty(value) ? undefined : value]));
}

function rawParts(raw: unknown): { rawSpec: Record<string, unknown>; rawPorts: unknown[] } {
  const rawSpec = isRecord(raw) && isRecord(raw.spec) ? raw.spec : {};
  return { rawSpec, rawPorts: Array.isArray(rawSpec.ports) ? rawSpec.ports : [] };
}

function specOf(raw: unknown): ServiceSpec {
  const [{ spec }, { rawSpec, rawPorts }] = [checked(schema, raw), rawParts(raw)];
  const isCleared = (key: string): boolean => isRecord(rawSpec.selector) && rawSpec.selector[key] === null;
  const selector = Object.fromEntries(
    Object.entries(spec.selector).map(([key, value]) => [key, isCleared(key) ? undefined : value]),
  );
  return asGiven(
    { ...spec, selector, ports: spec.ports.map((port, index) => asGiven(port, rawPorts[index]) as PortSpec) },
    rawSpec,
  );
}

function misspelling(raw: unknown, fields: object): ServiceManifest["misspelt"] {
  const pairs = Object.keys(isRecord(raw) ? raw : {}).flatMap((given) =>
    Object.keys(fields).map((meant) => ({ given, meant })),
  );
  return pairs.find(({ given, meant }) => given !== meant && given.toLowerCase() === meant.toLowerCase());
}

function unquotedEntry(raw: unknown): string | undefined {
  const meta = isRecord(raw) && isRecord(raw.metadata) ? raw.metadata : {};
  const maps = { label: meta.labels, annotation: meta.annotations, "selector entry": rawParts(raw).rawSpec.selector };
  return Object.entries(maps).flatMap(([what, map]) =>
    Object.entries(isRecord(map) ? map : {})
      .filter(([, value]) => typeof value === "number" || typeof value === "boolean")
      .map(([key]) => `${what} ${quoted(key)}`),
  )[0];
}

export function decodeManifest(raw: unknown): ServiceManifest {
  const [{ name, namespace }, { rawSpec, rawPorts }] = [checked(schema, raw).metadata, rawParts(raw)];
  const misspelt =
    misspelling(rawSpec, specFields) ?? rawPorts.map((port) => misspelling(port, portFields)).find(Boolean);
  return { name, namespace, spec: specOf(raw), misspelt, unquoted: unquotedEntry(raw) };
}

export function decodeStoredService(raw: unknown): StoredService {
  const annotation = checked(schema, raw).metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"];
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
