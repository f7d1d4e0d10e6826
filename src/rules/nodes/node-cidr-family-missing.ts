import { otherFamily, texts } from "../../address/ip.ts";
import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { podCIDRFamilies, someDualStackNode } from "../../facts/nodes/pod-cidrs.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { CLUSTER_CIDR_EVIDENCE } from "../../inputs/ranges.ts";
import { Node, podCIDRsOf, podCIDRTexts } from "../../resources/core/node.ts";
import { rule, unreachableNodesToo } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { controllerManager, rejoinNode } from "../wording/remedies.ts";

export const nodeCIDRFamilyMissing = rule({
  id: "node-cidr-family-missing",
  subject: Node,
  summary: "A node has a podCIDR of one family, where others have two.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and this node has one family while another has both. A node keeps the podCIDRs that " +
      "it registered with, so this is what a dual-stack conversion leaves behind.",
    severity: "Warning.",
    fix: "Drain the node, delete it and join it again.",
  },
  needs: [allNodes],
  consults: [...POD_CIDR_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE],
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node, cluster) {
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return authority;
    const [cidr] = podCIDRsOf(node);
    const other = someDualStackNode(cluster);
    if (!cidr || !other || podCIDRFamilies(node) > 1 || podCIDRTexts(node).some((entry) => !entry.cidr)) return;
    const lacking = otherFamily(cidr.family);
    // While the cluster CIDR lacks the family, joining the node again would not help, so that has to be fixed first.
    const precondition = clusterCIDRs(cluster)?.ranges.every(({ family }) => family !== lacking)
      ? `The cluster CIDR has no ${lacking} range. If that is intended, leave this and rejoin ${other.name}. Otherwise add one to --cluster-cidr on ${controllerManager(node)} first. `
      : "";
    return {
      severity: "warning",
      field: "spec.podCIDRs",
      reported: texts(podCIDRTexts(node)),
      computed: [],
      message: `Node ${node.name} has no ${lacking} podCIDR, unlike node ${other.name}, so its pods get no ${lacking} address.`,
      remedy: `${precondition}A node's podCIDRs cannot change: ${rejoinNode(node)}.`,
      sharedRemedy: `${precondition}A node's podCIDRs cannot change: one at a time, drain each node, delete it and join it again.`,
      evidence: [podCIDREvidence(other), asEvidence(authority)],
      related: [other],
      cause: lacking,
    };
  },
});
