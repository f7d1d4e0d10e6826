import { node, secondsAgo, uninitialized, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

describeRule("node-uninitialized", {
  flags: {
    "a taint that stays": [
      [node("n1", undefined, { spec: uninitialized })],
      { on: "n1", severity: "error", says: /cloud controller manager runs/ },
    ],
    "a node whose seeded address matches its --node-ip": [
      [node("n1", undefined, { spec: uninitialized, nodeIP: "192.0.2.1" })],
      { on: "n1", severity: "error", says: /refuses a --node-ip/ },
    ],
    "a new node as settling": [
      [node("n1", [], { spec: uninitialized, created: secondsAgo(299) })],
      { on: "n1", severity: "info" },
    ],
  },
  accepts: {
    "other taints": [
      node("n1", undefined, { spec: { taints: [{ key: "node.cloudprovider.kubernetes.io/shutdown" }] } }),
    ],
    "an unreachable node": [
      [node("n1", undefined, { ...unreachable, spec: uninitialized })],
      { besides: ["warning node-down n1"] },
    ],
  },
});
