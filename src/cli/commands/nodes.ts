import { Node } from "../../resources/core/node.ts";
import { reportCommand } from "../report-command.ts";

export const nodes = reportCommand({
  name: "nodes",
  aliases: ["no", "node"],
  summary: "Check node addresses, podCIDRs and network conditions",
  resources: [Node],
  canExec: true,
  canAskKubelets: true,
  examples: [
    ["Check the nodes of another cluster", "nodes --context prod"],
    ["Find nodes whose address has changed under their --node-ip", "nodes --kubelet"],
    ["Compare each node's routes and packet rules with the computed ones", "nodes --exec"],
  ],
});
