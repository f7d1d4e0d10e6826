import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "../calico/policies.ts";
import { CiliumClusterwidePolicy, CiliumNetworkPolicy } from "../cilium/policies.ts";
import { derived } from "../derived.ts";
import type { Resource } from "../resource.ts";
import { ADMIN_POLICIES } from "./admin.ts";
import { NetworkPolicy } from "./network-policy.ts";

/** What the `policy-*` rules report on: a network policy, whatever its own kind. */
export const AnyPolicy: Resource = derived({
  kind: "Policy",
  singular: "policy",
  plural: "policies",
  standsFor: [
    NetworkPolicy,
    ...ADMIN_POLICIES,
    ...CALICO_POLICIES,
    ...CALICO_GLOBAL_POLICIES,
    CiliumNetworkPolicy,
    CiliumClusterwidePolicy,
  ],
});
