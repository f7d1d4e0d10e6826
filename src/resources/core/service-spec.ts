import { optional } from "../shapes/modifiers.ts";
import {
  flag,
  looseText,
  number,
  requiredNumber,
  requiredText,
  text,
  textOrNumber,
  writtenFlag,
} from "../shapes/scalars.ts";
import { isRecord, parse, type Value } from "../shapes/shape.ts";
import { type Fields, list, object, stringMap } from "../shapes/structures.ts";

export const SERVICE_TYPES = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];

/** For a field whose empty value the apiserver treats differently from an absent one. */
const textOrEmpty = optional(requiredText);

const portFields = { name: looseText, port: number, protocol: text, targetPort: textOrNumber, nodePort: number };

/** Rules and `preflight` both read the spec through these fields, so a snapshot keeps all that either one uses. */
export const specFields = {
  type: text,
  clusterIP: text,
  clusterIPs: list(requiredText),
  ipFamilies: list(requiredText),
  ipFamilyPolicy: textOrEmpty,
  externalIPs: list(requiredText),
  externalName: text,
  publishNotReadyAddresses: flag,
  healthCheckNodePort: number,
  externalTrafficPolicy: text,
  allocateLoadBalancerNodePorts: writtenFlag,
  loadBalancerClass: textOrEmpty,
  loadBalancerIP: text,
  loadBalancerSourceRanges: list(requiredText),
  selector: stringMap,
  ports: list(object(portFields)),
};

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

const serviceDocument = object({ spec: object(replayedFields) });

type AsWritten<F> = { readonly [K in keyof F]?: Value<F[K]> };

export interface PortSpec extends AsWritten<typeof strictPortFields> {
  readonly port: number;
}

/** In a manifest, a key that is present but undefined clears the field, and an absent key leaves it to the merge. */
export interface ServiceSpec extends AsWritten<Omit<typeof replayedFields, "ports">> {
  readonly ports?: readonly PortSpec[];
}

/** These stand in for a node port and a ClusterIP that the allocator has yet to pick. */
export const NEW_NODE_PORT = -1;
export const newIP = (family: string): string => `new ${family}`;

/** Reads the spec of a whole Service, be it a manifest or a stored one. */
export function specOf(raw: unknown): ServiceSpec {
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

function pick<F extends Fields, Name extends keyof F>(fields: F, names: readonly Name[]): Pick<F, Name> {
  return Object.fromEntries(names.map((name) => [name, fields[name]])) as Pick<F, Name>;
}
