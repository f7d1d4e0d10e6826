import { overlaps } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import { controllerManager, rejoinNode } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import { CLUSTER_CIDR_EVIDENCE } from "../../inputs/ranges.ts";
import { Node, podCIDRsOf, podCIDRTexts } from "../../resources/core/node.ts";
import { listed } from "../../util/words.ts";
import { rule, unknownFact, unreachableNodesToo } from "../rule.ts";

export const nodeCIDROutsideCluster = rule({
  id: "node-cidr-outside-cluster",
  subject: Node,
  summary: "A node's podCIDR lies outside the cluster CIDR.",
  docs: {
    fires:
      "A podCIDR overlaps no cluster CIDR, whatever the CNI. The cluster CIDRs come from the first of these that " +
      "exists: `--cluster-cidr`; the same flag on the controller manager's pod; `kubeadm-config`; a k3s server's " +
      "arguments or default; an RKE2 server's arguments; OpenShift's Network. kube-proxy's `clusterCIDR` is only a hint, and is not used.",
    severity: "Warning.",
    fix: "Restore a cluster CIDR that covers it, or join the node again.",
  },
  consults: CLUSTER_CIDR_EVIDENCE,
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node, cluster) {
    if (podCIDRsOf(node).length === 0) return;
    const known = clusterCIDRs(cluster);
    if (!known) return unknownFact("the cluster CIDR is unknown; pass --cluster-cidr");
    const outside = podCIDRsOf(node).filter((cidr) => !known.ranges.some((range) => overlaps(range, cidr)));
    if (outside.length === 0) return;
    const effect = known.guardStartUp
      ? "kube-controller-manager checks this as it starts, so it will fail at its next restart."
      : "Its pods may be treated as outside the cluster, and masqueraded or not routed.";
    const caution = cluster.supplied.clusterCIDRs ? "First check that --cluster-cidr lists every range. " : "";
    const restore = `${caution}Restore a --cluster-cidr on ${controllerManager(node)} that covers the old range, or`;
    return {
      severity: "warning",
      field: "spec.podCIDRs",
      reported: texts(podCIDRTexts(node)),
      computed: [],
      message: `Node ${node.name} has the podCIDR ${listed(texts(outside))}, outside the cluster CIDR. ${effect}`,
      remedy: `${restore} ${rejoinNode(node)}.`,
      sharedRemedy: `${restore}, one at a time, drain each node, delete it and join it again.`,
      evidence: [asEvidence(known)],
      cause: "outside",
    };
  },
});
