// The cluster-wide policies of Kubernetes' network-policy-api.
import { labelSelectorShape, type SelectorObject } from "../add-on.ts";
import { briefMetadata, identity } from "../metadata.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { optional } from "../shapes/modifiers.ts";
import { object } from "../shapes/structures.ts";
import { type Direction, directionsWithRules, POLICY_OR_ROUTE, policyRules } from "./policy.ts";

export interface AdminPolicy extends SlimObject {
  /** Absent if the subject is in neither of the API's two forms, or in both. */
  readonly subject?: { readonly namespaceSelector: SelectorObject; readonly podSelector: SelectorObject };
  /** These policies isolate nothing, so they bear only on the directions for which they have rules. */
  readonly directions: readonly Direction[];
}

const ALL_PODS: SelectorObject = { matchLabels: {}, matchExpressions: [] };

const shape = object({
  metadata: briefMetadata,
  spec: object({
    subject: object({
      namespaces: optional(labelSelectorShape),
      pods: optional(object({ namespaceSelector: labelSelectorShape, podSelector: labelSelectorShape })),
    }),
    ingress: policyRules,
    egress: policyRules,
  }),
});

function adminPolicy(kind: string, version: string): Resource<AdminPolicy> {
  const plural = kind.replace(/y$/, "ies");
  return resource({
    ...POLICY_OR_ROUTE,
    isAddOn: true,
    group: "policy.networking.k8s.io",
    versions: [version],
    kind,
    apiName: plural.toLowerCase(),
    isNamespaced: false,
    singular: kind,
    plural,
    shape,
    slim({ metadata, spec }) {
      const { namespaces, pods } = spec.subject;
      const wholeNamespaces = namespaces && { namespaceSelector: namespaces, podSelector: ALL_PODS };
      const subject = namespaces && pods ? undefined : (pods ?? wholeNamespaces);
      return { kind, ...identity(metadata), subject, directions: directionsWithRules(spec) };
    },
  });
}

export const ADMIN_POLICIES: readonly Resource<AdminPolicy>[] = [
  adminPolicy("AdminNetworkPolicy", "v1alpha1"),
  adminPolicy("BaselineAdminNetworkPolicy", "v1alpha1"),
  adminPolicy("ClusterNetworkPolicy", "v1alpha2"),
];
