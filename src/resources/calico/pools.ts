import { ADD_ON, addOnConditions, hasCondition } from "../add-on.ts";
import { briefMetadata, identity, metadata } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { flag, number, requiredText, text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";
import { inBothGroups } from "./api.ts";

const poolSpec = object({
  cidr: text,
  blockSize: number,
  allowedUses: list(requiredText),
  disabled: flag,
  nodeSelector: text,
  namespaceSelector: text,
  assignmentMode: text,
});

export type CalicoPool = ObjectOf<(typeof CALICO_POOLS)[number]>;

export const CALICO_POOLS = inBothGroups((api) =>
  resource({
    ...api,
    ...ADD_ON,
    kind: "IPPool",
    apiName: "ippools",
    isNamespaced: false,
    singular: "Calico IPPool",
    plural: "Calico IPPools",
    shape: object({ metadata: metadata(), spec: poolSpec, status: object({ conditions: addOnConditions }) }),
    slim: ({ metadata, spec, status }) => ({
      kind: "IPPool",
      ...identity(metadata),
      cidr: spec.cidr ?? "",
      blockSize: spec.blockSize,
      uses: spec.allowedUses.length > 0 ? spec.allowedUses : ["Workload", "Tunnel"],
      /** Whether it gives out nothing new. Its old addresses stay valid. */
      isDisabled:
        spec.disabled ||
        metadata.deletionTimestamp !== undefined ||
        hasCondition(status.conditions, "Allocatable", false),
      isManual: spec.assignmentMode === "Manual",
      nodeSelector: spec.nodeSelector ?? "",
      namespaceSelector: spec.namespaceSelector ?? "",
      /** Whether any pod on any node may get an address from it without asking for it. */
      isForAll:
        spec.assignmentMode !== "Manual" &&
        [spec.nodeSelector, spec.namespaceSelector].every((selector = "all()") => selector.trim() === "all()"),
    }),
  }),
);

export const CALICO_RESERVATIONS = inBothGroups((api) =>
  resource({
    ...api,
    ...ADD_ON,
    kind: "IPReservation",
    apiName: "ipreservations",
    isNamespaced: false,
    singular: "IPReservation",
    plural: "IPReservations",
    shape: object({ metadata: briefMetadata, spec: object({ reservedCIDRs: list(requiredText) }) }),
    slim: ({ metadata, spec }) => ({ kind: "IPReservation", ...identity(metadata), cidrs: spec.reservedCIDRs }),
  }),
);

export const CALICO_IPAM_SETTINGS = inBothGroups((api, isV3) => {
  const kind: string = isV3 ? "IPAMConfiguration" : "IPAMConfig";
  return resource({
    ...api,
    ...ADD_ON,
    kind,
    apiName: `${kind.toLowerCase()}s`,
    isNamespaced: false,
    singular: kind,
    plural: `${kind}s`,
    shape: object({ metadata: briefMetadata, spec: object({ strictAffinity: flag }) }),
    slim: ({ metadata, spec }) => ({ kind, ...identity(metadata), forbidsBorrowing: spec.strictAffinity }),
  });
});
