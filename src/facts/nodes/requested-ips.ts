import { type IP, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { concreteIPs } from "../../replay/kubelet/node-addresses.ts";
import type { Node } from "../../resources/core/node.ts";
import { sameList } from "../../util/collections.ts";
import { kubeletFlags, kubeletFlagsGap } from "./kubelet.ts";
import { annotatedIPs, annotationSource, kubeletSource } from "./node-ip.ts";

/** The IPs that a node's addresses are meant to start with. */
export interface RequestedIPs {
  readonly ips: readonly IP[];
  readonly evidence: readonly string[];
  /**
   * - `annotation`: only the annotation is known, and it stands for the flag.
   * - `flag`: the kubelet has this flag, and no cloud provider.
   * - `flag and cloud`: it has this flag and a cloud provider, to which it has passed the flag on.
   * - `flag before cloud`: the same, but no annotation shows that it has passed the flag on.
   * - `foreign annotation`: the cloud controller goes by an annotation that the running kubelet has not written.
   */
  readonly basis: "annotation" | "flag" | "flag and cloud" | "flag before cloud" | "foreign annotation";
}

/** The kubelet's own flag comes first. An annotation that differs from it follows, as a cloud controller obeys that. */
export function requestedIPs(node: Node, cluster: Snapshot): RequestedIPs[] {
  const annotated = annotatedIPs(node);
  const flags = kubeletFlags(node, cluster);
  if (!flags) return annotated ? [{ ips: annotated, evidence: [annotationSource(node)], basis: "annotation" }] : [];

  const ips = concreteIPs(flags.nodeIP);
  const source = kubeletSource(node, flags);
  const isPassedOn = sameList(texts(ips), texts(annotated ?? []));
  const basisWithCloud = isPassedOn ? "flag and cloud" : "flag before cloud";
  const requests: RequestedIPs[] = [];
  if (ips.length > 0) {
    requests.push({ ips, evidence: [source], basis: flags.cloudProvider === "none" ? "flag" : basisWithCloud });
  }
  if (annotated && !isPassedOn) {
    requests.push({ ips: annotated, evidence: [annotationSource(node), source], basis: "foreign annotation" });
  }
  return requests;
}

/** Why `--kubelet` could not settle what the node asks for. A read that failed is said even if an annotation stands in. */
export function requestedIPsGap(node: Node, cluster: Snapshot): Gap | undefined {
  const gap = kubeletFlagsGap(node, cluster);
  return gap && (isReadFailure(gap) || !annotatedIPs(node)) ? gap : undefined;
}
