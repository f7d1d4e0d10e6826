import { unique } from "../../util/collections.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type Resource, resource } from "../resource.ts";
import type { Route } from "../routes/route.ts";
import { text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

export const OpenShiftRoute: Resource<Route> = resource({
  ...POLICY_OR_ROUTE,
  isAddOn: true,
  group: "route.openshift.io",
  versions: ["v1"],
  kind: "Route",
  apiName: "routes",
  isNamespaced: true,
  singular: "Route",
  plural: "Routes",
  shape: object({
    metadata: briefMetadata,
    spec: object({ host: text, wildcardPolicy: text }),
    status: object({ ingress: list(object({ host: text, routerCanonicalHostname: text })) }),
  }),
  slim({ metadata, spec, status }) {
    // Each router can give it a host of its own.
    const hosts = unique([spec, ...status.ingress].flatMap(({ host }) => host ?? []));
    return {
      kind: "Route",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      hosts: spec.wildcardPolicy === "Subdomain" ? hosts.map((host) => host.replace(/^[^.]*/, "*")) : hosts,
      addresses: status.ingress.flatMap(({ routerCanonicalHostname }) => routerCanonicalHostname ?? []),
    };
  },
});
