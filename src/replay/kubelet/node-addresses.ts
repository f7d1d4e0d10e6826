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

/** The apiserver rejects a list that has the same type and text twice, so `repeated` means that nothing is stored. */
export type CloudUpdate = NodeIPMatch | { readonly repeated: NodeAddress };

/**
 * The node's addresses after a pass of an external cloud controller. It takes the cloud's list, adds the node's
 * hostname if the list has none, and filters the result by the IPs of the node's annotation.
 */
export function cloudAddresses(
  annotatedIPs: readonly IP[],
  cloud: readonly NodeAddress[],
  current: readonly NodeAddress[],
): CloudUpdate {
  const match = matchNodeIPs(annotatedIPs, hostnames(cloud).length > 0 ? cloud : [...cloud, ...hostnames(current)]);
  if ("unmatched" in match) return match;
  const repeated = firstRepeated(match.addresses);
  if (repeated) return { repeated };
  return controllerSeesChange(current, match.addresses) ? match : { addresses: current };
}

function firstRepeated(addresses: readonly NodeAddress[]): NodeAddress | undefined {
  return addresses.find(({ type, text }, index) =>
    addresses.slice(0, index).some((earlier) => earlier.type === type && earlier.text === text),
  );
}

/**
 * The controller compares each new entry with the last old one of its type, so it never writes a list in which only
 * the types have changed places. Origin: `nodeAddressesChangeDetected` in k8s.io/cloud-provider.
 */
function controllerSeesChange(before: readonly NodeAddress[], after: readonly NodeAddress[]): boolean {
  const lastOfType = new Map(before.map(({ type, text }) => [type, text]));
  return before.length !== after.length || after.some(({ type, text }) => lastOfType.get(type) !== text);
}

export function absentFrom(addresses: readonly NodeAddress[], nodeIPs: readonly IP[]): IP[] {
  return concreteIPs(nodeIPs).filter((ip) => !holdsIP(addresses, ip));
}
