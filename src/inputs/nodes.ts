import { Node } from "../resources/core/node.ts";
import { listInput } from "./input.ts";

export const allNodes = listInput({
  description: "nodes",
  resource: Node,
  queries: () => [{ resource: Node }],
});
