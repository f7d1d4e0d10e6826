import { type IP, parsedIPs } from "../../address/ip.ts";
import type { Node } from "../../resources/core/node.ts";
import { isOnAWSOrAzure } from "./clouds.ts";

/** What VirtualBox and QEMU give every guest on its first and second NAT adapter, and what Lima does. */
const NAT_ADDRESSES = ["10.0.2.15", "10.0.3.15", "192.168.5.15"];

/** The node's InternalIP, if a hypervisor's NAT adapter has that address. In a cloud it is an address like any other. */
export function natAddressOf(node: Node): IP | undefined {
  const internal = parsedIPs(node.addresses.filter(({ type }) => type === "InternalIP"));
  const ip = internal.find(({ text }) => NAT_ADDRESSES.includes(text));
  return ip && !isOnAWSOrAzure(node) && !/^(gce|openstack|hcloud):/.test(node.providerID ?? "") ? ip : undefined;
}
