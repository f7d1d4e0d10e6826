import { OpenShiftRoute } from "../openshift/route.ts";
import type { Resource } from "../resource.ts";
import { Gateway, GATEWAY_ROUTES } from "./gateway.ts";
import { Ingress } from "./ingress.ts";
import type { Route } from "./route.ts";

export const ROUTE_KINDS: readonly Resource<Route>[] = [Ingress, ...GATEWAY_ROUTES, Gateway, OpenShiftRoute];
