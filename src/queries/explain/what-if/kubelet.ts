import { type IP, texts } from "../../../address/ip.ts";
import { absentFrom, concreteIPs, kubeletAddresses, unusableNodeIP } from "../../../replay/kubelet/node-addresses.ts";
import { parseNodeIPFlag } from "../../../replay/kubelet/node-ip.ts";
import { preferredFamily } from "../../../replay/kubelet/pod-ips.ts";
import type { Node } from "../../../resources/core/node.ts";
import { nodeIPFault } from "../../../rules/wording/evidence.ts";
import { listed } from "../../../util/words.ts";
import type { NodeResult } from "./types.ts";

/** Why the kubelet would not take this `--node-ip` on any machine, with or without a cloud provider. */
export function kubeletRefusal(ips: readonly IP[]): NodeResult | undefined {
  const parsed = parseNodeIPFlag(texts(ips).join());
  if ("fault" in parsed) {
    return { outcome: "refused", because: `the kubelet would not start: ${nodeIPFault(parsed)}`, stopsKubelet: true };
  }
  const unusable = unusableNodeIP(ips);
  if (!unusable) return undefined;
  return {
    outcome: "refused",
    because: `the kubelet refuses ${unusable.text}, which is loopback, link-local or multicast, and the addresses stay as they are`,
  };
}

/** Without a cloud provider, the kubelet writes the addresses itself. */
export function byKubelet(node: Node, ips: readonly IP[]): NodeResult {
  if (concreteIPs(ips).length === 0) {
    const because = `the kubelet would detect one address, ${preferredFamily(ips)} if it can, from the node's name or its default route`;
    return { outcome: "unknown", because };
  }
  const addresses = kubeletAddresses(ips, node.addresses);
  const unseen = listed(texts(absentFrom(node.addresses, ips)));
  if (!unseen) {
    const because = "without a cloud provider, the node's InternalIPs are exactly these";
    return { outcome: "accepted", because, addresses };
  }
  return {
    outcome: "unknown",
    because: `the node does not report ${unseen}. If the machine has that on an interface, the result is as below; otherwise the addresses stay as they are`,
    addresses,
  };
}
