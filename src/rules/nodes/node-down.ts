import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";

export const nodeDown = rule({
  id: "node-down",
  subject: Node,
  summary: "A node has stopped reporting.",
  docs: { fires: "", severity: "", fix: "" },
  check: () => undefined,
});
