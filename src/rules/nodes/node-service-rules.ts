import { serviceRulesOf } from "../../facts/nodes/state.ts";
import { STATES_OF_SUBJECTS } from "../../inputs/node-state.ts";
import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";

export const nodeServiceRules = rule({
  id: "node-service-rules",
  subject: Node,
  summary: "A node's rules for a Service differ from the Service's endpoints.",
  docs: { fires: "With `--exec`.", severity: "Error.", fix: "Restart kube-proxy on the node." },
  consults: STATES_OF_SUBJECTS,
  needsExec: true,
  check(node, cluster) {
    const rules = serviceRulesOf(node, cluster);
    return "code" in rules ? rules : rules.gap;
  },
});
