import { type IP, parsedIPs, texts } from "../../../address/ip.ts";
import { annotatedIPs, showsCloudProvider } from "../../../facts/nodes/node-ip.ts";
import { kubeletMinor } from "../../../model/release.ts";
import { absentFrom, cloudAddresses, concreteIPs } from "../../../replay/kubelet/node-addresses.ts";
import { parseNodeIPAnnotation } from "../../../replay/kubelet/node-ip.ts";
import { type Node, NODE_IP_ANNOTATION, type NodeAddress } from "../../../resources/core/node.ts";
import { frozenAddresses, nodeIPFault } from "../../../rules/wording/evidence.ts";
import { listed, quoted } from "../../../util/words.ts";
import { kubeletRefusal } from "./kubelet.ts";
import type { NodeResult, Proposal } from "./types.ts";

const PASS_THE_LIST = "Pass the cloud's whole list, in order, with --cloud-address TYPE=IP";
const IGNORES_FOREIGN_IP = "the kubelet ignores a --node-ip that is on none of its interfaces";

/**
 * Under an external cloud provider, the kubelet copies its flag into an annotation, and the cloud controller filters
 * the cloud's list by that. `ips` is the flag that the kubelet would have.
 */
export function byCloud(node: Node, ips: readonly IP[], proposal: Proposal): NodeResult {
  const { providedNodeIP } = node;
  const given = proposal.cloudAddresses;
  if (providedNodeIP !== undefined && proposal.nodeIP === undefined) return byAnnotation(node, providedNodeIP, given);

  const refusal = kubeletRefusal(ips);
  if (refusal) return refusal;
  const concrete = concreteIPs(ips);
  if (providedNodeIP !== undefined && concrete.length === 0 && kubeletMinor(node) < 26) {
    const leftover = `Before 1.26 the kubelet leaves the annotation ${NODE_IP_ANNOTATION} behind, and the cloud controller goes on using it until you remove it.`;
    return { ...byAnnotation(node, providedNodeIP, given), notes: [leftover] };
  }
  const result = ifOnInterfaces(node, concrete, byController(node, concrete, given));
  return ips.length < 2 || takesPairWithCloud(node) ? result : withPairOnOldKubelet(node, result);
}

/** For an annotation that stays as it is. It need not be one that a kubelet would write. */
function byAnnotation(node: Node, annotation: string, given: readonly NodeAddress[]): NodeResult {
  const parsed = parseNodeIPAnnotation(annotation);
  if ("ips" in parsed) return byController(node, parsed.ips, given);
  return {
    outcome: "refused",
    because: `the cloud controller cannot read the node's annotation ${quoted(annotation)}: ${nodeIPFault(parsed)}. ${frozenAddresses(node)} Pass --node-ip to try a flag that replaces it`,
  };
}

function byController(node: Node, annotated: readonly IP[], given: readonly NodeAddress[]): NodeResult {
  const isListGiven = given.length > 0;
  const unknown = (reason: string): NodeResult => ({ outcome: "unknown", because: `${reason}. ${PASS_THE_LIST}` });
  if (!isListGiven && node.isUninitialized) {
    return unknown("the node is uninitialized, so its addresses are not the cloud's");
  }
  if (!isListGiven && annotated.length === 0 && node.providedNodeIP !== undefined) {
    return unknown("the node would get the cloud's whole list, of which it reports only a filtered part");
  }

  const update = cloudAddresses(annotated, isListGiven ? given : node.addresses, node.addresses);
  if ("unmatched" in update) {
    const missing = listed(texts(update.unmatched));
    if (!isListGiven) return unknown(`the node does not report ${missing}, but its addresses may already be filtered`);
    return {
      outcome: "refused",
      because: `the cloud controller would refuse ${missing}, which the cloud does not list. A new node would stay uninitialized, and this one's addresses would no longer be updated`,
    };
  }
  if ("repeated" in update) {
    const { type, text } = update.repeated;
    return {
      outcome: "refused",
      because: `the apiserver would reject the cloud controller's list, which has ${type}=${text} twice. The addresses stay as they are, although a new node would count as initialized`,
    };
  }
  const rule =
    annotated.length > 0
      ? "the cloud controller puts the node IPs first, and drops the other addresses of their type"
      : "without a concrete node IP, the cloud controller takes all of the cloud's list";
  return {
    outcome: "accepted",
    because: isListGiven ? rule : `${rule}; the reported addresses stand in for the cloud's`,
    addresses: update.addresses,
  };
}

/**
 * The kubelet passes on only IPs that the machine has, and the API does not show its interfaces. An InternalIP of the
 * cloud is nearly always on one. Any other address may be translated by NAT on its way to the machine.
 */
function ifOnInterfaces(node: Node, ips: readonly IP[], result: NodeResult): NodeResult {
  // The kubelet has checked the IPs that it wrote itself.
  const checked = showsCloudProvider(node) ? (annotatedIPs(node) ?? []) : parsedIPs(node.addresses);
  const unchecked = ips.filter((ip) => !checked.some(({ text }) => text === ip.text));
  if (!result.addresses || unchecked.length === 0) return result;

  const internal = result.addresses.filter(({ type }) => type === "InternalIP");
  const doubtful = listed(texts(absentFrom(internal, unchecked)));
  if (!doubtful) {
    return { ...result, notes: [`Check that the machine has ${listed(texts(unchecked))}: ${IGNORES_FOREIGN_IP}.`] };
  }
  return {
    ...result,
    outcome: "unknown",
    because: `${IGNORES_FOREIGN_IP}, such as a NAT address, and the cloud does not list ${doubtful} as an InternalIP. If the machine has that on an interface, the result is as below; otherwise the cloud controller never sees the new flag`,
  };
}

/**
 * Whether the kubelet takes two node IPs under a cloud provider. Before 1.29 that needs a feature gate, which an
 * annotation with two IPs shows to be on.
 */
export function takesPairWithCloud(node: Node): boolean {
  return kubeletMinor(node) >= 29 || annotatedIPs(node)?.length === 2;
}

function withPairOnOldKubelet(node: Node, ifStarted: NodeResult): NodeResult {
  if (kubeletMinor(node) < 27) {
    const because = "the kubelet would not start: before 1.27 it takes no pair with a cloud provider";
    return { outcome: "refused", because, stopsKubelet: true };
  }
  if (ifStarted.outcome === "refused") return ifStarted;
  const condition =
    "before 1.29 the kubelet starts only with the feature gate CloudDualStackNodeIPs and an external provider";
  return { ...ifStarted, outcome: "unknown", because: `${condition}. With those, ${ifStarted.because}` };
}
