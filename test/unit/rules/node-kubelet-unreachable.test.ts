import { forbiddenKubelet, kubelet, noRouteTo, unprofiledKubelet, unreachedKubelet } from "../../support/kubelets.ts";
import { condition, node, secondsAgo, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const TIMEOUT = "dial tcp 192.0.2.1:10250: i/o timeout";
const NO_CERTIFICATE = "remote error: tls: internal error";
const healthy = [node("n2", ["192.0.2.2"]), kubelet("n2")];
const alone = (error, options) => [node("n1", ["192.0.2.1"], options), unreachedKubelet("n1", error)];
const besideHealthy = (error, options) => [...alone(error, options), ...healthy];
const error = (says) => ({ on: "n1", severity: "error", reported: ["192.0.2.1"], says });
const justReady = { ready: condition("Ready", "True", secondsAgo(10)) };

describeRule("node-kubelet-unreachable", {
  flags: {
    "an address that no machine has, even on the only node": [
      alone(noRouteTo("192.0.2.1")),
      error(/Most likely the machine's address has changed under a fixed --node-ip[^]*no route to host/),
    ],
    "the same on a node that has just turned Ready": [alone(noRouteTo("192.0.2.1"), justReady), error(/changed/)],
    "a refused connection": [
      alone("dial tcp 192.0.2.1:10250: connect: connection refused"),
      error(/refuses the connection/),
    ],
    "a name that does not resolve": [
      alone("dial tcp: lookup n1 on 192.0.2.53:53: no such host"),
      error(/--kubelet-preferred-address-types/),
    ],
    "a certificate for another address": [
      alone("tls: failed to verify certificate: x509: certificate is valid for 192.0.2.9, not 192.0.2.1"),
      error(/is not for the node's address/),
    ],
    "a timeout, if another kubelet answers": [besideHealthy(TIMEOUT), error(/or a firewall[^]*1 other kubelet answ/)],
    "a network that the apiserver lacks": [
      besideHealthy("dial tcp 192.0.2.1:10250: connect: network is unreachable"),
      error(/has no route/),
    ],
    "a missing certificate": [besideHealthy(NO_CERTIFICATE), error(/kubectl get csr/)],
    "the same on every kubelet": [alone(NO_CERTIFICATE), error(/has no serving certificate[^]*pending CSR/)],
    "an expired certificate on every kubelet": [alone("x509: certificate has expired"), error(/handshake fails/)],
    ...Object.fromEntries(
      ["connect: no route to host", "connect: connection refused", "i/o timeout"].map((failure) => [
        `a name that resolves to another IP, with ${failure}`,
        [
          alone(`dial tcp 192.0.2.99:10250: ${failure}`),
          error(/^(?![^]*(--node-ip|firewall))[^]*name resolves to 192\.0\.2\.99[^]*\/etc\/hosts/),
        ],
      ]),
    ),
    "a missing certificate on a new node as settling": [
      besideHealthy(NO_CERTIFICATE, justReady),
      { on: "n1", severity: "info" },
    ],
    "another node's kubelet at the address": [
      [node("n1"), kubelet("n1", ["192.0.2.2"], { otherNode: "n2" })],
      error(/leads the apiserver to the kubelet of n2/),
    ],
  },
  accepts: {
    "a kubelet that answers": healthy,
    "one that hides its flags": [node("n1"), unprofiledKubelet("n1")],
    "a node that is down": [
      [node("n1", ["192.0.2.1"], unreachable), ...healthy],
      { besides: ["warning node-down n1"] },
    ],
    "any node, unless kubelets were asked": [node("n1")],
  },
  skips: {
    "where every kubelet times out": [alone(TIMEOUT), { code: "failed", says: /reaches no kubelet.*by design/ }],
    "where the apiserver's tunnel is down": [
      alone("dial tcp 127.0.0.1:8131: connect: connection refused"),
      { code: "failed", says: /reaches no kubelet/ },
    ],
    "on a node that Karpenter is removing": [
      besideHealthy(TIMEOUT, { spec: { taints: [{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }] } }),
      { code: "not-applicable", says: /being removed/ },
    ],
    "without the permission": [[node("n1"), forbiddenKubelet("n1")], { code: "forbidden" }],
    "on a node that a snapshot has not asked": [[node("n1"), ...healthy], { code: "not-in-input" }],
    "if it is named without the flag": [
      [node("n1")],
      { code: "unknown-fact", says: /pass --kubelet/, args: ["--rule=node-kubelet-unreachable"] },
    ],
  },
});
