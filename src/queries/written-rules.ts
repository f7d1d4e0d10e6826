// The rules of an Ingress or a route as its author wrote them, in one form for all kinds.
import { matchText } from "../connections/route/wording.ts";
import { isGatewayRoute } from "../facts/routes/attachment.ts";
import { pathOf } from "../replay/routes/gateway.ts";
import { pathMatchOf } from "../replay/routes/ingress.ts";
import { OpenShiftRoute } from "../resources/openshift/route.ts";
import { isOfResource } from "../resources/resource.ts";
import type { GatewayRoute, GatewayRule } from "../resources/routes/gateway-route.ts";
import { Ingress } from "../resources/routes/ingress.ts";
import type { Route } from "../resources/routes/route.ts";
import { present } from "../util/collections.ts";

export interface WrittenRule extends Omit<GatewayRule, "matches"> {
  /** Such as `shop.example.com/api`. They name headers and parameters, but never give their values. */
  readonly matches: readonly string[];
}

/** A Gateway has none. */
export function writtenRules(route: Route): WrittenRule[] {
  if (isOfResource(route, Ingress)) return ingressRules(route);
  if (isOfResource(route, OpenShiftRoute)) {
    const path = { type: "segments", value: route.path } as const;
    return [
      { matches: hostsOrAny(route).map((host) => matchText({ host, path })), backends: route.backends, filters: [] },
    ];
  }
  if (!isGatewayRoute(route)) return [];
  return route.rules.map((rule) => ({
    ...rule,
    matches: gatewayMatches(route, rule),
    // The proxy answers a redirect itself.
    backends: rule.redirect ? [] : rule.backends,
  }));
}

function ingressRules({ paths, defaultBackend }: Ingress): WrittenRule[] {
  const ofPaths = paths.map((each) => ({
    matches: [matchText({ host: each.host, path: pathMatchOf(each, "unspecified") })],
    backends: present([each.backend]),
    filters: [],
  }));
  if (!defaultBackend) return ofPaths;
  return [...ofPaths, { matches: ["default backend"], backends: [defaultBackend], filters: [] }];
}

function gatewayMatches(route: GatewayRoute, { matches }: GatewayRule): readonly string[] {
  const hasPaths = route.kind === "HTTPRoute" || route.kind === "GRPCRoute";
  if (!hasPaths) return route.hosts.length > 0 ? route.hosts : ["any connection"];
  return hostsOrAny(route).flatMap((host) =>
    matches.map((match) => matchText({ ...match, host, path: pathOf(match) })),
  );
}

function hostsOrAny({ hosts }: Route): readonly (string | undefined)[] {
  return hosts.length > 0 ? hosts : [undefined];
}
