import { ADD_ON } from "../add-on.ts";
import { labelledMetadata, namespaceOf } from "../metadata.ts";
import {
  closed,
  labelledIdentity,
  listOrUnset,
  orUnreadable,
  POLICY_OR_ROUTE,
  presence,
  rulesOf,
  selector,
  type Unreadable,
} from "../policies/policy.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { converted, lenient, optional } from "../shapes/modifiers.ts";
import { freeText, looseText, number, optionalFlag, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

const dnsName = closed(object({ matchName: text, matchPattern: text }));
export type CiliumName = Value<typeof dnsName>;

const portRule = closed(
  object({
    ports: list(closed(object({ port: looseText, endPort: number, protocol: text }))),
    rules: closed(object({ dns: list(dnsName), http: presence, kafka: presence, l7: presence, l7proto: presence })),
    serverNames: presence,
    terminatingTLS: presence,
    originatingTLS: presence,
    listener: presence,
  }),
);
export type CiliumPortRule = Value<typeof portRule>;

const cidrRule = closed(
  object({ cidr: text, cidrGroupRef: text, cidrGroupSelector: optional(selector), except: list(requiredText) }),
);
export type CiliumCIDRRule = Value<typeof cidrRule>;

const service = closed(
  object({
    k8sService: optional(closed(object({ serviceName: text, namespace: text }))),
    k8sServiceSelector: optional(closed(object({ selector, namespace: text }))),
  }),
);
export type CiliumService = Value<typeof service>;

const common = { toPorts: list(portRule), icmps: presence, authentication: object({ mode: text }) };
const selectors = listOrUnset(selector);
const words = listOrUnset(requiredText);

const egressEntry = closed(
  object({
    ...common,
    toEndpoints: selectors,
    toNodes: selectors,
    toEntities: words,
    toCIDR: words,
    toCIDRSet: listOrUnset(cidrRule),
    toServices: listOrUnset(service),
    toFQDNs: listOrUnset(dnsName),
    toGroups: presence,
    toRequires: presence,
  }),
);

/** An entry of either direction. Its peers have the names that they have for egress. */
export type CiliumEntry = Value<typeof egressEntry>;

const ingressEntry = converted(
  closed(
    object({
      ...common,
      fromEndpoints: selectors,
      fromNodes: selectors,
      fromEntities: words,
      fromCIDR: words,
      fromCIDRSet: listOrUnset(cidrRule),
      fromGroups: presence,
      fromRequires: presence,
    }),
  ),
  (entry): CiliumEntry => ({
    toPorts: entry.toPorts,
    icmps: entry.icmps,
    authentication: entry.authentication,
    toEndpoints: entry.fromEndpoints,
    toNodes: entry.fromNodes,
    toEntities: entry.fromEntities,
    toCIDR: entry.fromCIDR,
    toCIDRSet: entry.fromCIDRSet,
    toServices: undefined,
    toFQDNs: undefined,
    toGroups: entry.fromGroups,
    toRequires: entry.fromRequires,
  }),
);

const spec = closed(
  object({
    endpointSelector: optional(selector),
    nodeSelector: optional(selector),
    enableDefaultDeny: closed(object({ ingress: optionalFlag, egress: optionalFlag })),
    ingress: rulesOf(ingressEntry),
    ingressDeny: rulesOf(ingressEntry),
    egress: rulesOf(egressEntry),
    egressDeny: rulesOf(egressEntry),
  }),
  "description",
  "labels",
  "log",
);
export type CiliumSpec = Value<typeof spec>;

export interface CiliumPolicy extends SlimObject {
  /** Each with its field, which is `spec` or one of `specs`. */
  readonly specs: readonly (readonly [field: string, spec: CiliumSpec | Unreadable])[];
  /** Set if its status says that it is not valid, with Cilium's message. */
  readonly rejection?: string;
}

const shape = object({
  metadata: labelledMetadata,
  spec: optional(orUnreadable(spec)),
  specs: list(orUnreadable(spec)),
  status: lenient(object({ conditions: list(object({ type: text, status: looseText, message: freeText })) })),
});

function contentOf({ spec, specs, status }: Value<typeof shape>): Pick<CiliumPolicy, "specs" | "rejection"> {
  const invalid = status.conditions.find((each) => each.type === "Valid" && each.status?.toLowerCase() === "false");
  return {
    specs: [...(spec ? [["spec", spec] as const] : []), ...specs.map((each, at) => [`specs[${at}]`, each] as const)],
    rejection: invalid && (invalid.message ?? ""),
  };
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
    ...labelledIdentity(policy.metadata),
    namespace: namespaceOf(policy.metadata),
    ...contentOf(policy),
  }),
});

export const CiliumClusterwidePolicy: Resource<CiliumPolicy> = resource({
  ...COMMON,
  kind: "CiliumClusterwideNetworkPolicy",
  apiName: "ciliumclusterwidenetworkpolicies",
  isNamespaced: false,
  singular: "CiliumClusterwideNetworkPolicy",
  plural: "CiliumClusterwideNetworkPolicies",
  slim: (policy) => ({
    kind: "CiliumClusterwideNetworkPolicy",
    ...labelledIdentity(policy.metadata),
    ...contentOf(policy),
  }),
});

export const CiliumCIDRGroup = resource({
  ...ADD_ON,
  group: "cilium.io",
  versions: ["v2", "v2alpha1"],
  kind: "CiliumCIDRGroup",
  apiName: "ciliumcidrgroups",
  isNamespaced: false,
  singular: "CiliumCIDRGroup",
  plural: "CiliumCIDRGroups",
  shape: object({ metadata: labelledMetadata, spec: object({ externalCIDRs: list(requiredText) }) }),
  slim: ({ metadata, spec }) => ({ kind: "CiliumCIDRGroup", ...labelledIdentity(metadata), cidrs: spec.externalCIDRs }),
});
