import { holdsIP, type IP, isMulticast, localScope } from "../../address/ip.ts";
import type { NodeAddress } from "../../resources/core/node.ts";
import { matchNodeIPs, type NodeIPMatch } from "./node-ip.ts";

/** `0.0.0.0` and `::` only choose a family, and leave the address to detection or the cloud. */
export function concreteIPs(nodeIPs: readonly IP[]): IP[] {
  return nodeIPs.filter((ip) => localScope(ip) !== "unspecified");
}

/** A node IP that the kubelet refuses whatever interfaces it has. It then leaves the addresses as they are. */
export function unusableNodeIP(nodeIPs: readonly IP[]): IP | undefined {
  return concreteIPs(nodeIPs).find((ip) => localScope(ip) ?? isMulticast(ip));
}

function hostnames(addresses: readonly NodeAddress[]): NodeAddress[] {
  return addresses.filter(({ type }) => type === "Hostname");
}

/** What a kubelet without a cloud provider writes for concrete node IPs that are on its interfaces. */
export function kubeletAddresses(nodeIPs: readonly IP[], current: readonly NodeAddress[]): NodeAddress[] {
  return [...nodeIPs.map((ip) => ({ type: "InternalIP", text: ip.text, ip })), ...hostnames(current)];
}

/**
 * What an external cloud controller writes. It takes the cloud's list, adds the node's hostname if the list has
 * none, and filters the result by the node IPs.
 */
export function cloudAddresses(
  nodeIPs: readonly IP[],
  cloud: readonly NodeAddress[],
  current: readonly NodeAddress[],
): NodeIPMatch {
  return matchNodeIPs(concreteIPs(nodeIPs), hostnames(cloud).length > 0 ? cloud : [...cloud, ...hostnames(current)]);
}

export function absentFrom(addresses: readonly NodeAddress[], nodeIPs: readonly IP[]): IP[] {
  return concreteIPs(nodeIPs).filter((ip) => !holdsIP(addresses, ip));
}
