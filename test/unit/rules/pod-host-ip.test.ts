import { condition, external, node, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ips = ["10.244.0.5"];
const dual = ["192.0.2.1", "2001:db8::1"];

describeRule("pod-host-ip", {
  flags: {
    "the node's former address": [
      [node("n1"), pod("web", ips, { hostIPs: ["192.0.2.99"] })],
      { on: "web", severity: "warning", reported: ["192.0.2.99"], computed: ["192.0.2.1"] },
    ],
    "hostIPs without the second family": [
      [node("n1", dual), pod("web", ips, { hostIPs: ["192.0.2.1"] })],
      { on: "web", severity: "warning", computed: dual },
    ],
    "hostIPs in the wrong order": [
      [node("n1", dual), pod("web", ips, { hostIPs: dual.toReversed() })],
      { on: "web", severity: "warning", computed: dual },
    ],
    "garbage in hostIP beside right hostIPs": [
      [node("n1"), pod("web", ips, { hostIPs: ["192.0.2.1"], status: { hostIP: "<nil>" } })],
      { on: "web", severity: "warning", reported: ["<nil>"], computed: ["192.0.2.1"] },
    ],
  },
  accepts: {
    "hostIP alone on a dual-stack node": [node("n1", dual), pod("web", ips, { status: { hostIP: "192.0.2.1" } })],
    "an ExternalIP as the second host IP": [
      node("n1", [external("203.0.113.7"), "2001:db8::1"]),
      pod("web", ips, { hostIPs: ["2001:DB8:0::1", "203.0.113.7"] }),
    ],
    "a pod on an unreachable node": [
      [node("n1", dual, { ready: condition("Ready", "Unknown") }), pod("web", ips, { hostIPs: ["192.0.2.99"] })],
      { besides: ["warning node-down n1"] },
    ],
    "a pod on a virtual node": [
      node("n1", dual, { labels: { type: "virtual-kubelet" } }),
      pod("web", ips, { hostIPs: ["192.0.2.99"] }),
    ],
  },
  skips: {
    "without nodes": [[pod("web", ips, { hostIPs: ["192.0.2.99"] })], { code: "not-in-input", says: /no nodes/ }],
  },
});
