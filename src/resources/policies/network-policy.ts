import { labelledMetadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { optional } from "../shapes/modifiers.ts";
import { requiredNumber, requiredText, text, textOrNumber } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { closed, labelledIdentity, orUnreadable, POLICY_OR_ROUTE, rulesOf, selector } from "./policy.ts";

const peer = closed(
  object({
    podSelector: optional(selector),
    namespaceSelector: optional(selector),
    ipBlock: optional(closed(object({ cidr: requiredText, except: list(requiredText) }))),
  }),
);
export type NetworkPolicyPeer = Value<typeof peer>;

const port = closed(object({ protocol: text, port: textOrNumber, endPort: optional(requiredNumber) }));
export type NetworkPolicyPort = Value<typeof port>;

const spec = closed(
  object({
    podSelector: selector,
    policyTypes: list(requiredText),
    ingress: rulesOf(closed(object({ from: list(peer), ports: list(port) }))),
    egress: rulesOf(closed(object({ to: list(peer), ports: list(port) }))),
  }),
);
export type NetworkPolicySpec = Value<typeof spec>;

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
  shape: object({ metadata: labelledMetadata, spec: orUnreadable(spec) }),
  slim: ({ metadata, spec }) => ({
    kind: "NetworkPolicy",
    ...labelledIdentity(metadata),
    namespace: namespaceOf(metadata),
    spec,
  }),
});
