import { parseSpan } from "../../address/span.ts";
import { ADD_ON, addOnConditions, hasCondition, labelSelectorShape } from "../add-on.ts";
import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { flag, looseText, number, requiredText, text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

const CILIUM_POOL = { ...ADD_ON, group: "cilium.io", versions: ["v2", "v2alpha1"], isNamespaced: false } as const;

const familyRanges = object({ cidrs: list(requiredText), maskSize: number });

export const CiliumPodPool = resource({
  ...CILIUM_POOL,
  kind: "CiliumPodIPPool",
  apiName: "ciliumpodippools",
  singular: "CiliumPodIPPool",
  plural: "CiliumPodIPPools",
  shape: object({ metadata: briefMetadata, spec: object({ ipv4: familyRanges, ipv6: familyRanges }) }),
  slim: ({ metadata, spec }) => ({ kind: "CiliumPodIPPool", ...identity(metadata), IPv4: spec.ipv4, IPv6: spec.ipv6 }),
});

const blockList = list(object({ cidr: text, start: text, stop: text }));

export type CiliumBalancerPool = ObjectOf<typeof CiliumBalancerPool>;

export const CiliumBalancerPool = resource({
  ...CILIUM_POOL,
  kind: "CiliumLoadBalancerIPPool",
  apiName: "ciliumloadbalancerippools",
  singular: "CiliumLoadBalancerIPPool",
  plural: "CiliumLoadBalancerIPPools",
  shape: object({
    metadata: briefMetadata,
    spec: object({
      blocks: blockList,
      // The name of `blocks` in earlier releases.
      cidrs: blockList,
      allowFirstLastIPs: looseText,
      disabled: flag,
      serviceSelector: labelSelectorShape,
    }),
    status: object({ conditions: addOnConditions }),
  }),
  slim({ metadata, spec, status }) {
    const ranges = [...spec.blocks, ...spec.cidrs].map(
      ({ cidr, start = "", stop = start }) => cidr ?? `${start}-${stop}`,
    );
    return {
      kind: "CiliumLoadBalancerIPPool",
      ...identity(metadata),
      /** Each is a CIDR or `FIRST-LAST`. */
      ranges,
      /** Those of them that parse. */
      spans: ranges.flatMap((range) => parseSpan(range) ?? []),
      // YAML 1.1 reads an unquoted No as a boolean.
      dropsEnds: ["No", "false"].includes(spec.allowFirstLastIPs ?? ""),
      isDisabled: spec.disabled,
      hasConflict: hasCondition(status.conditions, "cilium.io/PoolConflict", true),
      serviceSelector: spec.serviceSelector,
    };
  },
});
