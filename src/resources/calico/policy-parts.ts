// The objects that Calico's policies refer to: tiers, sets of addresses, and the interfaces of nodes.
import { ADD_ON } from "../add-on.ts";
import { labelledMetadata, namespaceOf } from "../metadata.ts";
import { labelledIdentity } from "../policies/policy.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { decimal, requiredText, text } from "../shapes/scalars.ts";
import { type Labels, list, object } from "../shapes/structures.ts";
import { type InBothGroups, inBothGroups } from "./api.ts";

function namesOf(kind: string): Pick<Resource, "kind" | "apiName" | "singular" | "plural"> & typeof ADD_ON {
  return { ...ADD_ON, kind, apiName: `${kind.toLowerCase()}s`, singular: kind, plural: `${kind}s` };
}

export const CALICO_TIERS = inBothGroups((api) =>
  resource({
    ...api,
    ...namesOf("Tier"),
    isNamespaced: false,
    shape: object({
      metadata: labelledMetadata,
      spec: object({ order: decimal, defaultAction: text }),
    }),
    slim: ({ metadata, spec }) => ({
      kind: "Tier",
      ...labelledIdentity(metadata),
      order: spec.order,
      passes: spec.defaultAction === "Pass",
    }),
  }),
);

/** Addresses that a selector matches by this object's labels. */
export interface AddressSet extends SlimObject {
  readonly labels: Labels;
  readonly nets: readonly string[];
}

const setShape = object({ metadata: labelledMetadata, spec: object({ nets: list(requiredText) }) });

export const CALICO_SETS: InBothGroups<AddressSet> = inBothGroups((api) =>
  resource({
    ...api,
    ...namesOf("NetworkSet"),
    isNamespaced: true,
    shape: setShape,
    slim: ({ metadata, spec }) => ({
      kind: "NetworkSet",
      ...labelledIdentity(metadata),
      namespace: namespaceOf(metadata),
      nets: spec.nets,
    }),
  }),
);

export const CALICO_GLOBAL_SETS: InBothGroups<AddressSet> = inBothGroups((api) =>
  resource({
    ...api,
    ...namesOf("GlobalNetworkSet"),
    isNamespaced: false,
    shape: setShape,
    slim: ({ metadata, spec }) => ({ kind: "GlobalNetworkSet", ...labelledIdentity(metadata), nets: spec.nets }),
  }),
);

export const CALICO_HOST_ENDPOINTS: InBothGroups<AddressSet & { readonly nodeName?: string }> = inBothGroups((api) =>
  resource({
    ...api,
    ...namesOf("HostEndpoint"),
    isNamespaced: false,
    shape: object({ metadata: labelledMetadata, spec: object({ node: text, expectedIPs: list(requiredText) }) }),
    slim: ({ metadata, spec }) => ({
      kind: "HostEndpoint",
      ...labelledIdentity(metadata),
      nets: spec.expectedIPs,
      nodeName: spec.node,
    }),
  }),
);
