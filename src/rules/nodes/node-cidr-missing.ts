import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { controllerManager } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { type NodePlan, nodePlan } from "../../facts/networks/index.ts";
import { stalledForPodCIDRs, whyNoRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { newestNodeEvent } from "../../facts/pods/events.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { nodeEvents } from "../../inputs/events.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRTexts } from "../../resources/core/node.ts";
import { listed, quotedMessage } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule, unreachableNodesToo } from "../rule.ts";
import { eventEvidence } from "../wording/evidence.ts";
import { noFixedRange, planEvidenceOf, recordsOf } from "../wording/pools.ts";

export const nodeCIDRMissing = rule({
  id: "node-cidr-missing",
  subject: Node,
  summary: "A node has no range for its pods, although the CNI needs one.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and this node has none. Usually the cluster CIDR has no block left. It also fires if Flannel runs and no node has one, and if a node lacks a family's range under Cilium's cluster pool, OVN or Azure's overlay.",
    severity: "Error. Info if the node has its ranges, but their allocator reports an error.",
    quietOn: "Other clusters where no node has a podCIDR, and CNIs under which a node takes ranges as it needs them.",
    fix: "Free a block by deleting dead Nodes, or widen the controller manager's `--cluster-cidr`.",
  },
  consults: [...POD_CIDR_EVIDENCE, nodeEvents],
  judges: unreachableNodesToo,
  grace: sinceCreation,
  check(node, cluster) {
    const plan = nodePlan(node, cluster);
    if (plan) return plan.network.layout === "fixed" ? withoutPlannedRange(node, plan) : noFixedRange(plan);
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return withoutAnyPodCIDR(node, cluster) ?? whyNoRanges(authority, cluster);
    if (podCIDRTexts(node).length > 0) return;
    const event = newestNodeEvent(node, "podCIDR", cluster);
    const isExhausted = event?.reason === "CIDRNotAvailable";
    const makeRoom = `Nodes that no longer exist, or widen --cluster-cidr on ${controllerManager(node)} and in the CNI so that it still covers the old range`;
    return {
      severity: "error",
      field: "spec.podCIDRs",
      reported: [],
      computed: [],
      message: `Node ${node.name} has no podCIDR, so its pods get no IPs.${isExhausted ? " The cluster CIDR has no block left." : ""}`,
      remedy: isExhausted
        ? `Delete ${makeRoom}.`
        : `Check that kube-controller-manager runs with --allocate-node-cidrs. If its range is full, delete ${makeRoom}.`,
      kubectl: [kubectl("describe", node)],
      evidence: [...(event ? [eventEvidence(event)] : []), asEvidence(authority)],
      cause: String(isExhausted),
    };
  },
});

function withoutAnyPodCIDR(node: Node, cluster: Snapshot): Discrepancy | undefined {
  const plan = stalledForPodCIDRs(cluster);
  if (!plan?.lacksPodCIDRs || node.isWindows) return undefined;
  return {
    severity: "error",
    field: "spec.podCIDRs",
    reported: [],
    computed: [],
    message: `Node ${node.name} has no podCIDR, nor has any other. ${plan.system} does not start without one, so pods get no network.`,
    remedy: `Run ${controllerManager(node)} with --allocate-node-cidrs=true, and with a --cluster-cidr that equals ${plan.system}'s network. kubeadm does that when given --pod-network-cidr.`,
    evidence: [plan.lacksPodCIDRs],
    cause: "none at all",
  };
}

function withoutPlannedRange(node: Node, plan: NodePlan): Discrepancy | undefined {
  const { network, field, cidrs, families, error } = plan;
  const lacking = families.filter((family) => !cidrs.some((cidr) => cidr.family === family));
  if (lacking.length === 0 && error === undefined) return undefined;
  const complaint = error === undefined ? [] : [`its allocator says ${quotedMessage(error)}`];
  const range = cidrs.length > 0 ? `${listed(lacking)} range` : "range";
  return {
    severity: lacking.length > 0 ? "error" : "info",
    field,
    reported: texts(cidrs),
    computed: [],
    message:
      lacking.length > 0
        ? `${network.system} has given node ${node.name} no ${range}, so new pods cannot start there.`
        : `Node ${node.name} has its ranges, but ${network.system}'s allocator reports an error for it.`,
    remedy: network.remedies.missing ?? `Look at the log of ${network.system}'s allocator.`,
    kubectl: [kubectl("get", plan.record, "-o", "yaml")],
    evidence: [...complaint, planEvidenceOf(node, plan), asEvidence(network)],
    related: recordsOf(plan),
    cause: `${range} ${error ?? ""}`,
  };
}
