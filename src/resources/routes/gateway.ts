// The kinds of the Gateway API that offer listeners, and the one that lets a reference cross namespaces.
import { labelSelectorShape, type SelectorObject } from "../add-on.ts";
import { briefMetadata, generationMetadata, identity, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { number, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { conditionsOf, type StatusCondition, statusConditions } from "./route.ts";

export const GATEWAY_GROUP = "gateway.networking.k8s.io";
export const OF_GATEWAY_API = { ...POLICY_OR_ROUTE, isAddOn: true, group: GATEWAY_GROUP } as const;

const namespaces = object({ from: text, selector: labelSelectorShape });

const listeners = list(
  object({
    name: text,
    hostname: text,
    port: number,
    protocol: text,
    tls: object({
      mode: text,
      certificateRefs: list(object({ group: text, kind: text, namespace: text, name: text })),
    }),
    allowedRoutes: object({ namespaces, kinds: list(object({ kind: requiredText })) }),
  }),
);
const listenerStatuses = list(object({ name: text, conditions: statusConditions }));

/** The namespaces from which something may attach. */
export interface AllowedNamespaces {
  /** `Same`, `All`, `Selector` or `None`. */
  readonly from: string;
  readonly selector: SelectorObject;
}

export interface Listener {
  readonly name: string;
  readonly hostname?: string;
  readonly port?: number;
  readonly protocol: string;
  /** Only the references to them are read. */
  readonly certificates: readonly { group: string; kind: string; namespace: string; name: string }[];
  readonly namespaces: AllowedNamespaces;
  /** Empty for those that suit its protocol. */
  readonly kinds: readonly string[];
  readonly conditions: readonly StatusCondition[];
}

function listenersOf(
  written: Value<typeof listeners>,
  statuses: Value<typeof listenerStatuses>,
  metadata: Value<typeof generationMetadata>,
): Listener[] {
  return written.map(({ name = "", hostname, port, protocol = "", tls, allowedRoutes }) => ({
    name,
    hostname,
    port,
    protocol,
    certificates: tls.certificateRefs.map(({ group = "", kind = "Secret", namespace, name = "" }) => {
      return { group, kind, namespace: namespace ?? namespaceOf(metadata), name };
    }),
    namespaces: { ...allowedRoutes.namespaces, from: allowedRoutes.namespaces.from ?? "Same" },
    kinds: allowedRoutes.kinds.map(({ kind }) => kind),
    conditions: conditionsOf(statuses.find((status) => status.name === name)?.conditions ?? [], metadata.generation),
  }));
}

export type Gateway = ObjectOf<typeof Gateway>;
export const Gateway = resource({
  ...OF_GATEWAY_API,
  versions: ["v1", "v1beta1"],
  kind: "Gateway",
  apiName: "gateways",
  isNamespaced: true,
  singular: "Gateway",
  plural: "Gateways",
  shape: object({
    metadata: generationMetadata,
    spec: object({ gatewayClassName: text, listeners, allowedListeners: object({ namespaces }) }),
    status: object({
      addresses: list(object({ value: text })),
      conditions: statusConditions,
      listeners: listenerStatuses,
    }),
  }),
  slim({ metadata, spec, status }) {
    const { from = "None", selector } = spec.allowedListeners.namespaces;
    return {
      kind: "Gateway",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      labels: metadata.labels,
      className: spec.gatewayClassName ?? "",
      listeners: listenersOf(spec.listeners, status.listeners, metadata),
      /** Where its ListenerSets may be. */
      listenerSetsFrom: { from, selector },
      hosts: spec.listeners.flatMap(({ hostname }) => hostname ?? []),
      addresses: status.addresses.flatMap(({ value }) => value ?? []),
      conditions: conditionsOf(status.conditions, metadata.generation),
    };
  },
});

/** Further listeners of a Gateway. */
export type ListenerSet = ObjectOf<typeof ListenerSet>;
export const ListenerSet = resource({
  ...OF_GATEWAY_API,
  versions: ["v1"],
  kind: "ListenerSet",
  apiName: "listenersets",
  isNamespaced: true,
  singular: "ListenerSet",
  plural: "ListenerSets",
  shape: object({
    metadata: generationMetadata,
    spec: object({ parentRef: object({ namespace: text, name: text }), listeners }),
    status: object({ listeners: listenerStatuses }),
  }),
  slim: ({ metadata, spec: { parentRef, listeners }, status }) => ({
    kind: "ListenerSet",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    gateway: { namespace: parentRef.namespace ?? namespaceOf(metadata), name: parentRef.name ?? "" },
    listeners: listenersOf(listeners, status.listeners, metadata),
  }),
});

export type GatewayClass = ObjectOf<typeof GatewayClass>;
export const GatewayClass = resource({
  ...OF_GATEWAY_API,
  versions: ["v1", "v1beta1"],
  kind: "GatewayClass",
  apiName: "gatewayclasses",
  isNamespaced: false,
  singular: "GatewayClass",
  plural: "GatewayClasses",
  shape: object({
    metadata: generationMetadata,
    spec: object({ controllerName: text }),
    status: object({ conditions: statusConditions }),
  }),
  slim: ({ metadata, spec, status }) => ({
    kind: "GatewayClass",
    ...identity(metadata),
    controller: spec.controllerName ?? "",
    conditions: conditionsOf(status.conditions, metadata.generation),
  }),
});

export type ReferenceGrant = ObjectOf<typeof ReferenceGrant>;
export const ReferenceGrant = resource({
  ...OF_GATEWAY_API,
  versions: ["v1", "v1beta1", "v1alpha2"],
  kind: "ReferenceGrant",
  apiName: "referencegrants",
  isNamespaced: true,
  singular: "ReferenceGrant",
  plural: "ReferenceGrants",
  shape: object({
    metadata: briefMetadata,
    spec: object({
      from: list(object({ group: text, kind: text, namespace: text })),
      to: list(object({ group: text, kind: text, name: text })),
    }),
  }),
  slim: ({ metadata, spec }) => ({
    kind: "ReferenceGrant",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    ...spec,
  }),
});
