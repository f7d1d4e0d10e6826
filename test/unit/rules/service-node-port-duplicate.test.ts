import { service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const exposed = (id, n, ports, spec) => service(id, [`10.96.0.${n}`], { type: "NodePort", ports, ...spec });
const port = (nodePort, protocol = "TCP") => ({ port: 53, nodePort, protocol });

describeRule("service-node-port-duplicate", {
  flags: {
    "one number in two namespaces and protocols": [
      [exposed("a", 5, [port(30053)]), exposed("shop/b", 6, [port(30053, "UDP")])],
      { on: ["a", "shop/b"], severity: "error", reported: ["30053"] },
    ],
    "a health check's port": [
      [exposed("a", 5, [port(30053)]), exposed("b", 6, [port(30054)], { healthCheckNodePort: 30053 })],
      { on: ["a", "b"], severity: "error" },
    ],
  },
  accepts: {
    "one Service with two protocols": [exposed("dns", 5, [port(30053), port(30053, "UDP")])],
    "load balancers without node ports": [
      [5, 6].map((n) =>
        exposed(`lb${n}`, n, [port(0)], { type: "LoadBalancer", allocateLoadBalancerNodePorts: false }),
      ),
      { besides: ["info service-load-balancer-pending lb5", "info service-load-balancer-pending lb6"] },
    ],
    "a port outside the default range": [exposed("a", 5, [port(80)])],
  },
});
