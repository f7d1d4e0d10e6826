import { kubelet } from "../../support/kubelets.ts";
import { external, node } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const hostname = { type: "Hostname", address: "n1" };

describeRule("node-ip-not-primary", {
  flags: {
    "another InternalIP ahead of the node IP": [
      [node("n1", ["192.0.2.2", "192.0.2.1", external("192.0.2.1"), hostname], { nodeIP: "192.0.2.1" })],
      { on: "n1", severity: "error", computed: ["192.0.2.1"], says: /lists 192\.0\.2\.2 as its first InternalIP/ },
    ],
    "a pair in the other order": [
      [node("n1", ["192.0.2.1", "2001:db8::1"], { nodeIP: "2001:db8::1,192.0.2.1" })],
      { on: "n1", severity: "error", computed: ["2001:db8::1", "192.0.2.1"] },
    ],
    "another ExternalIP ahead, which leaves the primary alone": [
      [node("n1", ["192.0.2.1", external("203.0.113.8"), external("203.0.113.7")], { nodeIP: "203.0.113.7" })],
      { on: "n1", severity: "warning", computed: ["203.0.113.7", "192.0.2.1"] },
    ],
    "extras that an old controller keeps, as info": [
      [node("n1", ["192.0.2.1", "2001:db8::1"], { nodeIP: "192.0.2.1" })],
      { on: "n1", severity: "info", computed: ["192.0.2.1"], says: /also lists 2001:db8::1/ },
    ],
    "a kubelet's own pair in the other order, without a cloud provider": [
      [node("n1", ["192.0.2.1", "2001:db8::1"]), kubelet("n1", ["2001:db8::1", "192.0.2.1"])],
      { on: "n1", severity: "error", computed: ["2001:db8::1", "192.0.2.1"], says: /kubelet's log/ },
    ],
    "an address that such a kubelet does not write, as info": [
      [node("n1", ["192.0.2.1", external("203.0.113.7")]), kubelet("n1", ["192.0.2.1"])],
      { on: "n1", severity: "info", computed: ["192.0.2.1"], says: /its kubelet drops/ },
    ],
  },
  accepts: {
    "the kubelet's own flag": [node("n1", ["192.0.2.1", hostname]), kubelet("n1", ["192.0.2.1"])],
    "a cloud's ExternalIP beside that flag": [
      node("n1", ["192.0.2.1", external("203.0.113.7")]),
      kubelet("n1", ["192.0.2.1"], { cloudProvider: "in-tree" }),
    ],
    "another order across types": [
      node("n1", [hostname, external("203.0.113.7"), "192.0.2.1"], { nodeIP: "192.0.2.1" }),
    ],
    "several InternalIPs without an annotation": [node("n1", ["192.0.2.2", "192.0.2.1"])],
  },
});
