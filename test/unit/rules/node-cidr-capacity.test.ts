import { flannelNode } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const sized = (cidr, pods) => [flannelNode("n1", [cidr], { status: { capacity: { pods } } })];

describeRule("node-cidr-capacity", {
  flags: {
    "one pod more than a /24 serves": [
      sized("10.244.1.0/24", "254"),
      { on: "n1", severity: "warning", says: /maxPods to 253.*every node drained.*can overlap/ },
    ],
    "a capacity written as a quantity": [
      sized("10.244.1.0/24", "1k"),
      { on: "n1", severity: "warning", says: /1000 pods/ },
    ],
    "a /31": [sized("10.244.1.0/31", 1), { on: "n1", severity: "warning", says: /IPs for 0/ }],
  },
  accepts: {
    "exactly as many": sized("10.244.1.0/24", "253"),
    IPv6: sized("fd00::/124", "110"),
    "no stated capacity": sized("10.244.1.0/28", undefined),
  },
});
