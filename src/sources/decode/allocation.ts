import * as v from "valibot";
import { toAddress } from "../../address/ip.ts";
import type { IPAddress, Network, ServiceCIDR } from "../../model/objects.ts";
import { checked, list, part, text } from "./fields.ts";
import { identity, metadata } from "./metadata.ts";

const ipAddressSchema = part({
  metadata,
  spec: part({ parentRef: part({ group: text, resource: text, namespace: text, name: text }) }),
});

export function decodeIPAddress(raw: unknown): IPAddress {
  const { metadata: meta, spec } = checked(ipAddressSchema, raw);
  const { group, resource = "", namespace, name } = spec.parentRef;
  return {
    kind: "IPAddress",
    ...identity(meta),
    address: toAddress(meta.name),
    isFromServiceAllocator: meta.labels["ipaddress.kubernetes.io/managed-by"] === "ipallocator.k8s.io",
    parent: name === undefined ? undefined : { resource: group ? `${resource}.${group}` : resource, namespace, name },
  };
}

const serviceCIDRSchema = part({ metadata, spec: part({ cidrs: list(v.string()) }) });

export function decodeServiceCIDR(raw: unknown): ServiceCIDR {
  const { metadata: meta, spec } = checked(serviceCIDRSchema, raw);
  return { kind: "ServiceCIDR", ...identity(meta), cidrs: spec.cidrs };
}

const networkSchema = part({ metadata, status: part({ clusterNetwork: list(part({ cidr: v.string() })) }) });

export function decodeNetwork(raw: unknown): Network {
  const { metadata: meta, status } = checked(networkSchema, raw);
  return { kind: "Network", ...identity(meta), clusterCIDRs: status.clusterNetwork.map(({ cidr }) => cidr) };
}
