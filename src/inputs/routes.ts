// Ingresses, Gateways and routes, with their classes and the pods of their proxies.
import { NAME_LABELS, NGINX_NAMES, OWNER_LABELS, proxyPods, TRAEFIK_NAMES } from "../facts/routes/proxies.ts";
import { gatewayRoutes } from "../facts/routes/attachment.ts";
import { routeObjects } from "../facts/routes/objects.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { kindsOf } from "../resources/resource.ts";
import { Gateway, ListenerSet } from "../resources/routes/gateway.ts";
import { AnyRoute, ROUTE_EVIDENCE, ROUTE_KINDS } from "../resources/routes/index.ts";
import { type Input, listInput, type Progress } from "./input.ts";
import { listsFor } from "./referred-services.ts";

/** The routes and webhooks to report on. An input that depends on `subjects(AnyRoute)` comes after these. */
export const ROUTES_IN_SCOPE: readonly Input[] = kindsOf(AnyRoute).map((resource) =>
  listInput({
    description: "Ingresses, Gateways, routes and webhooks",
    resource,
    queries: ({ scope }) => [{ resource, namespace: resource.isNamespaced ? scope.namespace : undefined }],
  }),
);

type When = (progress: Progress) => boolean;

/** An Ingress or a route of any namespace can claim a host, so these are listed in all of them. */
export function routeInputs(when: When, after: readonly Input[]): Input[] {
  return [...ROUTE_KINDS, ...ROUTE_EVIDENCE].map((resource) =>
    listInput({
      description: "Ingresses, Gateways and routes of all namespaces, with their classes and grants",
      resource,
      after,
      queries: (progress) => (when(progress) ? [{ resource }] : []),
    }),
  );
}

/** What else shows which proxy serves which of those routes. */
export function proxyInputs(when: When, routes: readonly Input[]): Input[] {
  const namespaces = listInput({
    description: "namespaces, if a listener selects them by their labels",
    resource: Namespace,
    after: routes,
    queries: (progress) => (when(progress) && selectsNamespaces(progress.cluster) ? [{ resource: Namespace }] : []),
    onlyAddsEvidence: () => true,
  });
  const proxies = listInput({
    description: "the pods of their proxies",
    resource: Pod,
    after: routes,
    queries: (progress) => (when(progress) ? proxyQueries(progress.cluster) : []),
  });
  const services = listInput({
    description: "the Services beside those pods",
    resource: Service,
    after: [proxies],
    queries: (progress) =>
      when(progress)
        ? listsFor(
            Service,
            proxyPods(progress.cluster).map(({ namespace }) => ({ namespace })),
            progress.cluster,
          )
        : [],
  });
  return [namespaces, proxies, services];
}

function selectsNamespaces(cluster: Snapshot): boolean {
  const gateways = cluster.all(Gateway);
  const listeners = [...gateways, ...cluster.all(ListenerSet)].flatMap((owner) => owner.listeners);
  const allowed = [...listeners.map(({ namespaces }) => namespaces), ...gateways.map((each) => each.listenerSetsFrom)];
  return gatewayRoutes(cluster).length > 0 && allowed.some(({ from }) => from === "Selector");
}

/** Each selector makes the apiserver look at every pod, so only those are asked for that some kind of route calls for. */
function proxyQueries(cluster: Snapshot): Query[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  const kinds = new Set(routeObjects(cluster).map(({ kind }) => kind));
  const names = [...NGINX_NAMES, ...TRAEFIK_NAMES].join();
  const byName = NAME_LABELS.filter((key) => key !== "istio").map((key) => `${key} in (${names})`);
  const byOwner = OWNER_LABELS.filter((key) => kinds.has(key.includes("openshift") ? "Route" : "Gateway"));
  return [...byName, ...byOwner].map((labelSelector) => ({ resource: Pod, labelSelector }));
}
