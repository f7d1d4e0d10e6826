// The backends that routes name, and the routes that lead to each Service.
import { compareObjects } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { albHandling, isAction } from "../../replay/routes/cloud.ts";
import type { PortMeaning } from "../../replay/routes/model.ts";
import { usesBackends } from "../../replay/routes/nginx.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { type Named, qualifiedName } from "../../resources/reference.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import { type BackendRef, isServiceRef, type Route } from "../../resources/routes/route.ts";
import { flatMap, indexBy, present, uniqueBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { isGatewayRoute } from "./attachment.ts";
import { claimsOn } from "./controllers.ts";
import { routeObjects } from "./objects.ts";

function writtenBackends(object: SlimObject): readonly BackendRef[] {
  if (isOfResource(object, Ingress))
    return usesBackends(object) ? present([...object.paths.map(({ backend }) => backend), object.defaultBackend]) : [];
  if (isOfResource(object, OpenShiftRoute)) return object.backends;
  return isGatewayRoute(object) ? flatMap(object.rules, ({ backends, redirect }) => (redirect ? [] : backends)) : [];
}

/** Those that can get a request, each of them once. */
export function backendsOf(object: SlimObject): readonly BackendRef[] {
  const backends = known.get(object) ?? distinctBackends(object);
  known.set(object, backends);
  return backends;
}

const known = new WeakMap<SlimObject, readonly BackendRef[]>();

function distinctBackends(object: SlimObject): BackendRef[] {
  const inUse = writtenBackends(object).filter((backend) => backend.weight > 0 && !isAction(backend));
  const isSame = (a: BackendRef, b: BackendRef): boolean =>
    a.name === b.name && a.port === b.port && a.namespace === b.namespace && a.kind === b.kind;
  const [first] = inUse;
  // Most routes have one backend for all their paths.
  if (!first || inUse.every((each) => isSame(each, first))) return inUse.slice(0, 1);
  return uniqueBy(inUse, (each) => `${each.kind} ${qualifiedName(each)} ${String(each.port)}`);
}

export function servicesNamedBy(objects: readonly SlimObject[]): BackendRef[] {
  return flatMap(objects, backendsOf).filter(isServiceRef);
}

/** Which port the route's backends name. Where its controller is not known, either of a Service's may be meant. */
export function portMeaningOf(route: Route, cluster: Snapshot): PortMeaning {
  if (isOfResource(route, OpenShiftRoute)) return { port: "of endpoints" };
  const claims = isOfResource(route, Ingress) ? claimsOn(route, cluster) : undefined;
  const isOfALB = claims?.some(({ controller }) => controller.product === "alb");
  if (isOfALB && isOfResource(route, Ingress)) return albHandling(route);
  const mayBeOfNginx =
    claims && (claims.length === 0 || claims.some(({ controller }) => controller.product === "ingress-nginx"));
  return { port: mayBeOfNginx ? "of Service or target" : "of Service" };
}

const routesByService = oncePerSnapshot((cluster) =>
  indexBy(routeObjects(cluster), (route) => servicesNamedBy([route]).map(qualifiedName)),
);

export function routesLeadingTo(service: Named, cluster: Snapshot): readonly Route[] {
  return routesByService(cluster).get(qualifiedName(service))?.toSorted(compareObjects) ?? [];
}
