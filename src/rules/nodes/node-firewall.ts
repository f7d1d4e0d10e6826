import { filterOf } from "../../facts/nodes/state.ts";
import { STATES_OF_SUBJECTS } from "../../inputs/node-state.ts";
import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";

export const nodeFirewall = rule({
  id: "node-firewall",
  subject: Node,
  summary: "A node's firewall stops its pods' packets, its tunnel or its kubelet.",
  docs: { fires: "With `--exec`.", severity: "Error.", fix: "Accept those packets in the firewall." },
  consults: STATES_OF_SUBJECTS,
  needsExec: true,
  check(node, cluster) {
    const filter = filterOf(node, cluster);
    return "code" in filter ? filter : filter.gap;
  },
});
