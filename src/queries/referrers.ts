// What leads to a Service: Ingresses, routes, webhooks and APIServices.
import { routesLeadingTo, servicesNamedBy } from "../facts/routes/backends.ts";
import { routeObjects } from "../facts/routes/objects.ts";
import { callsTo } from "../facts/webhooks.ts";
import { routeDetails } from "../inputs/details.ts";
import { grantedNamespaces, KINDS_BESIDE_SERVICE } from "../inputs/referrers.ts";
import { refTo } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isReadFailure } from "../model/source.ts";
import type { Referrer } from "../model/verdict.ts";
import type { Service } from "../resources/core/service.ts";
import { resourceOf } from "../resources/index.ts";
import { qualifiedName } from "../resources/reference.ts";
import { GATEWAY_ROUTES } from "../resources/routes/gateway-route.ts";
import { ReferenceGrant } from "../resources/routes/gateway.ts";
import type { Route } from "../resources/routes/route.ts";
import { WEBHOOK_KINDS } from "../resources/webhooks/index.ts";
import { groupBy, unique } from "../util/collections.ts";
import { writtenRules } from "./written-rules.ts";

/** One for each object and each port that it names. */
export function referrersOf(service: Service, cluster: Snapshot): Referrer[] {
  const routes = unique(routesLeadingTo(service, cluster)).filter((route) => mayReferTo(service, route, cluster));
  const calls = groupBy(callsTo(service, cluster), ({ object, to }) => `${object.kind} ${object.name} ${to.port}`);
  return [
    ...routes.flatMap((route) => referrersIn(route, service)),
    ...calls.map((same) => ({
      object: refTo(same[0].object),
      port: same[0].to.port,
      matches: same.flatMap(({ webhook }) => webhook?.name ?? []),
    })),
  ];
}

/** A route of another namespace needs a ReferenceGrant, which plain files may just lack. */
function mayReferTo(service: Service, route: Route, cluster: Snapshot): boolean {
  if (route.namespace === service.namespace || !cluster.provesAbsence(ReferenceGrant, service.namespace)) return true;
  return grantedNamespaces(resourceOf(route), service, cluster).includes(route.namespace);
}

function referrersIn(route: Route, service: Service): Referrer[] {
  const own = servicesNamedBy([route]).filter((backend) => qualifiedName(backend) === qualifiedName(service));
  const rules = writtenRules(route);
  return own.map(({ kind, port }) => {
    const leading = rules.filter(({ backends }) =>
      backends.some(
        (each) =>
          each.kind === kind && qualifiedName(each) === qualifiedName(service) && each.port === port && each.weight > 0,
      ),
    );
    return { object: refTo(route), port, matches: unique(leading.flatMap(({ matches }) => matches)) };
  });
}

/** Why more may lead to it. That files do not hold a kind is no reason, as most hold only what their question needs. */
export function referrersGap(service: Service, cluster: Snapshot): Gap | undefined {
  const gaps = [
    ...KINDS_BESIDE_SERVICE.map((kind) => cluster.gap(kind, service.namespace)),
    ...GATEWAY_ROUTES.flatMap((kind) =>
      grantedNamespaces(kind, service, cluster).map((namespace) => cluster.gap(kind, namespace)),
    ),
    ...WEBHOOK_KINDS.map((kind) => cluster.gap(kind)),
  ];
  const failure = gaps.find((gap) => gap && isReadFailure(gap));
  // An older snapshot has routes without their backends.
  return failure ?? (routeObjects(cluster).length > 0 ? routeDetails.gap(cluster) : undefined);
}
