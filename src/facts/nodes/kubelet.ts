import { type IP, parsedIPs } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { isReadyMachine, type Node } from "../../resources/core/node.ts";
import { KubeletAnswer } from "../../resources/kubelet/answer.ts";
import { readyNodesWithPrimary } from "../ip-holders.ts";
import { REDACTED } from "../redaction.ts";
import { unansweredGap } from "./kubelet-reach.ts";

// What a node's own kubelet has said. Without `--kubelet`, each function gives undefined, as nothing was left unread.

export interface KubeletFlags extends Omit<NonNullable<KubeletAnswer["flags"]>, "nodeIP"> {
  readonly nodeIP: readonly IP[];
}

const NOT_READY: Gap = { code: "not-applicable", reason: "--kubelet does not ask a node that is not Ready" };
const VIRTUAL: Gap = { code: "not-applicable", reason: "a virtual node has no kubelet to ask" };
const NOT_ASKED: Gap = { code: "not-in-input", reason: "the input does not hold the answer of the node's kubelet" };
const OF_OTHER_NODE: Gap = { code: "unknown-fact", reason: "another node's kubelet answers at the node's address" };
const MAYBE_OF_OTHER_NODE: Gap = {
  code: "unknown-fact",
  reason: "nodes share an address, so it is unknown whose kubelet answers there",
};

/** Whether this run had `--kubelet`, or the snapshot that it reads was taken with that flag. */
export function wereKubeletsAsked(cluster: Snapshot): boolean {
  return cluster.holdsAny(KubeletAnswer) || cluster.coversAllNamespaces(KubeletAnswer);
}

/** What came of asking the node's kubelet, or why it was not asked. */
export function answerOf(node: Node, cluster: Snapshot): KubeletAnswer | Gap | undefined {
  if (!wereKubeletsAsked(cluster)) return undefined;
  if (!isReadyMachine(node)) return node.isVirtual ? VIRTUAL : NOT_READY;
  return cluster.get(KubeletAnswer, node.name) ?? NOT_ASKED;
}

/** The answer, if there is one and it comes from this node's kubelet. Most apiservers do not check whom they reach. */
function ownAnswerOf(node: Node, cluster: Snapshot): KubeletAnswer | Gap | undefined {
  const answer = answerOf(node, cluster);
  if (!answer || "code" in answer) return answer;
  const gap = unansweredGap(answer, cluster);
  if (gap) return gap;
  if (answer.flags?.otherNode !== undefined) return OF_OTHER_NODE;
  const [primary] = hostIPs(node.addresses);
  return primary && readyNodesWithPrimary(primary, cluster).length > 1 ? MAYBE_OF_OTHER_NODE : answer;
}

function flagsOrGap(node: Node, cluster: Snapshot): KubeletFlags | Gap | undefined {
  const answer = ownAnswerOf(node, cluster);
  if (!answer || "code" in answer) return answer;
  const { flags, flagsGap = NOT_ASKED } = answer;
  if (!flags) return flagsGap;
  const nodeIP = parsedIPs(flags.nodeIP);
  // Only IPs are saved, so other text was put there later. It must not pass for a kubelet without the flag.
  return nodeIP.length < flags.nodeIP.length ? REDACTED : { ...flags, nodeIP };
}

export function kubeletFlags(node: Node, cluster: Snapshot): KubeletFlags | undefined {
  const flags = flagsOrGap(node, cluster);
  return flags && "code" in flags ? undefined : flags;
}

/** Why the kubelet's flags are unknown, although kubelets were asked. */
export function kubeletFlagsGap(node: Node, cluster: Snapshot): Gap | undefined {
  const flags = flagsOrGap(node, cluster);
  return flags && "code" in flags ? flags : undefined;
}

/** The name servers that the kubelet gives its pods. */
export function kubeletNameServers(node: Node, cluster: Snapshot): IP[] | Gap | undefined {
  const answer = ownAnswerOf(node, cluster);
  if (!answer || "code" in answer) return answer;
  const { config, configGap = NOT_ASKED } = answer;
  if (!config) return configGap;
  const ips = parsedIPs(config.clusterDNS);
  return ips.length < config.clusterDNS.length ? REDACTED : ips;
}

/** The cluster's domain, as the kubelet puts it into its pods' search lists. */
export function kubeletDomain(node: Node, cluster: Snapshot): string | undefined {
  const answer = ownAnswerOf(node, cluster);
  return answer && "code" in answer ? undefined : answer?.config?.clusterDomain;
}
