import { forbiddenKubelet, kubelet, unprofiledKubelet } from "../../support/kubelets.ts";
import { node, pod, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const v4First = ["10.244.0.5", "fd00::5"];
const v6First = ["fd00::5", "10.244.0.5"];
const other = (name, leading, n, options) =>
  pod(name, leading === 4 ? [`10.244.0.${n}`, `fd00::${n}`] : [`fd00::${n}`, `10.244.0.${n}`], options);
const k3s = (...args) =>
  node("n1", ["192.0.2.1"], { annotations: { "k3s.io/node-args": JSON.stringify(["agent", ...args]) } });
const annotated = node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.1" });
const pair = (providerID) => node("n1", ["2001:db8::1", "192.0.2.1"], { spec: { providerID } });

describeRule("pod-ip-order", {
  flags: {
    "a pod against the annotation, in canonical form": [
      [annotated, pod("web", ["FD00:0::5", "10.244.0.5"])],
      {
        on: "web",
        severity: "error",
        reported: ["FD00:0::5", "10.244.0.5"],
        computed: v4First,
        says: /provided-node-ip.*\(known\)/,
      },
    ],
    "a pod against k3s's kubelet argument, which outranks k3s's own flag": [
      [k3s("--node-ip", "192.0.2.1", "--kubelet-arg", "--node-ip=::"), pod("web", v4First)],
      { on: "web", severity: "error", computed: v6First },
    ],
    "a pod against k3s's own flag": [
      [k3s("--node-ip", "2001:db8::1,192.0.2.1"), pod("web", v4First)],
      { on: "web", severity: "warning", computed: v6First },
    ],
    "a pod against the pair on a node without a provider": [
      [pair(), pod("web", v4First)],
      { on: "web", severity: "warning", computed: v6First, says: /Pass --kubelet.*--exec[^]*\(inferred\)/ },
    ],
    "a pod against the pair on a kind node": [
      [pair("kind://docker/kind/n1"), pod("web", v4First)],
      { on: "web", severity: "warning", computed: v6First },
    ],
    "only as info where a cloud orders the addresses": [
      [pair("aws:///i-1"), pod("web", v4First)],
      { on: "web", severity: "info", computed: v6First },
    ],
    "only as info on an IPv6 node that may lack the flag": [
      [node("n1", ["2001:db8::1"]), pod("web", v4First)],
      { on: "web", severity: "info", computed: v6First, says: /may be intended/ },
    ],
    "the minority, even where it follows the host IP": [
      [node("n1"), pod("web", v4First), other("a", 6, 6), other("shop/b", 6, 7)],
      { on: "web", severity: "warning", computed: v6First },
    ],
    "the side against the host IP in a tie, in which finished pods have no say": [
      [node("n1"), pod("web", v6First), other("a", 4, 6), other("done", 6, 7, { status: { phase: "Succeeded" } })],
      { on: "web", severity: "warning", computed: v4First },
    ],
    "a pod on a 1.20 kubelet, which cannot sort": [
      [node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.1", version: "v1.20.1" }), pod("web", v6First)],
      { on: "web", severity: "error", computed: v4First, says: /Upgrade it to 1\.21/ },
    ],
    "a new pod as settling": [
      [annotated, pod("web", v6First, { created: secondsAgo(10) })],
      { on: "web", severity: "info", computed: v4First },
    ],
    "a pod against the kubelet's own flag, which outranks the annotation": [
      [annotated, kubelet("n1", ["::"]), pod("web", v4First)],
      { on: "web", severity: "error", computed: v6First, says: /command line .* --node-ip=:: \(known\)/ },
    ],
    "IPv6 first under a kubelet that has no flag": [
      [node("n1", ["2001:db8::1"]), kubelet("n1"), pod("web", v6First)],
      { on: "web", severity: "error", computed: v4First, says: /has no --node-ip, and so puts IPv4 first/ },
    ],
    "what it can infer if the kubelet hides its flags, without asking for --kubelet again": [
      [pair(), unprofiledKubelet("n1"), pod("web", v4First)],
      { on: "web", severity: "warning", computed: v6First, says: /^On n1, check/m },
    ],
  },
  accepts: {
    "IPv4 first on an IPv6 node whose kubelet has no flag": [
      node("n1", ["2001:db8::1"]),
      kubelet("n1"),
      pod("web", v4First),
    ],
    "the preferred order": [annotated, pod("web", v4First)],
    "a single IP of the other family": [annotated, pod("web", ["fd00::5"])],
    "a hostNetwork pod in another order": [pair(), pod("agent", ["192.0.2.1", "2001:db8::1"], { hostNetwork: true })],
    "a finished pod": [annotated, pod("job", v6First, { status: { phase: "Failed" } })],
    "IPv4 first with k3s's node-ip=0.0.0.0": [
      k3s("--node-ip", "2001:db8::1", "--kubelet-arg=node-ip=0.0.0.0"),
      pod("web", v4First),
    ],
    "k3s arguments that are not JSON": [
      node("n1", ["192.0.2.1"], { annotations: { "k3s.io/node-args": "[oops" } }),
      pod("web", v4First),
    ],
  },
  skips: {
    "if the kubelet may not be asked": [[pair(), forbiddenKubelet("n1"), pod("web", v6First)], { code: "forbidden" }],
    "without nodes": [[pod("web", v6First)], { code: "not-in-input" }],
    "on a node without addresses": [[node("n1", []), pod("web", v6First)], { code: "unknown-fact" }],
  },
});
