// The kinds of the Gateway API that take requests by their host.
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type Resource, resource } from "../resource.ts";
import { number, requiredText, text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";
import type { Route } from "./route.ts";

const COMMON = { ...POLICY_OR_ROUTE, isAddOn: true, group: "gateway.networking.k8s.io", isNamespaced: true } as const;

export const Gateway: Resource<Route> = resource({
  ...COMMON,
  versions: ["v1", "v1beta1"],
  kind: "Gateway",
  apiName: "gateways",
  singular: "Gateway",
  plural: "Gateways",
  shape: object({
    metadata: briefMetadata,
    spec: object({ listeners: list(object({ hostname: text, port: number })) }),
    status: object({ addresses: list(object({ value: text })) }),
  }),
  slim: ({ metadata, spec, status }) => ({
    kind: "Gateway",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    hosts: spec.listeners.flatMap(({ hostname }) => hostname ?? []),
    addresses: status.addresses.flatMap(({ value }) => value ?? []),
    listenerPorts: spec.listeners.flatMap(({ port }) => port ?? []),
  }),
});

function gatewayRoute(kind: string, versions: readonly string[]): Resource<Route> {
  return resource({
    ...COMMON,
    versions,
    kind,
    apiName: `${kind.toLowerCase()}s`,
    singular: kind,
    plural: `${kind}s`,
    shape: object({ metadata: briefMetadata, spec: object({ hostnames: list(requiredText) }) }),
    slim: ({ metadata, spec }) => ({
      kind,
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      hosts: spec.hostnames,
      addresses: [],
    }),
  });
}

export const GATEWAY_ROUTES: readonly Resource<Route>[] = [
  gatewayRoute("HTTPRoute", ["v1", "v1beta1"]),
  gatewayRoute("GRPCRoute", ["v1", "v1alpha2"]),
  gatewayRoute("TLSRoute", ["v1", "v1alpha3", "v1alpha2"]),
];
