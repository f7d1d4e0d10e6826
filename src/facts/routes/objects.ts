import type { Snapshot } from "../../model/snapshot.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import type { Route } from "../../resources/routes/route.ts";
import { flatMap, indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { webhookObjects } from "../webhooks.ts";

/** Every Ingress, Gateway and route that was read, in no particular order. */
export const routeObjects = oncePerSnapshot((cluster) => flatMap(ROUTE_KINDS, (kind) => cluster.all(kind)));

export const routesByHost = oncePerSnapshot((cluster) => indexBy(routeObjects(cluster), ({ hosts }) => hosts));

export function isRoute(object: SlimObject): object is Route {
  return ROUTE_KINDS.some((kind) => isOfResource(object, kind));
}

export const routesAndWebhooks: (cluster: Snapshot) => readonly SlimObject[] = oncePerSnapshot((cluster) => [
  ...routeObjects(cluster),
  ...webhookObjects(cluster),
]);
