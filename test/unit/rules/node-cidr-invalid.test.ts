import { node, podCIDRs, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const having = (spec, options) => [node("n1", undefined, { spec, ...options })];

describeRule("node-cidr-invalid", {
  flags: {
    "a length out of range": [
      having(podCIDRs("10.244.1.0/33")),
      { on: "n1", severity: "error", reported: ["10.244.1.0/33"] },
    ],
    "a second entry without a length": [
      having(podCIDRs("10.244.1.0/24", "fd00::"), unreachable),
      { on: "n1", severity: "error", says: /"fd00::"/ },
    ],
    "a podCIDR that is not the first": [
      having({ podCIDR: "fd00::/64", podCIDRs: ["10.244.1.0/24", "fd00::/64"] }),
      { on: "n1", severity: "error", says: /not the first/ },
    ],
  },
  accepts: {
    "the node whose range another one merely lists": [
      [
        ...having({ podCIDR: "10.244.1.0/24", podCIDRs: ["10.244.2.0/24"] }),
        node("n2", ["192.0.2.2"], { spec: podCIDRs("10.244.2.0/24") }),
      ],
      { besides: ["error node-cidr-invalid n1"] },
    ],
    "only the singular field": having({ podCIDR: "10.244.1.0/24" }),
    "host bits": having(podCIDRs("10.244.1.7/24")),
    "IPv6 first on an IPv4 node": having(podCIDRs("fd00::/64", "10.244.1.0/24")),
  },
});
