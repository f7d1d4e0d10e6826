import { kubelet } from "../../support/kubelets.ts";
import { condition, node, uninitialized } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const withNodeIP = (nodeIP, says, spec) => [
  [node("n1", ["192.0.2.1"], { nodeIP, spec })],
  { on: "n1", severity: "error", reported: [nodeIP], says },
];

describeRule("node-ip-invalid", {
  flags: {
    "empty text": withNodeIP("", /"" is not an IP.*no longer updated/),
    "a space after the comma on a new node": withNodeIP("192.0.2.1, 2001:db8::1", /stays uninitialized/, uninitialized),
    "two IPs of one family": withNodeIP("192.0.2.1,192.0.2.2", /one family/),
    "three IPs": withNodeIP("192.0.2.1,2001:db8::1,192.0.2.2", /more than two/),
    "an unspecified address in a pair": withNodeIP("192.0.2.1,::", /may not include/),
    "a flag that the kubelet ignores": [
      [node("n1"), kubelet("n1", [], { hasIgnoredNodeIP: true })],
      { on: "n1", severity: "warning", reported: [], says: /ignores its --node-ip/ },
    ],
    "a flag of which it ignores a part": [
      [node("n1"), kubelet("n1", ["192.0.2.1"], { hasIgnoredNodeIP: true })],
      { on: "n1", severity: "warning", reported: ["192.0.2.1"], says: /ignores a part of/ },
    ],
  },
  accepts: {
    "no annotation": [node("n1")],
    "a pair on an old release": [
      node("n1", ["192.0.2.1", "2001:db8::1"], { nodeIP: "192.0.2.1,2001:db8::1", version: "v1.24.3" }),
    ],
    "anything on an unreachable node": [
      [node("n1", ["192.0.2.1"], { nodeIP: "junk", ready: condition("Ready", "Unknown") })],
      { besides: ["warning node-down n1"] },
    ],
  },
});
