import { type IP, localScope, parsedIPs, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { type NodeIPs, parseNodeIPAnnotation, parseNodeIPFlag } from "../../replay/kubelet/node-ip.ts";
import { type Node, NODE_IP_ANNOTATION } from "../../resources/core/node.ts";
import { quoted } from "../../util/words.ts";
import type { Evidenced } from "../fact.ts";
import { type KubeletFlags, kubeletFlags } from "./kubelet.ts";

export interface NodeIPFlag extends Evidenced {
  /** Empty if the kubelet is known to run without the flag. */
  readonly ips: readonly IP[];
}

function validIPs(text: string | undefined, parse: (text: string) => NodeIPs): readonly IP[] | undefined {
  const parsed = text === undefined ? undefined : parse(text);
  return parsed && "ips" in parsed && parsed.ips.length > 0 ? parsed.ips : undefined;
}

/** The node's annotation, if it has one that the cloud controller accepts. */
export function annotatedIPs(node: Node): readonly IP[] | undefined {
  return validIPs(node.providedNodeIP, parseNodeIPAnnotation);
}

export function annotationSource(node: Node): string {
  return `node ${node.name} has the annotation ${NODE_IP_ANNOTATION}=${quoted(node.providedNodeIP ?? "")}`;
}

export function kubeletSource({ name }: Node, { readFrom, nodeIP, hasIgnoredNodeIP }: KubeletFlags): string {
  const where = `the ${readFrom} of the kubelet on ${name}`;
  if (nodeIP.length === 0) return `${where} has ${hasIgnoredNodeIP ? "a --node-ip without any IP" : "no --node-ip"}`;
  return `${where} has --node-ip=${texts(nodeIP).join()}${hasIgnoredNodeIP ? ", beside text that is no IP" : ""}`;
}

/** The kubelet's `--node-ip`, from the best source there is. A missing annotation does not mean a missing flag. */
export function nodeIPFlag(node: Node, cluster: Snapshot): NodeIPFlag | undefined {
  const flags = kubeletFlags(node, cluster);
  if (flags) return { ips: flags.nodeIP, certainty: "known", source: kubeletSource(node, flags) };
  const annotated = annotatedIPs(node);
  if (annotated) return { ips: annotated, certainty: "known", source: annotationSource(node) };
  return fromK3s(node) ?? fromInternalPair(node);
}

function fromK3s({ name, k3s = {} }: Node): NodeIPFlag | undefined {
  const passed = validIPs(k3s.kubeletNodeIP, parseNodeIPFlag);
  if (passed) {
    const source = `k3s on node ${name} runs with --kubelet-arg ${quoted(`node-ip=${k3s.kubeletNodeIP ?? ""}`)}`;
    return { ips: passed, certainty: "known", source };
  }
  const own = validIPs(k3s.nodeIP, parseNodeIPFlag);
  const source = `k3s on node ${name} runs with --node-ip ${quoted(k3s.nodeIP ?? "")}, which it usually hands to the kubelet`;
  return own && { ips: own, certainty: "inferred", source };
}

function namesProvider({ providerID, providedNodeIP }: Node): boolean {
  // kind sets a provider ID without running a cloud provider.
  return (providerID !== undefined && !providerID.startsWith("kind://")) || providedNodeIP !== undefined;
}

/** Whether the Node object itself has a sign of a cloud provider. */
export function showsCloudProvider(node: Node): boolean {
  return namesProvider(node) || node.isUninitialized;
}

export function hasCloudProvider(node: Node, cluster: Snapshot): boolean {
  const flags = kubeletFlags(node, cluster);
  return flags ? flags.cloudProvider !== "none" : showsCloudProvider(node);
}

function fromInternalPair(node: Node): NodeIPFlag | undefined {
  if (namesProvider(node)) return undefined;
  const [first, ...others] = parsedIPs(node.addresses.filter((address) => address.type === "InternalIP"));
  const second = others.find((ip) => ip.family !== first?.family);
  if (!first || !second) return undefined;
  const source = `node ${node.name} has no cloud provider, so its two InternalIPs come from --node-ip=${first.text},${second.text}`;
  return { ips: [first, second], certainty: "inferred", source };
}

export function hasRoutableHostIP(node: Node): boolean {
  const [primary] = hostIPs(node.addresses);
  return primary !== undefined && !localScope(primary);
}
