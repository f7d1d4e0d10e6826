// The routes of the Gateway API. All kinds get one form, in which a gRPC method is a path.
import { generationMetadata, identity, namespaceOf } from "../metadata.ts";
import { type Resource, resource } from "../resource.ts";
import { converted, optional } from "../shapes/modifiers.ts";
import { anything, number, requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import { isRecord, type Shape, type Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { GATEWAY_GROUP, OF_GATEWAY_API } from "./gateway.ts";
import {
  type BackendRef,
  conditionsOf,
  digestedText,
  mayBeHost,
  type Route,
  type StatusCondition,
  statusConditions,
} from "./route.ts";

export interface ParentRef {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly sectionName?: string;
  readonly port?: number;
}

/** A header or a query parameter that a request has to have. */
export interface ValueMatch {
  readonly name: string;
  /** Absent for a regular expression, which is not kept. */
  readonly digest?: string;
}

export interface RouteMatch {
  /** The type is `Exact`, `PathPrefix` or `RegularExpression`. */
  readonly path: { readonly type: string; readonly value: string };
  readonly method?: string;
  readonly headers: readonly ValueMatch[];
  readonly query: readonly ValueMatch[];
}

export interface Redirect {
  readonly status: number;
  readonly scheme?: string;
  readonly host?: string;
}

export interface GatewayRule {
  /** A request has to meet one of them. */
  readonly matches: readonly RouteMatch[];
  readonly backends: readonly BackendRef[];
  /** The types of its filters, and of its backends' filters. */
  readonly filters: readonly string[];
  readonly redirect?: Redirect;
}

export interface GatewayRoute extends Route {
  readonly parents: readonly ParentRef[];
  readonly rules: readonly GatewayRule[];
  readonly statuses: readonly { readonly parent: ParentRef; readonly conditions: readonly StatusCondition[] }[];
}

const parentRef = object({ group: text, kind: text, namespace: text, name: text, sectionName: text, port: number });
const valueMatches = list(object({ type: text, name: requiredText, value: digestedText }));
const filters = list(
  object({ type: requiredText, requestRedirect: object({ statusCode: number, scheme: text, hostname: text }) }),
);
const backendRefs = list(
  object({
    group: text,
    kind: text,
    namespace: text,
    name: text,
    port: number,
    weight: optional(requiredNumber),
    filters,
  }),
);

const httpMatch = object({
  path: object({ type: text, value: text }),
  method: text,
  headers: valueMatches,
  queryParams: valueMatches,
});
const grpcMatch = object({ method: object({ type: text, service: text, method: text }), headers: valueMatches });

const EVERY_REQUEST: RouteMatch = { path: { type: "PathPrefix", value: "/" }, headers: [], query: [] };

function valueMatchesOf(written: Value<typeof valueMatches>): ValueMatch[] {
  return written.map(({ type = "Exact", name, value }) => ({ name, digest: type === "Exact" ? value : undefined }));
}

function ofHTTP({ path: { type = "PathPrefix", value = "/" }, ...match }: Value<typeof httpMatch>): RouteMatch {
  const { method, headers, queryParams } = match;
  return { path: { type, value }, method, headers: valueMatchesOf(headers), query: valueMatchesOf(queryParams) };
}

/** A call is a request for `/SERVICE/METHOD`. */
function ofGRPC({ method, headers }: Value<typeof grpcMatch>): RouteMatch {
  return { path: grpcPath(method), headers: valueMatchesOf(headers), query: [] };
}

function grpcPath({ type = "Exact", service, method }: Value<typeof grpcMatch>["method"]): RouteMatch["path"] {
  if (type !== "Exact" || (service === undefined && method !== undefined)) {
    return { type: "RegularExpression", value: `/(?:${service ?? "[^/]+"})/(?:${method ?? "[^/]+"})` };
  }
  if (service === undefined) return EVERY_REQUEST.path;
  return method === undefined ? { type: "PathPrefix", value: `/${service}` } : { type, value: `/${service}/${method}` };
}

function parentOf(written: Value<typeof parentRef>, ownNamespace: string): ParentRef {
  const { kind = "Gateway", namespace = ownNamespace, name = "", sectionName, port } = written;
  // The core group is written as empty text, which reads like none.
  const group = written.group ?? (kind === "Service" ? "" : GATEWAY_GROUP);
  return { group, kind, namespace, name, sectionName, port };
}

function backendsOf(written: Value<typeof backendRefs>, ownNamespace: string): BackendRef[] {
  return written.map(({ group = "", kind = "Service", namespace = ownNamespace, name = "", port, weight = 1 }) => {
    return { group, kind, namespace, name, port, weight };
  });
}

function redirectAmong(written: Value<typeof filters>): Redirect | undefined {
  const found = written.find(({ type }) => type === "RequestRedirect")?.requestRedirect;
  return found && { status: found.statusCode ?? 302, scheme: found.scheme, host: found.hostname };
}

function mayTakeHost(raw: unknown, host: string): boolean {
  const hosts = isRecord(raw) && isRecord(raw.spec) ? raw.spec.hostnames : undefined;
  return !Array.isArray(hosts) || hosts.length === 0 || hosts.some((each) => mayBeHost(each, host));
}

function gatewayRoute(kind: string, versions: readonly string[], match: Shape<RouteMatch>): Resource<GatewayRoute> {
  const rule = object({ matches: list(match), filters, backendRefs });
  return resource({
    ...OF_GATEWAY_API,
    versions,
    kind,
    apiName: `${kind.toLowerCase()}s`,
    isNamespaced: true,
    singular: kind,
    plural: `${kind}s`,
    mayTakeHost,
    shape: object({
      metadata: generationMetadata,
      spec: object({ parentRefs: list(parentRef), hostnames: list(requiredText), rules: list(rule) }),
      status: object({ parents: list(object({ parentRef, conditions: statusConditions })) }),
    }),
    slim({ metadata, spec, status }): GatewayRoute {
      const namespace = namespaceOf(metadata);
      // The apiserver gives an HTTPRoute without rules one that takes every request.
      const rules = spec.rules.length === 0 && kind === "HTTPRoute" ? [rule.read({})] : spec.rules;
      return {
        kind,
        ...identity(metadata),
        namespace,
        labels: metadata.labels,
        hosts: spec.hostnames,
        addresses: [],
        parents: spec.parentRefs.map((each) => parentOf(each, namespace)),
        rules: rules.map(({ matches, filters, backendRefs }) => ({
          matches: matches.length > 0 ? matches : [EVERY_REQUEST],
          backends: backendsOf(backendRefs, namespace),
          filters: [...filters, ...backendRefs.flatMap((each) => each.filters)].map(({ type }) => type),
          redirect: redirectAmong(filters),
        })),
        statuses: status.parents.map(({ parentRef, conditions }) => ({
          parent: parentOf(parentRef, namespace),
          conditions: conditionsOf(conditions, metadata.generation),
        })),
      };
    },
  });
}

const everyConnection = converted(anything, () => EVERY_REQUEST);

export const HTTPRoute = gatewayRoute("HTTPRoute", ["v1", "v1beta1"], converted(httpMatch, ofHTTP));

export const GATEWAY_ROUTES: readonly Resource<GatewayRoute>[] = [
  HTTPRoute,
  gatewayRoute("GRPCRoute", ["v1", "v1alpha2"], converted(grpcMatch, ofGRPC)),
  gatewayRoute("TLSRoute", ["v1", "v1alpha3", "v1alpha2"], everyConnection),
  gatewayRoute("TCPRoute", ["v1", "v1alpha2"], everyConnection),
  gatewayRoute("UDPRoute", ["v1", "v1alpha2"], everyConnection),
];
