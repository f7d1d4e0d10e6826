import { kubeVIPPod } from "../../support/networks.ts";
import { node, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const vip = kubeVIPPod({ address: "192.0.2.100", cp_enable: "true" });
const n2 = (options) => node("n2", ["192.0.2.100"], options);

describeRule("node-address-is-vip", {
  flags: {
    "a node that reports the address": [
      [node("n1"), vip, n2()],
      { on: "n2", severity: "error", says: /--node-ip[^]*kube-system\/kube-vip-n1/ },
    ],
    "the older variable": [
      [node("n1"), kubeVIPPod({ vip_address: "192.0.2.100", cp_enable: "true" }), n2()],
      { on: "n2", severity: "error" },
    ],
    "a node that has become unreachable": [[node("n1"), vip, n2(unreachable)], { on: "n2", severity: "error" }],
  },
  accepts: {
    "the address after the node's own": [node("n1", ["192.0.2.1", "192.0.2.100"]), vip],
    "a kube-vip that serves only Services": [
      node("n1"),
      kubeVIPPod({ address: "192.0.2.100", cp_enable: "false" }),
      n2(),
    ],
  },
});
