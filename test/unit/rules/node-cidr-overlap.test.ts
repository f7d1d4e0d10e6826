import { flannelNode, NOW, secondsAgo, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const n1 = flannelNode("n1", ["10.244.1.0/24"]);

describeRule("node-cidr-overlap", {
  flags: {
    "one block twice, advising on the newer node": [
      [flannelNode("n0", ["10.244.1.0/24"], { created: secondsAgo(5) }), n1],
      { on: ["n0", "n1"], severity: "error", says: /drain node n0/ },
    ],
    "blocks inside a larger one": [
      [n1, flannelNode("n2", ["10.244.0.0/23"]), flannelNode("n3", ["10.244.0.0/25"])],
      { on: ["n1", "n2", "n3"], severity: "error" },
    ],
    "a dead node that is being deleted": [
      [n1, flannelNode("n2", ["10.244.1.0/24"], { ...unreachable, meta: { deletionTimestamp: NOW } })],
      { on: ["n1", "n2"], severity: "error", says: /^(?![^]*drain)[^]*Node n2 is being deleted/ },
    ],
    "as a warning where podCIDRs are ignored": [
      [n1, flannelNode("n2", ["10.244.1.0/24"])],
      { on: ["n1", "n2"], severity: "warning", args: ["--pod-cidrs=ignored"] },
    ],
  },
  accepts: {
    "neighbours of mixed sizes": [n1, flannelNode("n2", ["10.244.2.0/23"]), flannelNode("n3", ["10.244.0.128/25"])],
    "a virtual node": [n1, flannelNode("n2", ["10.244.0.0/16"], { labels: { type: "virtual-kubelet" } })],
  },
});
