import type { V1NetworkPolicy } from "@kubernetes/client-node";
import { labelSelectorShape } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { requiredText } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { type Direction, directionsNamed, POLICY_OR_ROUTE, policyRules, unlessMalformed } from "./policy.ts";

const specShape = object({ podSelector: labelSelectorShape, policyTypes: list(requiredText), egress: policyRules });

/** The apiserver's default includes Ingress even if there are only egress rules. */
function directionsOf({ policyTypes, egress }: Value<typeof specShape>): Direction[] {
  if (policyTypes.length > 0) return directionsNamed(policyTypes);
  return egress.length > 0 ? ["egress", "ingress"] : ["ingress"];
}

export type NetworkPolicy = ObjectOf<typeof NetworkPolicy>;
export const NetworkPolicy = resource({
  ...POLICY_OR_ROUTE,
  group: "networking.k8s.io",
  otherGroups: ["extensions"],
  versions: ["v1"],
  kind: "NetworkPolicy",
  apiName: "networkpolicies",
  isNamespaced: true,
  singular: "NetworkPolicy",
  plural: "NetworkPolicies",
  shape: fieldsOf<V1NetworkPolicy>()(object({ metadata: briefMetadata, spec: unlessMalformed(specShape) })),
  slim: ({ metadata, spec }) => ({
    kind: "NetworkPolicy",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    /** Absent if it is malformed. */
    spec: spec && { podSelector: spec.podSelector, directions: directionsOf(spec) },
  }),
});
