import type { V1Ingress } from "@kubernetes/client-node";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type Resource, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { unlessMalformed } from "../shapes/modifiers.ts";
import { text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";
import type { Route } from "./route.ts";

export const Ingress: Resource<Route> = resource({
  ...POLICY_OR_ROUTE,
  group: "networking.k8s.io",
  otherGroups: ["extensions"],
  versions: ["v1", "v1beta1"],
  kind: "Ingress",
  apiName: "ingresses",
  isNamespaced: true,
  singular: "Ingress",
  plural: "Ingresses",
  shape: fieldsOf<V1Ingress>()(
    object({
      metadata: briefMetadata,
      spec: unlessMalformed(object({ rules: list(object({ host: text })) })),
      status: unlessMalformed(
        object({ loadBalancer: object({ ingress: list(object({ ip: text, hostname: text })) }) }),
      ),
    }),
  ),
  slim: ({ metadata, spec, status }) => ({
    kind: "Ingress",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    hosts: spec?.rules.flatMap(({ host }) => host ?? []) ?? [],
    addresses: status?.loadBalancer.ingress.flatMap(({ ip, hostname }) => [ip ?? [], hostname ?? []].flat()) ?? [],
    isMalformed: !spec || !status,
  }),
});
