// How OpenShift's router routes.
import type { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { flatMap } from "../../util/collections.ts";
import { matchesHost, specificityOf } from "./match.ts";
import type { Handling, Request, Rule, Table } from "./model.ts";

export const ROUTER: Handling = {
  withoutService: 503,
  withoutEndpoints: 503,
  dials: "pods",
  port: "of endpoints",
  takesExternalName: false,
  skipsBroken: true,
};

/** The Routes are those that the router has admitted, oldest first. */
export function routerTable(routes: readonly OpenShiftRoute[], router: string, request: Request): Table {
  const rules = flatMap(routes, (route): Rule[] => {
    const host = route.routers.find(({ name }) => name === router)?.host ?? route.hosts[0] ?? "";
    if (!matchesHost(host, request.host, "one label") || !takesScheme(route, request)) return [];
    const { path, backends, allowList } = route;
    // The same Route takes a request that was redirected to HTTPS, so the trace goes on.
    const isRedirected = !request.isTLS && route.termination !== undefined && route.insecurePolicy === "Redirect";
    return [
      {
        route,
        host,
        path: { type: path.endsWith("/") ? "characters" : "segments", value: path || "/" },
        rank: [specificityOf(host), path.length],
        backends,
        handling: ROUTER,
        unreplayed: allowList && `the annotation ${allowList} of Route ${qualifiedName(route)} is not replayed`,
        notes: isRedirected ? ["it first redirects to HTTPS (302)"] : [],
      },
    ];
  });
  return { rules, breaksTies: true, withoutMatch: 503 };
}

export function takesScheme({ termination, insecurePolicy }: OpenShiftRoute, { isTLS }: Request): boolean {
  if (termination === undefined) return !isTLS;
  return isTLS || insecurePolicy === "Allow" || insecurePolicy === "Redirect";
}
