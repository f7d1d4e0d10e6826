import { fullConntrack } from "../../connections/nodes/kernel-settings.ts";
import { present } from "../../util/collections.ts";
import { nodeStateRule, ofSettings } from "../node-state-rule.ts";

const NEARLY_FULL = 0.9;

export const nodeConntrack = nodeStateRule({
  id: "node-conntrack",
  summary: "A node's table of connections is nearly full.",
  docs: {
    fires: "With `--exec`: `nf_conntrack_count` is over 90% of `nf_conntrack_max`. A full table drops new connections.",
    severity: "Warning.",
    fix: "Find the pod that opens so many connections, or raise the limit in kube-proxy's settings.",
  },
  check: (machine) => ofSettings(machine, present([fullConntrack(machine, NEARLY_FULL)]), "warning"),
});
