import type { V1NetworkPolicy } from "@kubernetes/client-node";
import { labelSelectorShape } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { requiredText } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";
import { directionsNamed, POLICY_OR_ROUTE, policyRules } from "./policy.ts";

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
  shape: fieldsOf<V1NetworkPolicy>()(
    object({
      metadata: briefMetadata,
      spec: object({ podSelector: labelSelectorShape, policyTypes: list(requiredText), egress: policyRules }),
    }),
  ),
  slim({ metadata, spec }) {
    // The apiserver's default includes Ingress even if there are only egress rules.
    const defaultTypes = spec.egress.length > 0 ? ["Ingress", "Egress"] : ["Ingress"];
    return {
      kind: "NetworkPolicy",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      podSelector: spec.podSelector,
      directions: directionsNamed(spec.policyTypes.length > 0 ? spec.policyTypes : defaultTypes),
    };
  },
});
