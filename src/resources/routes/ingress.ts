import { unique } from "../../util/collections.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { embedded, optional, unlessMalformed } from "../shapes/modifiers.ts";
import { number, portNumberOrName, requiredText, text } from "../shapes/scalars.ts";
import { isRecord, type Value } from "../shapes/shape.ts";
import { type Labels, list, message, object } from "../shapes/structures.ts";
import { CLASS_ANNOTATION, isReplayedAnnotation, otherAnnotation, REPLAYED_ANNOTATIONS } from "./annotations.ts";
import { type BackendRef, mayBeHost, serviceRef } from "./route.ts";

const COMMON = { ...POLICY_OR_ROUTE, group: "networking.k8s.io", versions: ["v1", "v1beta1"] } as const;

/** `serviceName` and `servicePort` are those of v1beta1. */
const backend = optional(
  message({
    serviceName: [1, text],
    servicePort: [2, portNumberOrName],
    resource: [3, message({ apiGroup: [1, text], kind: [2, text], name: [3, text] })],
    service: [4, message({ name: [1, text], port: [2, message({ name: [1, text], number: [2, number] })] })],
  }),
);

/** Protobuf has one number for the default backend in both versions, whereas JSON has two names. */
const ONLY_IN_JSON = 1000;

const path = message({ path: [1, text], backend: [2, backend], pathType: [3, text] });

const spec = message({
  defaultBackend: [1, backend],
  backend: [ONLY_IN_JSON, backend],
  tls: [2, list(message({ hosts: [1, list(requiredText)] }))],
  rules: [3, list(message({ host: [1, text], http: [2, embedded(1, message({ paths: [1, list(path)] }))] }))],
  ingressClassName: [4, text],
});

const status = message({
  loadBalancer: [1, message({ ingress: [1, list(message({ ip: [1, text], hostname: [2, text] }))] })],
});

export interface IngressPath {
  readonly host?: string;
  /** Empty if it is unset. */
  readonly path: string;
  readonly pathType: string;
  readonly backend?: BackendRef;
}

export type Ingress = ObjectOf<typeof Ingress>;
export const Ingress = resource({
  ...COMMON,
  otherGroups: ["extensions"],
  kind: "Ingress",
  apiName: "ingresses",
  isNamespaced: true,
  singular: "Ingress",
  plural: "Ingresses",
  mayTakeHost,
  shape: message({
    metadata: [1, metadata(REPLAYED_ANNOTATIONS, otherAnnotation)],
    spec: [2, unlessMalformed(spec)],
    status: [3, unlessMalformed(status)],
  }),
  slim({ metadata, spec, status }) {
    const namespace = namespaceOf(metadata);
    const rules = spec?.rules ?? [];
    const paths = rules.flatMap(({ host, http }) =>
      http.paths.map(({ path = "", pathType = "ImplementationSpecific", backend }): IngressPath => {
        return { host, path, pathType, backend: backendOf(backend, namespace) };
      }),
    );
    return {
      kind: "Ingress",
      ...identity(metadata),
      namespace,
      labels: metadata.labels,
      className: spec?.ingressClassName,
      classAnnotation: metadata.annotations[CLASS_ANNOTATION],
      annotations: controllerAnnotations(metadata.annotations),
      hosts: unique(rules.flatMap(({ host }) => host ?? [])),
      paths,
      defaultBackend: backendOf(spec?.defaultBackend ?? spec?.backend, namespace),
      hasTLS: Boolean(spec?.tls.length),
      tlsHosts: spec?.tls.flatMap(({ hosts }) => hosts) ?? [],
      addresses: status?.loadBalancer.ingress.flatMap(({ ip, hostname }) => [ip ?? [], hostname ?? []].flat()) ?? [],
      isMalformed: !spec || !status,
    };
  },
});

/** A default backend takes any host, and some annotations add hosts. */
function mayTakeHost(raw: unknown, host: string): boolean {
  const { metadata, spec } = isRecord(raw) ? raw : {};
  if (!isRecord(metadata) || !isRecord(spec) || !Array.isArray(spec.rules) || (spec.defaultBackend ?? spec.backend))
    return true;
  const addsHosts = Object.keys(metadata.annotations ?? {}).some((key) => /alias|www|conditions/.test(key));
  return addsHosts || spec.rules.some((rule) => !isRecord(rule) || mayBeHost(rule.host, host));
}

function backendOf(written: Value<typeof backend>, namespace: string): BackendRef | undefined {
  if (!written) return undefined;
  const { service, serviceName, servicePort, resource } = written;
  const { apiGroup: group = "", kind, name = "" } = resource;
  if (kind !== undefined) return { group, kind, namespace, name, weight: 1 };
  const port = service.port.number ?? service.port.name ?? servicePort;
  return serviceRef(namespace, service.name ?? serviceName ?? "", /^\d+$/.test(String(port)) ? Number(port) : port);
}

function controllerAnnotations(all: Labels): Labels {
  const kept = Object.entries(all).map(([key, value]) => [
    key,
    isReplayedAnnotation(key) ? value : otherAnnotation(key, value),
  ]);
  return Object.fromEntries(kept.filter(([, value]) => value !== undefined)) as Labels;
}

const DEFAULT_ANNOTATION = "ingressclass.kubernetes.io/is-default-class";

export type IngressClass = ObjectOf<typeof IngressClass>;
export const IngressClass = resource({
  ...COMMON,
  kind: "IngressClass",
  apiName: "ingressclasses",
  isNamespaced: false,
  singular: "IngressClass",
  plural: "IngressClasses",
  shape: object({
    metadata: metadata([DEFAULT_ANNOTATION]),
    spec: object({ controller: text, parameters: object({ kind: text }) }),
  }),
  slim: ({ metadata, spec }) => ({
    kind: "IngressClass",
    ...identity(metadata),
    controller: spec.controller ?? "",
    isDefault: metadata.annotations[DEFAULT_ANNOTATION] === "true",
    hasParameters: spec.parameters.kind !== undefined,
  }),
});
