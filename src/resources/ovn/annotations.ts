import { converted, json } from "../shapes/modifiers.ts";
import { anything, requiredText, text } from "../shapes/scalars.ts";
import { tryParse } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

export const POD_NETWORKS_ANNOTATION = "k8s.ovn.org/pod-networks";

export const OVN_NODE_ANNOTATIONS = {
  subnets: "k8s.ovn.org/node-subnets",
  primary: "k8s.ovn.org/node-primary-ifaddr",
  join: "k8s.ovn.org/node-gateway-router-lrp-ifaddrs",
  transit: "k8s.ovn.org/node-transit-switch-port-ifaddr",
} as const;

// Only the key `default` is the cluster's own network. Other networks may overlap it freely.

const podNetworks = json(object({ default: object({ ip_addresses: list(requiredText), ip_address: text }) }));

/** The pod's addresses, each with its prefix length. Undefined if the annotation is malformed. */
export function podIPsIn(annotation: string): readonly string[] | undefined {
  const network = tryParse(podNetworks, annotation)?.default;
  if (!network) return undefined;
  return network.ip_addresses.length === 0 && network.ip_address ? [network.ip_address] : network.ip_addresses;
}

/** Earlier releases write one subnet in place of a list. */
const oneOrSeveral = converted(anything, (raw) => (typeof raw === "string" ? [raw] : list(requiredText).read(raw)));
const nodeSubnets = json(object({ default: oneOrSeveral }));

export function subnetsIn(annotation: string): readonly string[] | undefined {
  return tryParse(nodeSubnets, annotation)?.default;
}

const pair = { ipv4: text, ipv6: text };
const interfaceAddresses = json(object({ ...pair, default: object(pair) }));

/** The addresses of an interface or a router's port, each with its prefix length. */
export function interfaceAddressesIn(annotation: string): string[] | undefined {
  const found = tryParse(interfaceAddresses, annotation);
  if (!found) return undefined;
  return [found.ipv4, found.ipv6, found.default.ipv4, found.default.ipv6].filter((each) => each !== undefined);
}
