import { condition, external, node, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

describeRule("node-address-duplicate", {
  flags: {
    "machines that all picked the NAT interface": [
      ["n1", "n2", "n3"].map((name) => node(name, ["10.0.2.15"])),
      { on: ["n1", "n2", "n3"], severity: "error", says: /10.0.2.15 with n2 and n3[^]*--node-ip/ },
    ],
    "two spellings": [[node("n1", ["fd00::1"]), node("n2", ["FD00:0::1"])], { on: ["n1", "n2"], severity: "error" }],
  },
  accepts: {
    "a dead node whose IP was reused": [
      [node("n1"), node("old", undefined, unreachable)],
      { besides: ["warning node-down old"] },
    ],
    "a node that is not Ready": [node("n1"), node("old", undefined, { ready: condition("Ready", "False") })],
    "an ExternalIP shared behind NAT": [1, 2].map((n) => node(`n${n}`, [external("203.0.113.7"), `192.0.2.${n}`])),
    "a floating second address": [1, 2].map((n) => node(`n${n}`, [`192.0.2.${n}`, "192.0.2.100"])),
    "a virtual node with its host's IP": [
      node("n1"),
      node("burst", undefined, { labels: { type: "virtual-kubelet" } }),
    ],
    "one IP under two types": [node("n1", ["192.0.2.1", external("192.0.2.1")])],
  },
});
