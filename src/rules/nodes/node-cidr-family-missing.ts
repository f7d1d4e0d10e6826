import { type Family, otherFamily, texts } from "../../address/ip.ts";
import { controllerManager, rejoinNode } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { podCIDRFamilies, someDualStackNode } from "../../facts/nodes/pod-cidrs.ts";
import { podNetworkFamilies } from "../../facts/pods/pod-families.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { CLUSTER_CIDR_EVIDENCE } from "../../inputs/ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRsOf, podCIDRTexts } from "../../resources/core/node.ts";
import { rule, unreachableNodesToo } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";

export const nodeCIDRFamilyMissing = rule({
  id: "node-cidr-family-missing",
  subject: Node,
  summary: "A node has a podCIDR of one family, in a cluster that has two.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and this node has one family while another node or the cluster CIDR has both. A node " +
      "keeps the podCIDRs that it registered with, so this is what a dual-stack conversion leaves behind.",
    severity: "Warning.",
    quietOn:
      "A cluster in which no node has both families, if its pods get the second one anyway or its controller " +
      "manager does not allocate from the cluster CIDR.",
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
    if (!cidr || podCIDRFamilies(node) > 1 || podCIDRTexts(node).some((entry) => !entry.cidr)) return;
    const lacking = otherFamily(cidr.family);
    const sign = fromOtherNode(node, lacking, cluster) ?? fromClusterCIDRs(node, lacking, cluster);
    if (!sign) return;
    return {
      severity: "warning",
      field: "spec.podCIDRs",
      reported: texts(podCIDRTexts(node)),
      computed: [],
      message: `Node ${node.name} has no ${lacking} podCIDR, ${sign.contrast}, so its pods get no ${lacking} address.`,
      remedy: `${sign.firstStep}A node's podCIDRs cannot change: ${rejoinNode(node)}.`,
      sharedRemedy: `${sign.firstStep}A node's podCIDRs cannot change: one at a time, drain each node, delete it and join it again.`,
      evidence: [sign.evidence, asEvidence(authority)],
      related: sign.related,
      cause: lacking,
    };
  },
});

/** What shows that the cluster is meant to have both families. */
interface DualStackSign {
  readonly contrast: string;
  readonly evidence: string;
  /** What has to be done before joining the node again can help. It is empty, or sentences with a space after them. */
  readonly firstStep: string;
  readonly related: readonly Node[];
}

function fromOtherNode(node: Node, lacking: Family, cluster: Snapshot): DualStackSign | undefined {
  const other = someDualStackNode(cluster);
  if (!other) return undefined;
  const firstStep = clusterCIDRs(cluster)?.ranges.every(({ family }) => family !== lacking)
    ? `The cluster CIDR has no ${lacking} range. If that is intended, leave this and rejoin ${other.name}. Otherwise add one to --cluster-cidr on ${controllerManager(node)} first. `
    : "";
  return { contrast: `unlike node ${other.name}`, evidence: podCIDREvidence(other), firstStep, related: [other] };
}

function fromClusterCIDRs(node: Node, lacking: Family, cluster: Snapshot): DualStackSign | undefined {
  const configured = clusterCIDRs(cluster);
  // A controller manager that does not cut podCIDRs from its ranges says nothing about their families.
  if (!configured || configured.guardStartUp === false) return undefined;
  const isDualStack = new Set(configured.ranges.map(({ family }) => family)).size === 2;
  // If pods have the family although no podCIDR does, the CNI takes it from somewhere else.
  if (!isDualStack || podNetworkFamilies(cluster).has(lacking)) return undefined;
  return {
    contrast: `although the cluster CIDR has an ${lacking} range`,
    evidence: asEvidence(configured),
    firstStep: configured.guardStartUp
      ? ""
      : `No node has both families yet, so first check that --cluster-cidr on ${controllerManager(node)} has both. `,
    related: [],
  };
}
