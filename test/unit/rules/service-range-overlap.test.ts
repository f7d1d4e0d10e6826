import { flannelNode, node, pod, service, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const n1 = flannelNode("n1", ["10.244.1.0/24"]);

describeRule("service-range-overlap", {
  flags: {
    "a pod's IP, in another namespace": [
      [n1, pod("shop/db", ["10.244.1.5"]), service("web", ["10.244.1.5"])],
      { on: "web", severity: "error", says: /IP of pod shop.db/ },
    ],
    "a node's IP": [
      [node("n1"), service("web", ["192.0.2.1"])],
      { on: "web", severity: "error", says: /IP of node n1/ },
    ],
    "an IP that a pod could get": [
      [n1, service("web", ["10.244.1.5"])],
      { on: "web", severity: "warning", says: /podCIDR of node n1/ },
    ],
    "the API's Service, which cannot move": [
      [n1, service("kubernetes", ["10.244.1.1"])],
      { on: "kubernetes", severity: "warning", says: /cannot take another IP/ },
    ],
  },
  accepts: {
    "a podCIDR that the CNI ignores": [[n1, service("web", ["10.244.1.5"])], { args: ["--pod-cidrs=ignored"] }],
    "a finished pod's IP": [
      node("n1"),
      pod("job", ["10.96.0.5"], { status: { phase: "Succeeded" } }),
      service("web", ["10.96.0.5"]),
    ],
    "an unreachable node's IP": [
      [node("n1", ["10.96.0.5"], unreachable), service("web", ["10.96.0.5"])],
      { besides: ["warning node-down n1"] },
    ],
    "a load balancer on a node's IP": [
      n1,
      {
        ...service("web", ["10.96.0.5"], { type: "LoadBalancer" }),
        status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
      },
    ],
  },
  skips: {
    "without nodes": [[service("web", ["10.96.0.5"])], { code: "not-in-input" }],
  },
});
