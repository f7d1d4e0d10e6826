import { surveyForwarding } from "../../connections/nodes/sweep.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { nodeStateRule, ofSettings, withGap } from "../node-state-rule.ts";

export const nodeForwarding = nodeStateRule({
  id: "node-forwarding",
  summary: "A sysctl keeps a node from passing on its pods' packets.",
  docs: {
    fires:
      "With `--exec`: forwarding is off in a family that the node's pods have, the pods' bridge bypasses kube-proxy's " +
      "rules, or a strict `rp_filter` contradicts Cilium or the AWS VPC CNI.",
    severity: "Error.",
    computed: "The value that the sysctl needs.",
    quietOn:
      "A node without pods of the pod network. Under a CNI that forwards with eBPF or Open vSwitch, only `rp_filter` is judged.",
    fix: "Set the sysctl, and correct the file that has changed it.",
  },
  consults: POD_CIDR_EVIDENCE,
  check(machine, cluster) {
    const { faults, gap } = surveyForwarding(machine, cluster);
    return withGap(ofSettings(machine, faults, "error"), gap);
  },
});
