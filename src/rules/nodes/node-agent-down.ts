import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";

export const nodeAgentDown = rule({
  id: "node-agent-down",
  subject: Node,
  summary: "kube-proxy or the CNI's agent is not running on a Ready node.",
  docs: { fires: "", severity: "", fix: "" },
  check: () => undefined,
});
