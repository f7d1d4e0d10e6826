import { compareObjects } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import type { Route } from "../../resources/routes/route.ts";
import { oncePerSnapshot } from "../fact.ts";
import { webhookObjects } from "../webhooks.ts";

/** Every Ingress, Gateway and route that was read. */
export const routeObjects = oncePerSnapshot((cluster) =>
  ROUTE_KINDS.flatMap((kind) => cluster.all(kind).sort(compareObjects)),
);

export function isRoute(object: SlimObject): object is Route {
  return ROUTE_KINDS.some((kind) => isOfResource(object, kind));
}

export const routesAndWebhooks: (cluster: Snapshot) => readonly SlimObject[] = oncePerSnapshot((cluster) => [
  ...routeObjects(cluster),
  ...webhookObjects(cluster),
]);
