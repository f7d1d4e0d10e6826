import { parsedIPs, texts } from "../../address/ip.ts";
import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { defaultBridgeOf, outsidePodCIDRs } from "../../replay/cni/host-local.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { recreatePod } from "../wording/remedies.ts";

export const podIPOutsideCIDR = rule({
  id: "pod-ip-outside-cidr",
  subject: Pod,
  summary: "A pod's IP lies outside its node's podCIDR.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and a live pod-network pod has an IP outside its node's podCIDR of that family. " +
      "Typically the runtime's default bridge gave it, or the node registered again and got a new range.",
    severity: "Error.",
    quietOn:
      "An IP of a family for which the node has no podCIDR, and KubeVirt machines, which migrate with their IP, unless it is the default bridge's.",
    fix: "Correct the node's CNI configuration, then recreate the pod.",
  },
  needs: [allNodes],
  consults: POD_CIDR_EVIDENCE,
  compares: ["pod IPs", "podCIDRs"],
  check(pod, cluster) {
    const node = nodeOf(pod, cluster);
    if (!node) return cluster.gap(Node);
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return authority;
    if (pod.hostNetwork) return;
    // A KubeVirt machine can keep its IP when it moves to another node, so only a default bridge's IP counts for it.
    const outside = outsidePodCIDRs(parsedIPs(podAddresses(pod)), podCIDRsOf(node)).filter(
      (ip) => pod.virtualMachine === undefined || defaultBridgeOf(ip),
    );
    if (outside.length === 0) return;

    const runtime = outside.map(defaultBridgeOf).find(Boolean);
    const origin = runtime ? ` That is the range of the default bridge of ${runtime}.` : "";
    const repair = runtime
      ? `On ${node.name}, remove the runtime's sample file from /etc/cni/net.d if it is still there.`
      : `On ${node.name}, check that the CNI's file in /etc/cni/net.d and its bridge use ${listed(texts(podCIDRsOf(node)))}.`;
    return {
      severity: "error",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: [],
      message: `${qualifiedName(pod)} has ${listed(texts(outside))}, outside the podCIDR of node ${node.name}, so other nodes have no route to it.${origin}`,
      ...recreatePod(`${repair} Then`, pod),
      sharedRemedy: `${repair} Then recreate these pods.`,
      evidence: [podCIDREvidence(node), asEvidence(authority)],
      related: [node],
      cause: `${node.name} ${origin}`,
    };
  },
});
