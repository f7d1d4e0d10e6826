import type { V1ServiceCIDR } from "@kubernetes/client-node";
import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { requiredText } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

export type ServiceCIDR = ObjectOf<typeof ServiceCIDR>;
export const ServiceCIDR = resource({
  group: "networking.k8s.io",
  versions: ["v1", "v1beta1", "v1alpha1"],
  kind: "ServiceCIDR",
  apiName: "servicecidrs",
  isNamespaced: false,
  isNamedWithoutGroup: true,
  singular: "ServiceCIDR",
  plural: "ServiceCIDRs",
  shape: fieldsOf<V1ServiceCIDR>()(object({ metadata: briefMetadata, spec: object({ cidrs: list(requiredText) }) })),

  slim: ({ metadata, spec }) => ({ kind: "ServiceCIDR", ...identity(metadata), cidrs: spec.cidrs }),
});
