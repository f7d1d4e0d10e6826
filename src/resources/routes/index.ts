import { derived } from "../derived.ts";
import { OpenShiftRoute } from "../openshift/route.ts";
import type { Resource } from "../resource.ts";
import { IngressRoute } from "../traefik/ingress-route.ts";
import { WEBHOOK_KINDS } from "../webhooks/index.ts";
import { GATEWAY_ROUTES } from "./gateway-route.ts";
import { Gateway, GatewayClass, ListenerSet, ReferenceGrant } from "./gateway.ts";
import { Ingress, IngressClass } from "./ingress.ts";
import type { Route } from "./route.ts";

export const ROUTE_KINDS: readonly Resource<Route>[] = [Ingress, ...GATEWAY_ROUTES, Gateway, OpenShiftRoute];

/** The kinds that no rule reports on, but that decide what becomes of a route. */
export const ROUTE_EVIDENCE: readonly Resource[] = [
  IngressClass,
  GatewayClass,
  ListenerSet,
  ReferenceGrant,
  IngressRoute,
];

/** What the `route-*` and `webhook-*` rules report on: whatever leads to a Service. */
export const AnyRoute: Resource = derived({
  kind: "Route",
  singular: "route or webhook",
  plural: "routes or webhooks",
  standsFor: [Ingress, ...GATEWAY_ROUTES, Gateway, OpenShiftRoute, ...WEBHOOK_KINDS],
});
