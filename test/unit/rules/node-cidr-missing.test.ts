import { flannelPod } from "../../support/networks.ts";
import { event, flannelNode, node, pod, secondsAgo, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const n1 = flannelNode("n1", ["10.244.1.0/24"]);
const bare = (options) => node("n2", ["192.0.2.2"], options);

describeRule("node-cidr-missing", {
  flags: {
    "a node left out": [[n1, bare()], { on: "n2", severity: "error", says: /--allocate-node-cidrs/ }],
    "an exhausted range": [
      [n1, bare(), event(bare(), "CIDRNotAvailable")],
      { on: "n2", severity: "error", says: /no block left/ },
    ],
    "Flannel where no node has one": [
      [bare(), flannelPod({ on: "n2" })],
      { on: "n2", severity: "error", says: /nor has any other[^]*--pod-network-cidr/ },
    ],
    "an unreachable node": [[n1, bare(unreachable)], { on: "n2", severity: "error" }],
    "a new node as settling": [[n1, bare({ created: secondsAgo(10) })], { on: "n2", severity: "info" }],
  },
  accepts: {
    "a virtual node": [n1, bare({ labels: { type: "virtual-kubelet" } })],
  },
  skips: {
    "where no node has one": [[node("n1"), bare()], { code: "not-applicable" }],
    "where Flannel serves pods without any": [
      [flannelNode("n1", []), flannelPod(), pod("a", ["10.1.0.5"])],
      { code: "not-applicable" },
    ],
    "on Windows nodes, none of which has one": [
      [n1, bare({ labels: { "kubernetes.io/os": "windows" } })],
      { code: "not-applicable", says: /on Windows/ },
    ],
    "under Calico, despite the event": [
      [n1, bare({ annotations: { "projectcalico.org/IPv4Address": "" } }), event(bare(), "CIDRNotAvailable")],
      { code: "not-applicable" },
    ],
  },
});
