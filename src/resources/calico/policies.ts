// Calico's own policies. Its staged kinds neither decide nor isolate, and so are not read.
import { labelledMetadata, namespaceOf } from "../metadata.ts";
import {
  closed,
  labelledIdentity,
  orUnreadable,
  POLICY_OR_ROUTE,
  presence,
  rulesOf,
  type Unreadable,
} from "../policies/policy.ts";
import { resource, type SlimObject } from "../resource.ts";
import { optional } from "../shapes/modifiers.ts";
import { decimal, flag, looseText, number, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { type InBothGroups, inBothGroups } from "./api.ts";

const entity = closed(
  object({
    selector: text,
    notSelector: text,
    namespaceSelector: text,
    serviceAccounts: optional(closed(object({ names: list(requiredText), selector: text }))),
    services: optional(closed(object({ name: requiredText, namespace: text }))),
    nets: list(requiredText),
    notNets: list(requiredText),
    ports: list(looseText),
    notPorts: list(looseText),
  }),
);
/** The `source` or the `destination` of a rule. */
export type CalicoEntity = Value<typeof entity>;

const rule = closed(
  object({
    action: requiredText,
    ipVersion: number,
    protocol: looseText,
    notProtocol: looseText,
    source: entity,
    destination: entity,
    http: presence,
    icmp: presence,
  }),
  "notICMP",
  "metadata",
);
export type CalicoRule = Value<typeof rule>;

const spec = closed(
  object({
    tier: text,
    order: decimal,
    selector: text,
    namespaceSelector: text,
    serviceAccountSelector: text,
    types: list(requiredText),
    ingress: rulesOf(rule),
    egress: rulesOf(rule),
    applyOnForward: flag,
    preDNAT: flag,
    doNotTrack: flag,
  }),
  "performanceHints",
);
export type CalicoSpec = Value<typeof spec>;

export interface CalicoPolicy extends SlimObject {
  readonly spec: CalicoSpec | Unreadable;
}

const shape = object({ metadata: labelledMetadata, spec: orUnreadable(spec) });

export const CALICO_POLICIES: InBothGroups<CalicoPolicy> = inBothGroups((api) =>
  resource({
    ...api,
    ...POLICY_OR_ROUTE,
    isAddOn: true,
    kind: "NetworkPolicy",
    apiName: "networkpolicies",
    isNamespaced: true,
    singular: "Calico NetworkPolicy",
    plural: "Calico NetworkPolicies",
    shape,
    slim: ({ metadata, spec }) => ({
      kind: "NetworkPolicy",
      ...labelledIdentity(metadata),
      namespace: namespaceOf(metadata),
      spec,
    }),
  }),
);

export const CALICO_GLOBAL_POLICIES: InBothGroups<CalicoPolicy> = inBothGroups((api) =>
  resource({
    ...api,
    ...POLICY_OR_ROUTE,
    isAddOn: true,
    kind: "GlobalNetworkPolicy",
    apiName: "globalnetworkpolicies",
    isNamespaced: false,
    singular: "GlobalNetworkPolicy",
    plural: "GlobalNetworkPolicies",
    shape,
    slim: ({ metadata, spec }) => ({ kind: "GlobalNetworkPolicy", ...labelledIdentity(metadata), spec }),
  }),
);
