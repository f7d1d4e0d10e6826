import { Node } from "../resources/core/node.ts";
import { listInput } from "./input.ts";

export const allNodes = listInput({
  description: "nodes",
  resource: Node,
  queries: () => [{ resource: Node }],
  // Files can hold only some of the nodes. Rules then run on those, and leave the pods of the others unchecked.
  gap: (cluster) => (cluster.holdsAny(Node) ? undefined : cluster.gap(Node)),
});
