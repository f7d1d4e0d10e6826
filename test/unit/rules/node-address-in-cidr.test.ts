import { flannelNode, node, podCIDRs } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const n1 = flannelNode("n1", ["10.244.1.0/24"]);

describeRule("node-address-in-cidr", {
  flags: {
    "the node with the address, not the one with the range": [
      [n1, flannelNode("n2", ["10.244.2.0/24"], { addresses: ["10.244.1.9"] })],
      { on: "n2", severity: "error", says: /10.244.1.0.24 of node n1/ },
    ],
    "a node that reports its own CNI interface": [
      [flannelNode("n1", ["10.244.1.0/24"], { addresses: ["10.244.1.0"] })],
      { on: "n1", severity: "error" },
    ],
  },
  accepts: {
    "an address that is no host IP": [flannelNode("n1", ["10.244.1.0/24"], { addresses: ["192.0.2.1", "10.244.1.1"] })],
    "GKE's IPv6 address at the start of the node's own range": [
      flannelNode("n1", ["10.244.1.0/24", "2001:db8:0:1::/112"], { addresses: ["192.0.2.1", "2001:db8:0:1::"] }),
    ],
  },
  skips: {
    "where the CNI ignores podCIDRs": [
      [
        node("n1", ["10.244.1.9"], {
          spec: podCIDRs("10.244.1.0/24"),
          annotations: { "projectcalico.org/IPv4Address": "10.244.1.9/16" },
        }),
      ],
      { code: "not-applicable" },
    ],
  },
});
