import { type Family, otherFamily, texts } from "../../address/ip.ts";
import { controllerManager, rejoinNode } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { type NodePlan, nodePlan } from "../../facts/networks/index.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import { someServicesIn, unplannedFamily, unservedFamily } from "../../facts/networks/unserved-family.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { podCIDRFamilies, someDualStackNode } from "../../facts/nodes/pod-cidrs.ts";
import { hasFamily, podNetworkFamilies } from "../../facts/pods/pod-families.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { UNSERVED_FAMILY_EVIDENCE } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { CLUSTER_CIDR_EVIDENCE } from "../../inputs/ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRsOf, podCIDRTexts } from "../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type Discrepancy, rule, unreachableNodesToo } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { planEvidenceOf, recordsOf } from "../wording/pools.ts";

export const nodeCIDRFamilyMissing = rule({
  id: "node-cidr-family-missing",
  subject: Node,
  summary: "A node has a podCIDR of one family, in a cluster that has two.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and this node has one family while another node or the cluster CIDR has both. A node " +
      "keeps the podCIDRs that it registered with, so this is what a dual-stack conversion leaves behind. Where the CNI gives each node " +
      "a range of its own, it fires if all those are of one family, while the CNI's cluster network has both, or the node has an " +
      "address of the other family and a Service needs its pods in that one.",
    severity: "Warning.",
    quietOn:
      "A cluster in which no node has both families, if its pods get the second one anyway or its controller " +
      "manager does not allocate from the cluster CIDR.",
    fix: "Drain the node, delete it and join it again.",
  },
  needs: [allNodes],
  consults: [...POD_CIDR_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE, ...UNSERVED_FAMILY_EVIDENCE],
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node, cluster) {
    const plan = nodePlan(node, cluster);
    if (plan?.network.layout === "fixed") return inOwnPlan(node, plan, cluster);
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

/** A node that lacks a family which the other nodes of the plan have is left to `node-cidr-missing`. */
function inOwnPlan(node: Node, plan: NodePlan, cluster: Snapshot): Discrepancy | undefined {
  const lacking = unplannedFamily(node, cluster);
  const sign = lacking && (fromOwnPools(plan, lacking) ?? fromServices(node, plan, lacking, cluster));
  if (!lacking || !sign) return undefined;
  const { network, field, cidrs } = plan;
  return {
    severity: "warning",
    field,
    reported: texts(cidrs),
    computed: [],
    message: `${network.system} has given node ${node.name} no ${lacking} range, ${sign.contrast}, so its pods get no ${lacking} address.`,
    remedy: `${sign.firstStep}If the node then still has one range, ${rejoinNode(node)}.`,
    sharedRemedy: `${sign.firstStep}One at a time, drain each node that then still has one range, delete it and join it again.`,
    evidence: [planEvidenceOf(node, plan), sign.evidence, asEvidence(network)],
    related: recordsOf(plan),
    cause: lacking,
  };
}

function fromOwnPools({ network }: NodePlan, lacking: Family): DualStackSign | undefined {
  const pool = network.pools.find((each) => spansOf(each).some(({ family }) => family === lacking));
  if (!pool) return undefined;
  const firstStep = `Restart ${network.system}'s control plane, so that it reads both ranges. `;
  return { contrast: `although ${pool.title} has one`, evidence: pool.source, firstStep, related: [] };
}

/** Many healthy clusters have nodes with both families and pods with one. It does harm once a Service has both. */
function fromServices(
  node: Node,
  { network }: NodePlan,
  lacking: Family,
  cluster: Snapshot,
): DualStackSign | undefined {
  if (!unservedFamily(node, cluster)) return undefined;
  const lacksIt = (pod: Pod): boolean => !pod.hostNetwork && podAddresses(pod).length > 0 && !hasFamily(pod, lacking);
  const service = someServicesIn(lacking, cluster).find((each) => selectedPods(each, cluster).some(lacksIt));
  if (!service) return undefined;
  return {
    contrast: `although the node and Service ${qualifiedName(service)} have ${lacking} addresses`,
    evidence: `Service ${qualifiedName(service)} has an ${lacking} ClusterIP, and selects pods without that family`,
    firstStep: `If the pods are meant to have ${lacking}, check that ${network.system} is configured for both families. `,
    related: [],
  };
}
