import { external, node, secondsAgo, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const hostname = { type: "Hostname", address: "192.0.2.1" };

describeRule("node-address-missing", {
  flags: {
    "a node with only a Hostname, even one that looks like an IP": [
      [node("n1", [hostname])],
      { on: "n1", severity: "error", reported: [] },
    ],
    "a four-minute-old node as settling": [
      [node("n1", [], { created: secondsAgo(240) })],
      { on: "n1", severity: "info" },
    ],
  },
  accepts: {
    "only an ExternalIP": [node("n1", [external("203.0.113.7")])],
    "an unreachable node": [[node("n1", [], unreachable)], { besides: ["warning node-down n1"] }],
    "a virtual node": [node("n1", [], { annotations: { "kwok.x-k8s.io/node": "fake" } })],
  },
});
