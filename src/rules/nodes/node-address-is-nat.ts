import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";

export const nodeAddressIsNAT = rule({
  id: "node-address-is-nat",
  subject: Node,
  summary: "A control plane node's InternalIP is that of a NAT adapter.",
  docs: { fires: "", severity: "", fix: "" },
  check: () => undefined,
});
