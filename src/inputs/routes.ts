// Ingresses, Gateways and routes, with their classes and the pods of their proxies.
import { knownControllers } from "../facts/routes/controllers.ts";
import {
  ENVOY_OWNERS,
  GATEWAY_NAME,
  NAME_LABELS,
  NGINX_NAMES,
  proxyPods,
  ROUTER_NAME,
  TRAEFIK_NAMES,
} from "../facts/routes/proxies.ts";
import { selectsNamespaces } from "../facts/routes/attachment.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { OpenShiftRoute } from "../resources/openshift/route.ts";
import { kindsOf } from "../resources/resource.ts";
import { Gateway, GatewayClass } from "../resources/routes/gateway.ts";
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
export function routeInputs(when: When, after: readonly Input[], host?: string): Input[] {
  return [...ROUTE_KINDS, ...ROUTE_EVIDENCE].map((resource) =>
    listInput({
      description: "Ingresses, Gateways and routes of all namespaces, with their classes and grants",
      resource,
      after,
      queries: (progress) => (when(progress) ? [{ resource, forHost: resource.mayTakeHost && host }] : []),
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
    followUp: (progress) => (when(progress) ? queriesForOlderLabels(progress.cluster) : []),
  });
  const besideProxies = (progress: Progress): Query[] =>
    when(progress)
      ? listsFor(
          Service,
          proxyPods(progress.cluster).map(({ namespace }) => ({ namespace })),
          progress.cluster,
        )
      : [];
  const services = listInput({
    description: "the Services beside those pods",
    resource: Service,
    after: [proxies],
    queries: besideProxies,
    followUp: besideProxies,
  });
  return [namespaces, proxies, services];
}

/** Each selector makes the apiserver look at every pod, so only those are asked for that the objects call for. */
function proxyQueries(cluster: Snapshot): Query[] {
  const controllers = cluster.all(GatewayClass).map(({ controller }) => controller);
  const mayHaveEnvoy = controllers.length === 0 || controllers.some((id) => id.includes("envoy"));
  const ofGateways = cluster.holdsAny(Gateway) ? [GATEWAY_NAME, ...(mayHaveEnvoy ? ENVOY_OWNERS : [])] : [];
  const ofRouters = cluster.holdsAny(OpenShiftRoute) ? [ROUTER_NAME] : [];
  return podsWith([...NAME_LABELS.slice(0, 1).map(withProxyName), ...ofGateways, ...ofRouters], cluster);
}

/** Older installers name a proxy by other labels. Those are tried unless every class already has its pods. */
function queriesForOlderLabels(cluster: Snapshot): Query[] {
  const controllers = knownControllers(cluster);
  const areAllFound =
    controllers.length > 0 && controllers.every(({ pods, product }) => pods.length > 0 || product === "alb");
  return areAllFound
    ? []
    : podsWith(
        NAME_LABELS.slice(1)
          .filter((key) => key !== "istio")
          .map(withProxyName),
        cluster,
      );
}

function withProxyName(label: string): string {
  return `${label} in (${[...NGINX_NAMES, ...TRAEFIK_NAMES].join()})`;
}

function podsWith(selectors: readonly string[], cluster: Snapshot): Query[] {
  return cluster.coversAllNamespaces(Pod) ? [] : selectors.map((labelSelector) => ({ resource: Pod, labelSelector }));
}
