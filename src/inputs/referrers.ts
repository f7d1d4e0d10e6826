// What may lead to a named Service. It only adds to a verdict, so nothing is listed in more namespaces than need be.
import type { Snapshot } from "../model/snapshot.ts";
import { isDNSLabel } from "../replay/apiserver/service-write/validation/metadata.ts";
import { Service } from "../resources/core/service.ts";
import { OpenShiftRoute } from "../resources/openshift/route.ts";
import type { Resource } from "../resources/resource.ts";
import { GATEWAY_ROUTES } from "../resources/routes/gateway-route.ts";
import { ReferenceGrant } from "../resources/routes/gateway.ts";
import { Ingress } from "../resources/routes/ingress.ts";
import { isGranted } from "../replay/routes/gateway.ts";
import { serviceRef } from "../resources/routes/route.ts";
import { unique } from "../util/collections.ts";
import { type Input, listInput } from "./input.ts";
import { listsFor } from "./referred-services.ts";
import { FOR_WEBHOOKS } from "./webhooks.ts";

export const KINDS_BESIDE_SERVICE: readonly Resource[] = [Ingress, ...GATEWAY_ROUTES, OpenShiftRoute, ReferenceGrant];

/** The other namespaces whose routes of this kind may lead to the Service. */
export function grantedNamespaces({ kind }: Resource, service: Service, cluster: Snapshot): string[] {
  const grants = cluster.all(ReferenceGrant).filter(({ namespace }) => namespace === service.namespace);
  const named = unique(grants.flatMap(({ from }) => from.flatMap(({ namespace }) => namespace ?? [])));
  const target = serviceRef(service.namespace, service.name, undefined);
  return named.filter((namespace) => isDNSLabel(namespace) && isGranted({ kind, namespace }, target, grants));
}

const inOwnNamespace = KINDS_BESIDE_SERVICE.map((resource) =>
  listInput({
    description: "Ingresses, routes and ReferenceGrants of the Service's namespace",
    resource,
    queries: ({ scope }) => [{ resource, namespace: scope.namespace }],
    onlyAddsEvidence: () => true,
  }),
);

const inGrantedNamespaces = GATEWAY_ROUTES.map((resource) =>
  listInput({
    description: "routes of the namespaces that a ReferenceGrant allows",
    resource,
    after: inOwnNamespace,
    queries({ cluster, subjects }) {
      const namespaces = subjects(Service).flatMap((service) => grantedNamespaces(resource, service, cluster));
      const wanted = namespaces.map((namespace) => ({ namespace }));
      return listsFor(resource, wanted, cluster);
    },
    onlyAddsEvidence: () => true,
  }),
);

export const REFERRERS: readonly Input[] = [...inOwnNamespace, ...inGrantedNamespaces, ...FOR_WEBHOOKS];
