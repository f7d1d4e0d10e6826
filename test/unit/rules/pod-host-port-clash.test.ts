import { node, pod, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const taking = (hostPort, options) =>
  pod("agent", ["10.244.0.5"], {
    spec: { containers: [{ name: "main", ports: [{ containerPort: 80, hostPort }] }] },
    ...options,
  });
const exposed = (nodePort, protocol, spec) =>
  service("shop/web", ["10.96.0.5"], { type: "NodePort", ports: [{ port: 80, protocol, nodePort }], ...spec });
const clash = { on: "agent", severity: "warning" };

describeRule("pod-host-port-clash", {
  flags: {
    "a node port": [
      [node("n1"), taking(30080), exposed(30080)],
      { ...clash, reported: ["30080/TCP"], says: /Service shop\/web/ },
    ],
    "a node port outside the usual range": [[node("n1"), taking(443), exposed(443)], clash],
    "the port of a health check": [
      [node("n1"), taking(30081), exposed(30080, "UDP", { healthCheckNodePort: 30081 })],
      clash,
    ],
  },
  accepts: {
    "another protocol": [node("n1"), taking(30080), exposed(30080, "UDP")],
    "a finished pod": [node("n1"), taking(30080, { status: { phase: "Succeeded" } }), exposed(30080)],
    ServiceLB: [
      node("n1"),
      taking(30080, { labels: { "svccontroller.k3s.cattle.io/svcname": "web" } }),
      exposed(30080),
    ],
    "an ordinary host port, without any Service": [node("n1"), taking(9100)],
  },
  skips: { "without Services": [[node("n1"), taking(30080)], { code: "not-in-input" }] },
});
