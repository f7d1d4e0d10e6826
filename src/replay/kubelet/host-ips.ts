import { type IP, parsedIPs } from "../../address/ip.ts";
import type { NodeAddress } from "../../resources/core/node.ts";

/**
 * A node's primary IP and, if it has one, its first IP of the other family. InternalIPs come before
 * ExternalIPs wherever they stand in the list. Origin: `GetNodeHostIPs` in Kubernetes.
 */
export function hostIPs(addresses: readonly NodeAddress[]): IP[] {
  const ofType = (type: string): IP[] => parsedIPs(addresses.filter((address) => address.type === type));
  const candidates = ofType("InternalIP").concat(ofType("ExternalIP"));
  const [primary] = candidates;
  if (!primary) return [];
  const secondary = candidates.find((ip) => ip.family !== primary.family);
  return secondary ? [primary, secondary] : [primary];
}

/**
 * The IPs of a hostNetwork pod after a sync. The kubelet never replaces those that it remembers, but from 1.24 it
 * adds the node's second host IP if the pod lacks that family. Origin: the kubelet's `generateAPIPodStatus`.
 */
export function hostNetworkIPs(remembered: readonly IP[], ofNode: readonly IP[], kubeletMinor: number): readonly IP[] {
  if (remembered.length === 0) return ofNode;
  const secondary = ofNode[1];
  if (!secondary || kubeletMinor < 24) return remembered;
  return remembered.some(({ family }) => family === secondary.family) ? remembered : [...remembered, secondary];
}
