import { parseSpan } from "../../address/span.ts";
import { ADD_ON, labelSelectorShape, type SelectorObject } from "../add-on.ts";
import { briefMetadata, identity, metadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, type Resource, resource, type SlimObject } from "../resource.ts";
import { flag, looseText, optionalFlag, requiredText } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

const METALLB = { ...ADD_ON, group: "metallb.io", versions: ["v1beta1"], isNamespaced: true } as const;

const poolSpec = object({
  addresses: list(requiredText),
  autoAssign: optionalFlag,
  avoidBuggyIPs: flag,
  serviceAllocation: object({
    namespaces: list(looseText),
    namespaceSelectors: list(labelSelectorShape),
    serviceSelectors: list(labelSelectorShape),
  }),
});

export type MetalLBPool = ObjectOf<typeof MetalLBPool>;

export const MetalLBPool = resource({
  ...METALLB,
  kind: "IPAddressPool",
  apiName: "ipaddresspools",
  singular: "IPAddressPool",
  plural: "IPAddressPools",
  shape: object({ metadata: metadata(), spec: poolSpec }),
  slim: ({ metadata, spec }) => ({
    kind: "IPAddressPool",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    labels: metadata.labels,
    addresses: spec.addresses,
    /** Those of them that parse. */
    spans: spec.addresses.flatMap((range) => parseSpan(range) ?? []),
    assignsUnasked: spec.autoAssign ?? true,
    avoidsBuggyIPs: spec.avoidBuggyIPs,
    allocation: spec.serviceAllocation,
  }),
});

export interface Advertisement extends SlimObject {
  readonly namespace: string;
  readonly poolNames: readonly (string | undefined)[];
  readonly poolSelectors: readonly SelectorObject[];
  readonly serviceSelectors: readonly SelectorObject[];
  readonly nodeSelectors: readonly SelectorObject[];
}

function advertisement(kind: string): Resource<Advertisement> {
  return resource({
    ...METALLB,
    kind,
    apiName: `${kind.toLowerCase()}s`,
    singular: kind,
    plural: `${kind}s`,
    shape: object({
      metadata: briefMetadata,
      spec: object({
        ipAddressPools: list(looseText),
        ipAddressPoolSelectors: list(labelSelectorShape),
        serviceSelectors: list(labelSelectorShape),
        nodeSelectors: list(labelSelectorShape),
      }),
    }),
    slim: ({ metadata, spec }) => ({
      kind,
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      poolNames: spec.ipAddressPools,
      poolSelectors: spec.ipAddressPoolSelectors,
      serviceSelectors: spec.serviceSelectors,
      nodeSelectors: spec.nodeSelectors,
    }),
  });
}

export const ADVERTISEMENTS = [advertisement("L2Advertisement"), advertisement("BGPAdvertisement")];
