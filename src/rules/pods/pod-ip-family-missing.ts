import { otherFamily, parsedIPs, texts } from "../../address/ip.ts";
import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { podCIDRFamilies } from "../../facts/nodes/pod-cidrs.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { recreatePod } from "../wording/remedies.ts";

export const podIPFamilyMissing = rule({
  id: "pod-ip-family-missing",
  subject: Pod,
  summary: "A pod on a dual-stack node has only one IP.",
  docs: {
    fires:
      "The CNI uses podCIDRs, the node has one of each family, and a live pod-network pod has one IP. A pod keeps " +
      "the IPs that it started with, so this is what a dual-stack conversion leaves behind.",
    severity: "Warning.",
    fix: "Make sure that the CNI is configured for both families, then recreate the pod.",
  },
  needs: [allNodes],
  consults: POD_CIDR_EVIDENCE,
  compares: ["pod IPs", "podCIDRs"],
  check(pod, cluster) {
    const node = nodeOf(pod, cluster);
    if (!node) return cluster.gap(Node);
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return authority;
    const [only, ...others] = parsedIPs(podAddresses(pod));
    if (pod.hostNetwork || !only || others.length > 0 || podCIDRFamilies(node) < 2) return;
    const lacking = otherFamily(only.family);
    const check = `Check that the CNI on ${node.name} is configured for ${lacking}. Then`;
    return {
      severity: "warning",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: [],
      message: `${qualifiedName(pod)} has no ${lacking} address although node ${node.name} has a podCIDR for it, so ${lacking} Services leave the pod out.`,
      ...recreatePod(check, pod),
      sharedRemedy: `${check} recreate these pods.`,
      evidence: [podCIDREvidence(node), asEvidence(authority)],
      related: [node],
      cause: `${node.name} ${lacking}`,
    };
  },
});
