import { texts } from "../../address/ip.ts";
import type { NodeIPFault } from "../../replay/kubelet/node-ip.ts";
import type { Event } from "../../resources/core/event.ts";
import { isIPType, type Node, podCIDRsOf } from "../../resources/core/node.ts";
import type { Service } from "../../resources/core/service.ts";
import { listed, quoted, quotedMessage } from "../../util/words.ts";

export function addressEvidence(node: Node): string {
  const entries = node.addresses.filter(isIPType).map(({ type, text, ip }) => `${type} ${ip ? text : quoted(text)}`);
  return `node ${node.name} lists ${entries.length > 0 ? listed(entries) : "no InternalIP or ExternalIP"}`;
}

/** What follows when the cloud controller refuses a node's IP. */
export function frozenAddresses(node: Node): string {
  return node.isUninitialized
    ? "The node stays uninitialized, and ordinary pods are not scheduled there."
    : "The node's addresses are no longer updated.";
}

export function clusterIPEvidence({ clusterIP, clusterIPs }: Service): string {
  const singular = clusterIP ? quoted(clusterIP.text) : "unset";
  const plural = clusterIPs.length > 0 ? listed(clusterIPs.map(({ text }) => quoted(text))) : "unset";
  return `spec.clusterIP is ${singular}; spec.clusterIPs is ${plural}`;
}

export function podCIDREvidence(node: Node): string {
  return `node ${node.name} has the podCIDR ${listed(texts(podCIDRsOf(node)))}`;
}

export function eventEvidence({ reason, message }: Event): string {
  const gist = message.replace(/^.*?rpc error: code = \w+ desc = /, "").replace(/ "?[0-9a-f]{64}"?/g, "");
  return `event ${reason} says ${quotedMessage(gist)}`;
}

export function nodeIPFault(fault: NodeIPFault): string {
  switch (fault.fault) {
    case "unparsable":
      return `${quoted(fault.piece)} is not an IP`;
    case "too-many":
      return "it has more than two IPs";
    case "same-family":
      return "both IPs are of one family";
    case "unspecified-in-pair":
      return "a pair may not include 0.0.0.0 or ::";
  }
}
