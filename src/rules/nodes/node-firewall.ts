import { surveyFirewall } from "../../connections/nodes/sweep-firewall.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { slicesForNodes } from "../../inputs/node-state.ts";
import { CLUSTER_CIDR_EVIDENCE } from "../../inputs/ranges.ts";
import { uniqueBy } from "../../util/collections.ts";
import { nodeStateRule, onNode } from "../node-state-rule.ts";

export const nodeFirewall = nodeStateRule({
  id: "node-firewall",
  summary: "A node's firewall stops its pods' packets, its tunnel or its kubelet.",
  docs: {
    fires:
      "With `--exec`: a chain of iptables or nftables drops or rejects the packets that the node forwards to or from " +
      "its pods, those of the CNI's tunnel, or those of all other nodes for its kubelet. The finding quotes the rule.",
    severity: "Error. At a match that is not understood, the node is not checked.",
    quietOn:
      "The chains in which a CNI enforces network policies, and a policy of DROP behind the CNI's own rule that accepts.",
    fix: "Accept the pods' range or the port in the firewall that has written the rule.",
  },
  consults: [...POD_CIDR_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE, slicesForNodes],
  check(machine, cluster) {
    const { faults, gap } = surveyFirewall(machine, cluster);
    const [first, ...others] = uniqueBy(faults, ({ place, quote }) => `${place} ${quote}`);
    if (!first) return gap;
    const shared = onNode(machine, first, others, [`${first.place} has: ${first.quote}`]);
    return [{ ...shared, severity: "error", field: "firewall", reported: [first.verdict], computed: ["accept"] }, gap];
  },
});
