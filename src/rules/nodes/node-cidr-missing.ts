import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { newestNodeEvent } from "../../facts/pods/events.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { nodeEvents } from "../../inputs/events.ts";
import { Node, podCIDRTexts } from "../../resources/core/node.ts";
import { sinceCreation } from "../grace.ts";
import { rule, unreachableNodesToo } from "../rule.ts";
import { eventEvidence } from "../wording/evidence.ts";
import { kubectl } from "../wording/kubectl.ts";
import { controllerManager } from "../wording/remedies.ts";

export const nodeCIDRMissing = rule({
  id: "node-cidr-missing",
  subject: Node,
  summary: "A node has no podCIDR, although the CNI needs one.",
  docs: {
    fires: "The CNI uses podCIDRs, and this node has none. Usually the cluster CIDR has no block left.",
    severity: "Error.",
    quietOn: "Clusters where no node has a podCIDR.",
    fix: "Free a block by deleting dead Nodes, or widen the controller manager's `--cluster-cidr`.",
  },
  consults: [...POD_CIDR_EVIDENCE, nodeEvents],
  judges: unreachableNodesToo,
  grace: sinceCreation,
  check(node, cluster) {
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return authority;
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
