import type { V1ServiceCIDR } from "@kubernetes/client-node";
import { conditionFields, findCondition } from "../conditions.ts";
import { identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { looseText, requiredText, text, time } from "../shapes/scalars.ts";
import { list, message, object } from "../shapes/structures.ts";

export type ServiceCIDR = ObjectOf<typeof ServiceCIDR>;
export const ServiceCIDR = resource({
  group: "networking.k8s.io",
  versions: ["v1", "v1beta1", "v1alpha1"],
  kind: "ServiceCIDR",
  apiName: "servicecidrs",
  isNamespaced: false,
  singular: "ServiceCIDR",
  plural: "ServiceCIDRs",
  shape: fieldsOf<V1ServiceCIDR>()(
    object({
      metadata: object({
        name: requiredText,
        uid: text,
        resourceVersion: looseText,
        creationTimestamp: time,
        deletionTimestamp: time,
      }),
      spec: object({ cidrs: list(requiredText) }),
      status: object({ conditions: list(message(conditionFields)) }),
    }),
  ),

  slim: ({ metadata, spec, status }) => ({
    kind: "ServiceCIDR",
    ...identity({ ...metadata, namespace: undefined }),
    cidrs: spec.cidrs,
    isTerminating: metadata.deletionTimestamp !== undefined,
    /** The apiserver takes one without the condition to be ready. */
    isReady: (findCondition(status.conditions, "Ready")?.status ?? "True") === "True",
  }),
});
