import { forbiddenKubelet, kubelet, unprofiledKubelet } from "../../support/kubelets.ts";
import { external, node, secondsAgo, uninitialized } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

describeRule("node-ip-unmatched", {
  flags: {
    "a node IP that the node does not list": [
      [node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.9" })],
      { on: "n1", severity: "error", reported: ["192.0.2.1"], computed: ["192.0.2.9"] },
    ],
    "half of a pair": [
      [node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.1,2001:DB8::1" })],
      { on: "n1", severity: "error", computed: ["192.0.2.1", "2001:db8::1"], says: /asks for 2001:db8::1 with/ },
    ],
    "what may be a leftover before 1.26": [
      [node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.9", version: "v1.25.3+k3s1" })],
      { on: "n1", severity: "warning", computed: ["192.0.2.9"], says: /kubectl annotate node n1 \S+provided-node-ip-/ },
    ],
    "a four-minute-old node as settling": [
      [node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.9", created: secondsAgo(240) })],
      { on: "n1", severity: "info", computed: ["192.0.2.9"] },
    ],
    "a kubelet's own flag, without a cloud provider": [
      [node("n1"), kubelet("n1", ["192.0.2.9"])],
      {
        on: "n1",
        severity: "error",
        computed: ["192.0.2.9"],
        says: /interfaces\. [^]*command line .* --node-ip=192\.0\.2\.9/,
      },
    ],
    "a flag with another node's address, without the advice to add that to an interface": [
      [node("n1"), node("n2", ["192.0.2.2"]), kubelet("n1", ["192.0.2.2"]), kubelet("n2", ["192.0.2.2"])],
      {
        on: "n1",
        severity: "error",
        computed: ["192.0.2.2"],
        says: /^(?![^]*to an interface)[^]*machine of n2 now has the address of n1/,
      },
    ],
    "a kubelet's own flag, which it has not passed on to its cloud": [
      [node("n1", undefined, { nodeIP: "192.0.2.1" }), kubelet("n1", ["192.0.2.9"], { cloudProvider: "external" })],
      { on: "n1", severity: "error", computed: ["192.0.2.9"], says: /a cloud provider one that the cloud lacks/ },
    ],
    "an annotation that the kubelet confirms, as an error before 1.26 too": [
      [
        node("n1", undefined, { nodeIP: "192.0.2.9", version: "v1.25.3" }),
        kubelet("n1", ["192.0.2.9"], { cloudProvider: "external" }),
      ],
      { on: "n1", severity: "error", computed: ["192.0.2.9"], says: /the cloud controller refuses/ },
    ],
    "an annotation that is not the kubelet's": [
      [node("n1", undefined, { nodeIP: "192.0.2.9" }), kubelet("n1", [], { cloudProvider: "external" })],
      { on: "n1", severity: "error", computed: ["192.0.2.9"], says: /Remove the annotation[^]*has no --node-ip/ },
    ],
  },
  accepts: {
    "a flag that only picks a family": [node("n1", ["2001:db8::1"]), kubelet("n1", ["::"])],
    "a kubelet without the flag": [node("n1"), kubelet("n1")],
    "the annotation of a kubelet that hides its flags": [
      node("n1", undefined, { nodeIP: "192.0.2.1" }),
      unprofiledKubelet("n1"),
    ],
    "another spelling": [node("n1", ["2001:db8:0::1"], { nodeIP: "2001:DB8::1" })],
    "a match with only an ExternalIP": [node("n1", ["192.0.2.1", external("203.0.113.7")], { nodeIP: "203.0.113.7" })],
    "a node without a host IP": [
      [node("n1", [], { nodeIP: "192.0.2.9" })],
      { besides: ["error node-address-missing n1"] },
    ],
    "addresses that the kubelet has seeded itself": [
      [node("n1", ["192.0.2.1"], { nodeIP: "192.0.2.1", spec: uninitialized })],
      { besides: ["error node-uninitialized n1"] },
    ],
  },
  skips: {
    "if the kubelet hides its flags": [[node("n1"), unprofiledKubelet("n1")], { code: "not-applicable" }],
    "if it may not be asked": [[node("n1"), forbiddenKubelet("n1")], { code: "forbidden" }],
    "with the flag of another node's kubelet": [
      [node("n1"), kubelet("n1", ["192.0.2.2"], { otherNode: "n2" })],
      { code: "unknown-fact", says: /another node's kubelet/ },
    ],
    "with a flag that a bundle has redacted": [[node("n1"), kubelet("n1", ["***HIDDEN***"])], { code: "not-in-input" }],
  },
});
