import { holdsIP, type IP, localScope, parseIP } from "../../address/ip.ts";
import type { NodeAddress } from "../../resources/core/node.ts";
import { groupBy } from "../../util/collections.ts";

export type NodeIPFault =
  | { readonly fault: "unparsable"; readonly piece: string }
  | { readonly fault: "too-many" | "same-family" | "unspecified-in-pair" };

export type NodeIPs = { readonly ips: readonly IP[] } | NodeIPFault;

/** Reads `--node-ip` as the kubelet does: it trims the pieces and ignores those that are no IP. */
export function parseNodeIPFlag(text: string): NodeIPs {
  return oneOrPair(text.split(",").flatMap((piece) => parseIP(piece.trim()) ?? []));
}

/** Reads the annotation as the cloud controller does: a space or a piece that is no IP makes it invalid. */
export function parseNodeIPAnnotation(text: string): NodeIPs {
  const ips: IP[] = [];
  for (const piece of text.split(",")) {
    const ip = parseIP(piece);
    if (!ip) return { fault: "unparsable", piece };
    ips.push(ip);
  }
  return oneOrPair(ips);
}

function oneOrPair(ips: readonly IP[]): NodeIPs {
  if (ips.length < 2) return { ips };
  if (ips.length > 2) return { fault: "too-many" };
  if (ips[0]?.family === ips[1]?.family) return { fault: "same-family" };
  return ips.some((ip) => localScope(ip) === "unspecified") ? { fault: "unspecified-in-pair" } : { ips };
}

export type NodeIPMatch = { readonly addresses: readonly NodeAddress[] } | { readonly unmatched: readonly IP[] };

/**
 * The cloud controller's filter. Entries that equal a node IP come first, in the order of the node IPs, and
 * displace all others of their type, so a single IP also removes the other family. The remaining types follow
 * as they were. Origin: `GetNodeAddressesFromNodeIP` in k8s.io/cloud-provider.
 *
 * The result is in the order in which it is stored. The controller's patch merges by type, which brings the entries
 * of each type together, at the place of the first.
 */
export function matchNodeIPs(nodeIPs: readonly IP[], cloudAddresses: readonly NodeAddress[]): NodeIPMatch {
  const unmatched = nodeIPs.filter((ip) => !holdsIP(cloudAddresses, ip));
  if (unmatched.length > 0) return { unmatched };
  const matched = nodeIPs.flatMap((ip) => cloudAddresses.filter((address) => address.ip?.text === ip.text));
  const matchedTypes = new Set(matched.map((address) => address.type));
  const others = cloudAddresses.filter((address) => !matchedTypes.has(address.type));
  return { addresses: groupBy([...matched, ...others], ({ type }) => type).flat() };
}
