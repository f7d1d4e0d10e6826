import { ADD_ON } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { savedAs } from "../shapes/modifiers.ts";
import { text } from "../shapes/scalars.ts";
import { isRecord } from "../shapes/shape.ts";
import { mapOf, object } from "../shapes/structures.ts";

const WHEREABOUTS = {
  ...ADD_ON,
  group: "whereabouts.cni.cncf.io",
  versions: ["v1alpha1"],
  isNamespaced: true,
} as const;

const allocation = object({ podref: text });

const allocations = savedAs(mapOf(allocation), (raw) =>
  isRecord(raw)
    ? Object.fromEntries(Object.entries(raw).map(([offset, entry]) => [offset, allocation.save(entry) ?? {}]))
    : undefined,
);

export type WhereaboutsPool = ObjectOf<typeof WhereaboutsPool>;

export const WhereaboutsPool = resource({
  ...WHEREABOUTS,
  kind: "IPPool",
  apiName: "ippools",
  singular: "Whereabouts IPPool",
  plural: "Whereabouts IPPools",
  shape: object({ metadata: briefMetadata, spec: object({ range: text, allocations }) }),
  slim: ({ metadata, spec }) => ({
    kind: "IPPool",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    range: spec.range ?? "",
    /** An offset counts from the address in `range`, and can be too large for a number. `pod` is `NAMESPACE/NAME`. */
    entries: Object.entries(spec.allocations).map(([offset, { podref }]) => ({ offset, pod: podref })),
  }),
});

/** Keeps one address from all other pools of its network. The address is only in its name. */
export const WhereaboutsReservation = resource({
  ...WHEREABOUTS,
  kind: "OverlappingRangeIPReservation",
  apiName: "overlappingrangeipreservations",
  singular: "OverlappingRangeIPReservation",
  plural: "OverlappingRangeIPReservations",
  shape: object({ metadata: briefMetadata, spec: allocation }),
  slim: ({ metadata, spec }) => ({
    kind: "OverlappingRangeIPReservation",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    pod: spec.podref,
  }),
});
