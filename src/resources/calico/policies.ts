import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import {
  type Direction,
  directionsNamed,
  directionsWithRules,
  POLICY_OR_ROUTE,
  policyRules,
} from "../policies/policy.ts";
import { resource, type SlimObject } from "../resource.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { type InBothGroups, inBothGroups } from "./api.ts";

/** The selectors are in Calico's own language. One that is absent selects everything. */
export interface CalicoPolicy extends SlimObject {
  readonly selector?: string;
  readonly namespaceSelector?: string;
  readonly serviceAccountSelector?: string;
  readonly directions: readonly Direction[];
}

const fields = {
  selector: text,
  serviceAccountSelector: text,
  types: list(requiredText),
  ingress: policyRules,
  egress: policyRules,
};
const namespacedSpec = object(fields);

/** Only the v3 API fills in `types`. In an object that was written straight into the store, none means both. */
function directionsOf(spec: Value<typeof namespacedSpec>, isV3: boolean): Direction[] {
  if (spec.types.length > 0) return directionsNamed(spec.types);
  if (!isV3) return ["egress", "ingress"];
  return spec.egress.length > 0 ? directionsWithRules(spec) : ["ingress"];
}

export const CALICO_POLICIES: InBothGroups<CalicoPolicy> = inBothGroups((api, isV3) =>
  resource({
    ...api,
    ...POLICY_OR_ROUTE,
    isAddOn: true,
    kind: "NetworkPolicy",
    apiName: "networkpolicies",
    isNamespaced: true,
    singular: "Calico NetworkPolicy",
    plural: "Calico NetworkPolicies",
    shape: object({ metadata: briefMetadata, spec: namespacedSpec }),
    slim: ({ metadata, spec }) => ({
      kind: "NetworkPolicy",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      selector: spec.selector,
      serviceAccountSelector: spec.serviceAccountSelector,
      directions: directionsOf(spec, isV3),
    }),
  }),
);

export const CALICO_GLOBAL_POLICIES: InBothGroups<CalicoPolicy> = inBothGroups((api, isV3) =>
  resource({
    ...api,
    ...POLICY_OR_ROUTE,
    isAddOn: true,
    kind: "GlobalNetworkPolicy",
    apiName: "globalnetworkpolicies",
    isNamespaced: false,
    singular: "GlobalNetworkPolicy",
    plural: "GlobalNetworkPolicies",
    shape: object({ metadata: briefMetadata, spec: object({ ...fields, namespaceSelector: text }) }),
    slim: ({ metadata, spec }) => ({
      kind: "GlobalNetworkPolicy",
      ...identity(metadata),
      selector: spec.selector,
      namespaceSelector: spec.namespaceSelector,
      serviceAccountSelector: spec.serviceAccountSelector,
      directions: directionsOf(spec, isV3),
    }),
  }),
);
