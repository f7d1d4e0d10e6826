// The Gateway API as its specification has it: which routes attach to a listener, and which of their rules wins.
import { qualifiedName } from "../../resources/reference.ts";
import type { GatewayRoute, GatewayRule, RouteMatch } from "../../resources/routes/gateway-route.ts";
import type {
  AllowedNamespaces,
  Gateway,
  Listener,
  ListenerSet,
  ReferenceGrant,
} from "../../resources/routes/gateway.ts";
import { GATEWAY_GROUP } from "../../resources/routes/gateway.ts";
import type { BackendRef } from "../../resources/routes/route.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { flatMap } from "../../util/collections.ts";
import { matchesSelector } from "../apiserver/label-selector.ts";
import { matchesHost, type Maybe, specificityOf, withoutLastSlash } from "./match.ts";
import type { Handling, PathMatch, Request, Rule, Table } from "./model.ts";

/** A listener, with the routes that are attached to it, oldest first. */
export interface Socket {
  readonly listener: Listener;
  readonly owner: Gateway | ListenerSet;
  readonly gateway: Gateway;
  readonly routes: { readonly route: GatewayRoute; readonly doubt?: string }[];
}

const KINDS_OF_PROTOCOLS: Readonly<Partial<Record<string, readonly string[]>>> = {
  HTTP: ["HTTPRoute", "GRPCRoute"],
  HTTPS: ["HTTPRoute", "GRPCRoute"],
  TLS: ["TLSRoute", "TCPRoute"],
  TCP: ["TCPRoute"],
  UDP: ["UDPRoute"],
};

export function allowsKind({ kinds, protocol }: Listener, kind: string): boolean {
  return (kinds.length === 0 || kinds.includes(kind)) && (KINDS_OF_PROTOCOLS[protocol]?.includes(kind) ?? true);
}

/** `labels` are those of the namespace, and are absent if it was not read. */
export function allowsNamespace({ from, selector }: AllowedNamespaces, isSame: boolean, labels?: Labels): Maybe {
  if (from === "Selector") return labels ? matchesSelector(selector, labels) : "maybe";
  return from === "All" || (from === "Same" && isSame);
}

/** The hosts that both a route and its listener take. In the list, `undefined` stands for any. */
export function sharedHosts({ hosts }: GatewayRoute, { hostname }: Listener): readonly (string | undefined)[] {
  if (hosts.length === 0) return [hostname];
  if (hostname === undefined) return hosts;
  return hosts.flatMap((host) => {
    if (host === hostname || matchesHost(hostname, host, "any")) return [host];
    return matchesHost(host, hostname, "any") ? [hostname] : [];
  });
}

/** The grants are those of the target's namespace. */
export function isGranted(
  from: { readonly kind: string; readonly namespace: string },
  to: Pick<BackendRef, "group" | "kind" | "name">,
  grants: readonly ReferenceGrant[],
): boolean {
  return grants.some(
    (grant) =>
      grant.from.some(
        (each) => each.group === GATEWAY_GROUP && each.kind === from.kind && each.namespace === from.namespace,
      ) &&
      grant.to.some(
        ({ group = "", kind, name = to.name }) => group === to.group && kind === to.kind && name === to.name,
      ),
  );
}

export function isOfHTTP({ protocol }: Listener): boolean {
  return protocol === "HTTP" || protocol === "HTTPS";
}

export function socketsAt(sockets: readonly Socket[], port: number | undefined, protocol: string): Socket[] {
  return sockets.filter(
    ({ listener }) => listener.port === port && (listener.protocol === "UDP") === (protocol === "UDP"),
  );
}

/** Of the listeners on one port, the one with the most specific hostname takes a request. */
export function socketFor(sockets: readonly Socket[], host: string): Socket | undefined {
  const matching = sockets.filter(({ listener }) => matchesHost(listener.hostname, host, "any"));
  return matching.sort((a, b) => specificityOf(b.listener.hostname) - specificityOf(a.listener.hostname))[0];
}

export const GATEWAY: Handling = { withoutService: 500, withoutEndpoints: 503, dials: "pods", port: "of Service" };
const OF_CONNECTIONS: Handling = { ...GATEWAY, withoutService: 0, withoutEndpoints: 0 };

/** These change a request or copy it, but not where it goes. */
const HARMLESS_FILTERS = [
  "RequestHeaderModifier",
  "ResponseHeaderModifier",
  "URLRewrite",
  "RequestMirror",
  "CORS",
  "RequestRedirect",
];

/** The rules of a listener for the request's host. */
export function rulesAt({ listener, routes }: Socket, request: Request): Rule[] {
  const handling = isOfHTTP(listener) ? GATEWAY : OF_CONNECTIONS;
  return flatMap(routes, ({ route, doubt }) => {
    const hosts = sharedHosts(route, listener).filter((host) => matchesHost(host, request.host, "any"));
    if (hosts.length === 0) return [];
    const [host] = hosts.sort((a, b) => specificityOf(b) - specificityOf(a));
    return route.rules.flatMap((rule) =>
      rule.matches.map((match): Rule => {
        const { method, headers, query } = match;
        const { backends, redirect } = rule;
        const unreplayed = unreplayedFilter(rule, route);
        const [path, rank] = [pathOf(match), rankOf(match, host)];
        return { route, host, path, method, headers, query, rank, backends, redirect, handling, doubt, unreplayed };
      }),
    );
  });
}

export function pathOf({ path: { type, value } }: RouteMatch): PathMatch {
  return { type: type === "Exact" ? "exact" : type === "PathPrefix" ? "segments" : "loose regex", value };
}

/** The specification leaves the place of a regular expression to each controller. */
function rankOf({ path, method, headers, query }: RouteMatch, host: string | undefined): number[] | undefined {
  if (path.type !== "Exact" && path.type !== "PathPrefix") return undefined;
  const ofPath = [Number(path.type === "Exact"), withoutLastSlash(path.value).length];
  return [specificityOf(host), ...ofPath, Number(method !== undefined), headers.length, query.length];
}

function unreplayedFilter({ filters }: GatewayRule, route: GatewayRoute): string | undefined {
  const type = filters.find((each) => !HARMLESS_FILTERS.includes(each));
  return type && `the filter ${type} of ${route.kind} ${qualifiedName(route)} is not replayed`;
}

/** Envoy picks one virtual host, and its controllers differ in whether they copy the rules of a wider host into it. */
const ON_ENVOY = /envoy|istio|cilium|contour|kgateway|solo\.io/;

export function gatewayTables(socket: Socket | undefined, controller: string, request: Request): Table[] {
  const rules = socket ? rulesAt(socket, request) : [];
  const best = Math.max(0, ...rules.map(({ host }) => specificityOf(host)));
  const ofBestHost = ON_ENVOY.test(controller) ? [rules.filter(({ host }) => specificityOf(host) === best)] : [];
  return [rules, ...ofBestHost].map((each) => ({ rules: each, breaksTies: true, withoutMatch: 404 }));
}
