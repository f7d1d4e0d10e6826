import { flannelNode, pod, service, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { byHand } from "../../support/serving.ts";

const nodes = [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n3", ["10.244.3.0/24"])];
const apiServer = (address) => [
  service("kubernetes", ["10.96.0.1"]),
  slice("kubernetes", [address], { manager: "none" }),
];
const cluster = (endpoint, ...more) => [
  ...nodes,
  ...apiServer("198.51.100.1"),
  pod("shop/db", ["10.244.1.5"]),
  service("web", ["10.96.0.5"]),
  byHand([endpoint]),
  ...more,
];

describeRule("service-endpoint-unheld", {
  flags: {
    "an address that no pod has": [
      cluster("10.244.1.77"),
      {
        on: "web",
        severity: "warning",
        says: /range 10.244.1.0\/24 of node n1[^]*edit endpointslice web-x1/,
        args: ["--complete"],
      },
    ],
    "the address of a finished pod": [
      cluster("10.244.1.77", pod("job", ["10.244.1.77"], { status: { phase: "Succeeded" } })),
      { on: "web", severity: "warning" },
    ],
    "a mirrored slice, by its Endpoints": [
      [
        ...cluster("10.244.1.5").slice(0, -1),
        slice("web", ["10.244.1.77"], { manager: "endpointslicemirroring-controller.k8s.io" }),
      ],
      { on: "web", severity: "warning", says: /kubectl edit endpoints web /, args: ["--complete"] },
    ],
  },
  accepts: {
    "a pod of another namespace": cluster("10.244.1.5"),
    "a server outside the podCIDRs": cluster("10.244.200.7"),
    "an address between two podCIDRs": cluster("10.244.2.7"),
    "a node's bridge": cluster("10.244.1.1"),
    "an endpoint that is not ready": cluster({ addresses: ["10.244.1.77"], conditions: { ready: false } }),
    "a CNI that ignores podCIDRs": [cluster("10.244.1.77"), { args: ["--pod-cidrs=ignored"] }],
    "default/kubernetes": [...nodes, pod("shop/db", ["10.244.1.5"]), ...apiServer("10.244.1.77")],
  },
  skips: {
    "without nodes": [cluster("10.244.1.77").slice(nodes.length), { code: "not-in-input", says: /no nodes/ }],
  },
});
