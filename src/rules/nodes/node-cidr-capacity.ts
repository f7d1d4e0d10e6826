import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { parseQuantity } from "../../replay/apiserver/quantity.ts";
import { addressesServedBy } from "../../replay/cni/host-local.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { counted } from "../../util/words.ts";
import { rule, unreachableNodesToo } from "../rule.ts";
import { controllerManager } from "../wording/remedies.ts";

export const nodeCIDRCapacity = rule({
  id: "node-cidr-capacity",
  subject: Node,
  summary: "A node accepts more pods than its podCIDR has IPs.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and the IPv4 one serves fewer pods than `status.capacity.pods`. A block serves three " +
      "fewer than it has addresses: 253 for a /24.",
    severity: "Warning, as hostNetwork pods need no address.",
    fix: "Lower the kubelet's `maxPods`, or give all nodes larger blocks.",
  },
  consults: POD_CIDR_EVIDENCE,
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node, cluster) {
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return authority;
    const cidr = podCIDRsOf(node).find(({ family }) => family === "IPv4");
    const capacity = Number(parseQuantity(node.podCapacity ?? "") ?? 0);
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
