import { node, pod, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

describeRule("pod-ip-missing", {
  flags: {
    "a running pod without an IP": [
      [node("n1"), pod("web")],
      { on: "web", severity: "error", reported: [], says: /Restart the kubelet on n1/ },
    ],
    "a hostNetwork pod on a node that awaits its cloud": [
      [node("n1", []), pod("agent", [], { hostNetwork: true })],
      { on: "agent", severity: "error", command: "pods", says: /no address to give it[^]*--node-ip/ },
    ],
    "a pod whose node is unread": [[pod("web")], { on: "web", severity: "error" }],
    "a new pod as settling": [
      [node("n1"), pod("web", [], { created: secondsAgo(20) })],
      { on: "web", severity: "info" },
    ],
  },
  accepts: {
    "only the singular field": [node("n1"), pod("web", [], { status: { podIP: "10.244.0.5" } })],
    "a Windows hostNetwork pod that is not HostProcess": [
      node("n1", undefined, { labels: { "kubernetes.io/os": "windows" } }),
      pod("web", [], { hostNetwork: true }),
    ],
    "a pod that the kubelet rejected": [node("n1"), pod("web", [], { status: { phase: "Failed" } })],
    "a pod on a virtual node": [node("n1", [], { labels: { type: "virtual-kubelet" } }), pod("web")],
  },
});
