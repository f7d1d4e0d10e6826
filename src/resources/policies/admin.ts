// The cluster-wide policies of Kubernetes' network-policy-api. One shape reads both versions.
import { labelledMetadata } from "../metadata.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { optional } from "../shapes/modifiers.ts";
import { requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import {
  closed,
  labelledIdentity,
  listOrUnset,
  orUnreadable,
  POLICY_OR_ROUTE,
  rulesOf,
  selector,
  type Unreadable,
} from "./policy.ts";

const podFields = {
  namespaces: optional(selector),
  pods: optional(closed(object({ namespaceSelector: selector, podSelector: selector }))),
};

const peer = closed(
  object({ ...podFields, nodes: optional(selector), networks: list(requiredText), domainNames: list(requiredText) }),
);
export type AdminPeer = Value<typeof peer>;

const range = { start: requiredNumber, end: requiredNumber };

/** The ports of v1alpha1. */
const port = closed(
  object({
    portNumber: optional(closed(object({ protocol: text, port: requiredNumber }))),
    portRange: optional(closed(object({ protocol: text, ...range }))),
    namedPort: text,
  }),
);
export type AdminPort = Value<typeof port>;

const destinationPort = closed(object({ number: optional(requiredNumber), range: optional(closed(object(range))) }));
const ofProtocol = optional(closed(object({ destinationPort })));

/** The ports of v1alpha2. */
const protocol = closed(object({ tcp: ofProtocol, udp: ofProtocol, sctp: ofProtocol, destinationNamedPort: text }));
export type AdminProtocol = Value<typeof protocol>;

const rule = closed(
  object({
    action: requiredText,
    from: list(peer),
    to: list(peer),
    ports: listOrUnset(port),
    protocols: listOrUnset(protocol),
  }),
  "name",
);
export type AdminRule = Value<typeof rule>;

const spec = closed(
  object({
    tier: text,
    priority: optional(requiredNumber),
    subject: closed(object(podFields)),
    ingress: rulesOf(rule),
    egress: rulesOf(rule),
  }),
);
export type AdminSpec = Value<typeof spec>;

export interface AdminPolicy extends SlimObject {
  readonly spec: AdminSpec | Unreadable;
}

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
    shape: object({ metadata: labelledMetadata, spec: orUnreadable(spec) }),
    slim: ({ metadata, spec }) => ({ kind, ...labelledIdentity(metadata), spec }),
  });
}

export const ADMIN_POLICIES: readonly Resource<AdminPolicy>[] = [
  adminPolicy("AdminNetworkPolicy", "v1alpha1"),
  adminPolicy("BaselineAdminNetworkPolicy", "v1alpha1"),
  adminPolicy("ClusterNetworkPolicy", "v1alpha2"),
];
