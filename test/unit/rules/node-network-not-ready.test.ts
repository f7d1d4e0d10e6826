import { condition, LONG_AGO, node, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const NO_CNI = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady";
const notReady = (message, since = LONG_AGO, status = "False") =>
  node("n1", undefined, {
    ready: condition("Ready", status, since, { reason: "KubeletNotReady", message }),
    conditions: [condition("NetworkUnavailable", "False")],
  });

describeRule("node-network-not-ready", {
  flags: {
    "a node without a CNI, whatever NetworkUnavailable says": [
      [notReady(NO_CNI)],
      { on: "n1", severity: "error", says: /NetworkPluginNotReady/ },
    ],
    "one complaint among several": [[notReady(`[PLEG is not healthy, ${NO_CNI}]`)], { on: "n1", severity: "error" }],
    "a fresh transition as settling": [[notReady(NO_CNI, secondsAgo(100))], { on: "n1", severity: "info" }],
  },
  accepts: {
    "another cause": [notReady("PLEG is not healthy")],
    "an unreachable node": [notReady(NO_CNI, LONG_AGO, "Unknown")],
  },
});
