// What the rules on routes read. Besides the routes in scope, that is nothing while there are none.
import { guardOf } from "../facts/policies/guard.ts";
import { servicesNamedBy } from "../facts/routes/backends.ts";
import { entriesOf, entriesServing, routesOf } from "../facts/routes/entries.ts";
import { isRoute, routeObjects } from "../facts/routes/objects.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import { AnyRoute } from "../resources/routes/index.ts";
import type { Input, Progress } from "./input.ts";
import { labelInputs } from "./policies.ts";
import { POLICIES_IN_SCOPE } from "./policy-rules.ts";
import { unlabelledProxies } from "./proxy-services.ts";
import { backendsReferredTo, type Referred, servicesReferredTo } from "./referred-services.ts";
import { proxyInputs, routeInputs, ROUTES_IN_SCOPE } from "./routes.ts";

const hasRoutes = ({ subjects }: Progress): boolean => subjects(AnyRoute).some(isRoute);
const allRoutes = routeInputs(hasRoutes, ROUTES_IN_SCOPE);

/** Which proxy serves which route. */
export const ENTRIES_OF_ROUTES: readonly Input[] = [...allRoutes, ...proxyInputs(hasRoutes, allRoutes)];

/** The rules do without these, but `explain` shows them. */
export const SERVICES_OF_PROXIES: readonly Input[] = unlabelledProxies(
  ({ cluster, subjects }) =>
    subjects(AnyRoute)
      .filter(isRoute)
      .flatMap((route) => entriesServing(route, cluster)),
  ENTRIES_OF_ROUTES,
);

const ofRoutes: Referred = ({ subjects }) => servicesNamedBy(subjects(AnyRoute));
export const servicesOfRoutes = servicesReferredTo(ofRoutes, ROUTES_IN_SCOPE);
export const BACKENDS_OF_ROUTES: readonly Input[] = [
  servicesOfRoutes,
  ...backendsReferredTo(ofRoutes, servicesOfRoutes),
];

const hasPolicies = ({ subjects }: Progress): boolean => subjects(AnyPolicy).length > 0;
const routesForPolicies = routeInputs(hasPolicies, POLICIES_IN_SCOPE);
const labelledProxies = proxyInputs(
  (progress) => hasPolicies(progress) && routeObjects(progress.cluster).length > 0,
  routesForPolicies,
);

const proxiesForPolicies = [
  ...labelledProxies,
  ...unlabelledProxies((progress) => (hasPolicies(progress) ? entriesOf(progress.cluster) : []), labelledProxies),
];

/** A policy bears on the backends in its own namespace, and on all those of a proxy that it selects. */
const nearPolicies: Referred = (progress) => {
  const { cluster, subjects } = progress;
  if (!hasPolicies(progress)) return [];
  const namespaces = new Set(subjects(AnyPolicy).map(({ namespace }) => namespace));
  const isNear = ({ namespace }: { namespace: string }): boolean =>
    namespaces.has(namespace) || namespaces.has(undefined);
  return entriesOf(cluster).flatMap((entry) => {
    const backends = entry.pods.length > 0 ? servicesNamedBy(routesOf(entry, cluster)) : [];
    const selectsProxy = entry.pods.some((pod) => isNear(pod) && !guardOf(pod, "egress", cluster).isOpen);
    return selectsProxy ? backends : backends.filter(isNear);
  });
};
const servicesNearPolicies = servicesReferredTo(nearPolicies, proxiesForPolicies);

export const ROUTES_FOR_POLICIES: readonly Input[] = [
  ...routesForPolicies,
  ...proxiesForPolicies,
  servicesNearPolicies,
  ...backendsReferredTo(nearPolicies, servicesNearPolicies),
  ...labelInputs(
    (progress) =>
      !progress.cluster.coversAllNamespaces(Namespace) && nearPolicies(progress).length > 0
        ? [...entriesOf(progress.cluster).flatMap(({ pods }) => pods), ...nearPolicies(progress)].map(
            ({ namespace }) => namespace,
          )
        : [],
    proxiesForPolicies,
  ),
];
