import { type CIDR, parseCIDR } from "../../../address/cidr.ts";
import { type Family, texts } from "../../../address/ip.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { CiliumNode } from "../../../resources/cilium/node.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { hasPodCIDR, Node, podCIDRsOf } from "../../../resources/core/node.ts";
import type { Resource } from "../../../resources/resource.ts";
import { FAMILIES } from "../parts.ts";
import { agentPods, type Traces } from "../presence.ts";
import type { NetworkRead, Topic } from "../types.ts";

export const CILIUM_TRACES: Traces = { agents: ["cilium"], upReason: "CiliumIsUp" };

/** It is in the namespace of Cilium's pods, which is usually kube-system. */
export function ciliumConfigMap(cluster: Snapshot): ConfigMap | undefined {
  return cluster.all(ConfigMap).find(({ name }) => name === "cilium-config");
}

export function ciliumSetting(key: string, cluster: Snapshot): string | undefined {
  return ciliumConfigMap(cluster)?.networkData?.[key]?.trim() || undefined;
}

export function ciliumConfigRead(topic: Topic, wanting: Resource): NetworkRead {
  return {
    topic,
    resource: ConfigMap,
    name: "cilium-config",
    comesLater: true,
    namespaces: (cluster) =>
      cluster.holdsAny(wanting) ? [agentPods("cilium", cluster)[0]?.namespace ?? "kube-system"] : [],
  };
}

const CLOUD_MODES = ["eni", "azure", "alibabacloud", "crd"];

export type CiliumMode = "podCIDRs" | "cluster-pool" | "multi-pool" | "cloud" | "another CNI";

/** Who gives pods their addresses. Without the ConfigMap, the fields that the CiliumNodes have filled show that. */
export function ciliumMode(cluster: Snapshot): CiliumMode {
  const chaining = ciliumSetting("cni-chaining-mode", cluster) ?? "none";
  const ipam = ciliumConfigMap(cluster)?.settings.ciliumIPAM;
  if (!["none", "portmap"].includes(chaining) || ipam === "delegated-plugin") return "another CNI";
  const nodes = cluster.all(CiliumNode);
  if (ipam === "kubernetes") {
    // An annotation can stand in for a missing podCIDR, and the CiliumNode then has a copy of it.
    const isAnnotated = ({ name, podCIDRs }: CiliumNode): boolean => {
      const node = cluster.get(Node, name);
      return node !== undefined && !hasPodCIDR(node) && podCIDRs.length > 0;
    };
    return nodes.some(isAnnotated) ? "cluster-pool" : "podCIDRs";
  }
  if (ipam === "multi-pool" || ipam === "cluster-pool") return ipam;
  if (CLOUD_MODES.includes(ipam ?? "") || nodes.some(({ cloudIPs }) => cloudIPs.length > 0)) return "cloud";
  if (nodes.some(({ poolCIDRs }) => poolCIDRs.length > 0)) return "multi-pool";
  return !ciliumConfigMap(cluster) && copiesPodCIDRs(cluster) ? "podCIDRs" : "cluster-pool";
}

/** With `ipam: kubernetes`, each CiliumNode gets a copy of its node's podCIDRs, in the families that Cilium serves. */
export function copiesPodCIDRs(cluster: Snapshot): boolean {
  const copies = cluster.all(CiliumNode).flatMap(({ name, podCIDRs }) => {
    const node = cluster.get(Node, name);
    return node ? podCIDRs.map((written) => texts(podCIDRsOf(node)).includes(parseCIDR(written)?.text ?? "")) : [];
  });
  return copies.length > 0 && copies.every(Boolean);
}

/** The families that pods get. Without the settings, those that some node has a range of. */
export function ciliumFamilies(allRanges: readonly CIDR[], cluster: Snapshot): Family[] {
  return FAMILIES.filter((family) => {
    const stated = ciliumSetting(`enable-${family.toLowerCase()}`, cluster);
    if (stated !== undefined) return stated === "true";
    return allRanges.length === 0 ? family === "IPv4" : allRanges.some((range) => range.family === family);
  });
}
