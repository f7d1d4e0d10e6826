import { type Family, type IP, parsedIPs } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { preferredFamily, sortPodIPs } from "../../replay/kubelet/pod-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { indexBy } from "../../util/collections.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";
import { nodeIPFlag } from "../nodes/node-ip.ts";
import { isLivePod, nodeOf, sharesHostNetwork } from "./liveness.ts";

export interface FamilyPreference extends Evidenced {
  readonly family: Family;
  readonly basis: "node-ip" | "no node-ip" | "other pods" | "host IP";
}

/** The family that a pod-network pod lists first, if it has both. */
export function leadingFamily(pod: Pod): Family | undefined {
  const addresses = podAddresses(pod);
  const first = addresses.find(({ ip }) => ip)?.ip?.family;
  return !pod.hostNetwork && addresses.some(({ ip }) => ip && ip.family !== first) ? first : undefined;
}

const preferences = oncePerSnapshot((cluster) => {
  const dualStackPods = cluster.all(Pod).filter((pod) => leadingFamily(pod) && isLivePod(pod, cluster));
  const byNode = indexBy(dualStackPods, (pod) => [pod.nodeName ?? ""]);
  return new Map([...byNode].map(([nodeName, pods]) => [nodeName, derivePreference(nodeName, pods, cluster)]));
});

/** The family that the kubelet of a live dual-stack pod puts first. */
export function familyPreference(pod: Pod, cluster: Snapshot): FamilyPreference | undefined {
  return preferences(cluster).get(pod.nodeName ?? "");
}

/** Whether the verdict on this pod's IP order depends on the other pods of its node. */
export function dependsOnOtherPodsOfNode(pod: Pod, cluster: Snapshot): boolean {
  const leading = leadingFamily(pod);
  const preference = leading && isLivePod(pod, cluster) ? familyPreference(pod, cluster) : undefined;
  return preference?.basis === "other pods" || (preference?.basis === "host IP" && preference.family !== leading);
}

function derivePreference(nodeName: string, pods: readonly Pod[], cluster: Snapshot): FamilyPreference | undefined {
  const node = cluster.get(Node, nodeName);
  const flag = node && nodeIPFlag(node, cluster);
  if (flag) {
    const { ips, certainty, source } = flag;
    return { family: preferredFamily(ips), basis: ips.length > 0 ? "node-ip" : "no node-ip", certainty, source };
  }

  const [primary] = hostIPs(node?.addresses ?? []);
  const ipv4First = pods.filter((pod) => leadingFamily(pod) === "IPv4").length;
  const ipv6First = pods.length - ipv4First;
  if (ipv4First === 0 || ipv6First === 0) {
    const source = `the primary host IP of node ${nodeName} is ${primary?.text ?? ""}; its --node-ip is not visible`;
    return primary && { family: primary.family, basis: "host IP", certainty: "inferred", source };
  }

  const isTie = ipv4First === ipv6First;
  const majority = ipv4First > ipv6First ? "IPv4" : "IPv6";
  const family = isTie ? primary?.family : majority;
  const tally = `of the dual-stack pods read on node ${nodeName}, IPv4 leads on ${ipv4First} and IPv6 on ${ipv6First}`;
  const source = isTie ? `${tally}; its primary host IP breaks the tie` : tally;
  return family && { family, basis: "other pods", certainty: "inferred", source };
}

/** The IPs that a pod should list, or none where that cannot be computed. */
export function expectedPodIPs(pod: Pod, cluster: Snapshot): IP[] {
  const node = nodeOf(pod, cluster);
  if (pod.hostNetwork) return node && sharesHostNetwork(pod, node) ? hostIPs(node.addresses) : [];
  const ips = parsedIPs(podAddresses(pod));
  if (!leadingFamily(pod)) return ips;
  const preference = familyPreference(pod, cluster);
  return preference ? sortPodIPs(ips, preference.family) : [];
}
