import { texts } from "../../address/ip.ts";
import { totalSize } from "../../address/span.ts";
import { controllerManager } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { type NodePlan, nodePlan } from "../../facts/networks/index.ts";
import { whyNoRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { parseQuantity } from "../../replay/apiserver/quantity.ts";
import { addressesServedBy } from "../../replay/cni/host-local.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { groupBy } from "../../util/collections.ts";
import { counted } from "../../util/words.ts";
import { type CheckResult, rule, unreachableNodesToo } from "../rule.ts";
import { noFixedRange } from "../wording/pools.ts";

export const nodeCIDRCapacity = rule({
  id: "node-cidr-capacity",
  subject: Node,
  summary: "A node accepts more pods than its podCIDR has IPs.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and the IPv4 one serves fewer pods than `status.capacity.pods`. A block serves three " +
      "fewer than it has addresses: 253 for a /24. The same goes for the fixed range that Cilium's cluster pool, OVN or Azure's overlay gives a node, less what the CNI keeps for itself.",
    severity: "Warning, as hostNetwork pods need no address.",
    fix: "Lower the kubelet's `maxPods`, or give all nodes larger blocks.",
  },
  consults: POD_CIDR_EVIDENCE,
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node, cluster) {
    const plan = nodePlan(node, cluster);
    if (plan) return plan.network.layout === "fixed" ? beyondPlannedRange(node, plan) : noFixedRange(plan);
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return whyNoRanges(authority, cluster);
    const cidr = podCIDRsOf(node).find(({ family }) => family === "IPv4");
    const capacity = maxPodsOf(node);
    const served = cidr ? Number(addressesServedBy(cidr)) : Infinity;
    if (!cidr || served >= capacity) return;
    const largerBlocks =
      `Larger blocks take a lower --node-cidr-mask-size on ${controllerManager(node)}. Plan that for the whole ` +
      "cluster, with every node drained and joined again: new blocks can overlap the old ones.";
    const remedy = (kubelets: string): string =>
      served > 0 ? `Set maxPods to ${served} or less for ${kubelets}. ${largerBlocks}` : largerBlocks;
    return {
      severity: "warning",
      field: "spec.podCIDRs",
      reported: [cidr.text],
      computed: [],
      message: `Node ${node.name} accepts ${counted(capacity, "pod")}, but its podCIDR has IPs for ${served}. Further pods are scheduled there and never start.`,
      remedy: remedy(`the kubelet on ${node.name}`),
      sharedRemedy: remedy("their kubelets"),
      evidence: [`status.capacity.pods is ${capacity}`, asEvidence(authority)],
      cause: `${capacity} ${served}`,
    };
  },
});

function maxPodsOf({ podCapacity = "" }: Node): number {
  return Number(parseQuantity(podCapacity) ?? 0);
}

function beyondPlannedRange(node: Node, plan: NodePlan): CheckResult {
  const { network, field, keptAddresses } = plan;
  const capacity = maxPodsOf(node);
  const [smallest] = groupBy(plan.cidrs, ({ family }) => family).sort((a, b) => Number(totalSize(a) - totalSize(b)));
  const served = smallest ? Math.max(0, Number(totalSize(smallest)) - keptAddresses) : Infinity;
  if (!smallest || served >= capacity) return undefined;
  const remedy = (kubelets: string): string =>
    `Set maxPods to ${served} or less for ${kubelets}. A node keeps its range, so larger ones take a new plan for ${network.system}.`;
  return {
    severity: "warning",
    field,
    reported: texts(smallest),
    computed: [],
    message: `Node ${node.name} accepts ${counted(capacity, "pod")}, but its range from ${network.system} has IPs for ${served}. Further pods are scheduled there and never start.`,
    remedy: remedy(`the kubelet on ${node.name}`),
    sharedRemedy: remedy("their kubelets"),
    evidence: [`status.capacity.pods is ${capacity}`, asEvidence(network)],
    cause: `${capacity} ${served}`,
  };
}
