import { ADD_ON } from "../add-on.ts";
import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { converted, savedAs } from "../shapes/modifiers.ts";
import { anything, freeText, looseText, requiredText, text, time } from "../shapes/scalars.ts";
import { isRecord, type Value } from "../shapes/shape.ts";
import { list, mapOf, object } from "../shapes/structures.ts";

const CILIUM = { ...ADD_ON, group: "cilium.io", versions: ["v2"] };

const addressPair = object({ ipv4: text, ipv6: text });

/** A map from single IPs to details that play no part. */
const addressSet = savedAs(
  converted(mapOf(anything), (entries): readonly string[] => Object.keys(entries)),
  (raw) => (isRecord(raw) ? Object.fromEntries(Object.keys(raw).map((ip) => [ip, {}])) : undefined),
);

const ipam = object({
  podCIDRs: list(requiredText),
  pool: addressSet,
  "ipv6-pool": addressSet,
  pools: object({ allocated: list(object({ pool: text, cidrs: list(requiredText) })) }),
});

export type CiliumNode = ObjectOf<typeof CiliumNode>;

export const CiliumNode = resource({
  ...CILIUM,
  kind: "CiliumNode",
  apiName: "ciliumnodes",
  isNamespaced: false,
  singular: "CiliumNode",
  plural: "CiliumNodes",
  shape: object({
    metadata: briefMetadata,
    spec: object({
      addresses: list(object({ type: text, ip: text })),
      health: addressPair,
      ingress: addressPair,
      ipam,
    }),
    status: object({ ipam: object({ "operator-status": object({ error: freeText }) }) }),
  }),
  slim: ({ metadata, spec, status }) => ({
    kind: "CiliumNode",
    ...identity(metadata),
    podCIDRs: spec.ipam.podCIDRs,
    /** What it has taken from CiliumPodIPPools. */
    poolCIDRs: spec.ipam.pools.allocated.flatMap(({ cidrs }) => cidrs),
    /** The single addresses that a cloud has given it. */
    cloudIPs: [...spec.ipam.pool, ...spec.ipam["ipv6-pool"]],
    routerIPs: spec.addresses.flatMap(({ type, ip }) => (type === "CiliumInternalIP" ? (ip ?? []) : [])),
    healthIPs: present(spec.health),
    ingressIPs: present(spec.ingress),
    operatorError: status.ipam["operator-status"].error,
  }),
});

function present({ ipv4, ipv6 }: Value<typeof addressPair>): string[] {
  return [ipv4, ipv6].filter((ip) => ip !== undefined);
}

export const CiliumEndpoint = resource({
  ...CILIUM,
  kind: "CiliumEndpoint",
  apiName: "ciliumendpoints",
  isNamespaced: true,
  singular: "CiliumEndpoint",
  plural: "CiliumEndpoints",
  shape: object({
    metadata: object({
      name: requiredText,
      namespace: text,
      resourceVersion: looseText,
      creationTimestamp: time,
      ownerReferences: list(object({ kind: text, name: text, uid: text })),
    }),
    status: object({ networking: object({ addressing: list(addressPair) }) }),
  }),
  slim({ metadata, status }) {
    const pod = metadata.ownerReferences.find(({ kind }) => kind === "Pod");
    // There is one for each pod, so it keeps as little as it can.
    return {
      kind: "CiliumEndpoint",
      namespace: metadata.namespace ?? "default",
      name: metadata.name,
      resourceVersion: metadata.resourceVersion,
      created: metadata.creationTimestamp,
      /** Set if it is for a further interface of another pod, and only happens to have this name. */
      isOfOtherPod: pod?.name !== undefined && pod.name !== metadata.name,
      podUID: pod?.uid,
      ips: status.networking.addressing.flatMap(present),
    };
  },
});
