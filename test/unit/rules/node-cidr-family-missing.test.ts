import { flannelNode } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const dual = flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"]);

describeRule("node-cidr-family-missing", {
  flags: {
    "a node from before the conversion": [
      [dual, flannelNode("n2", ["10.244.2.0/24"])],
      { on: "n2", severity: "warning", says: /no IPv6 podCIDR[^]*drain node n2/ },
    ],
    "one that would get no second block, pointing at the flag": [
      [dual, flannelNode("n2", ["10.244.2.0/24"])],
      {
        on: "n2",
        severity: "warning",
        args: ["--cluster-cidr=10.244.0.0/16"],
        says: /has no IPv6 range.*rejoin n1.*--cluster-cidr/,
      },
    ],
  },
  accepts: {
    "either order": [dual, flannelNode("n2", ["fd00:2::/64", "10.244.2.0/24"])],
    "a single-stack cluster": [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n2", ["10.244.2.0/24"])],
    "a second entry that is merely garbled": [
      [dual, flannelNode("n2", ["10.244.2.0/24", "fd00:2::"])],
      { besides: ["error node-cidr-invalid n2"] },
    ],
  },
});
