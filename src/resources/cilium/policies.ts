import { labelSelectorShape, type SelectorObject } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type Direction, directionsWithRules, POLICY_OR_ROUTE, policyRules } from "../policies/policy.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { optional } from "../shapes/modifiers.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

export interface CiliumSpec {
  readonly endpointSelector?: SelectorObject;
  /** Whether it has a `nodeSelector`, and so guards nodes rather than pods. */
  readonly isForNodes: boolean;
  /** The directions for which it has entries, whether those allow or deny. */
  readonly directions: readonly Direction[];
}

export interface CiliumPolicy extends SlimObject {
  readonly specs: readonly CiliumSpec[];
}

const specShape = object({
  endpointSelector: optional(labelSelectorShape),
  nodeSelector: optional(object({})),
  ingress: policyRules,
  ingressDeny: policyRules,
  egress: policyRules,
  egressDeny: policyRules,
});
const shape = object({ metadata: briefMetadata, spec: optional(specShape), specs: list(specShape) });

function specsOf({ spec, specs }: Value<typeof shape>): CiliumSpec[] {
  return [...(spec ? [spec] : []), ...specs].map((each) => ({
    endpointSelector: each.endpointSelector,
    isForNodes: each.nodeSelector !== undefined,
    directions: directionsWithRules({
      egress: [...each.egress, ...each.egressDeny],
      ingress: [...each.ingress, ...each.ingressDeny],
    }),
  }));
}

const COMMON = { ...POLICY_OR_ROUTE, isAddOn: true, group: "cilium.io", versions: ["v2"], shape } as const;

export const CiliumNetworkPolicy: Resource<CiliumPolicy> = resource({
  ...COMMON,
  kind: "CiliumNetworkPolicy",
  apiName: "ciliumnetworkpolicies",
  isNamespaced: true,
  singular: "CiliumNetworkPolicy",
  plural: "CiliumNetworkPolicies",
  slim: (policy) => ({
    kind: "CiliumNetworkPolicy",
    ...identity(policy.metadata),
    namespace: namespaceOf(policy.metadata),
    specs: specsOf(policy),
  }),
});

export const CiliumClusterwidePolicy: Resource<CiliumPolicy> = resource({
  ...COMMON,
  kind: "CiliumClusterwideNetworkPolicy",
  apiName: "ciliumclusterwidenetworkpolicies",
  isNamespaced: false,
  singular: "CiliumClusterwideNetworkPolicy",
  plural: "CiliumClusterwideNetworkPolicies",
  slim: (policy) => ({ kind: "CiliumClusterwideNetworkPolicy", ...identity(policy.metadata), specs: specsOf(policy) }),
});
