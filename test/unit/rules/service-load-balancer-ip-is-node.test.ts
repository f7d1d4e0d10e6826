import { condition, configMap, node, pod, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { balancer, nodes } from "../../support/serving.ts";

const mode = (name) => configMap("kube-system/kube-proxy", { "config.conf": `mode: ${name}` });
const onNode = (options, ingress = "192.0.2.2") => balancer("lb/web", 5, [ingress], options);
const ofPool = { annotations: { "metallb.universe.tf/ip-allocated-from-pool": "lan" } };
const as = (severity, says) => ({ on: "lb/web", severity, says });
const svclb = pod("lb/svclb-web", ["10.244.0.5"], {
  labels: { "svccontroller.k3s.cattle.io/svcname": "web", app: "lb/web" },
});

describeRule("service-load-balancer-ip-is-node", {
  flags: {
    "any IP under IPVS": [[...nodes, onNode(), mode("ipvs")], as("error", /192.0.2.2 of node n2/)],
    "an unreachable node": [[node("n1"), node("n2", ["192.0.2.2"], unreachable), onNode(), mode("ipvs")], as("error")],
    "an IP of MetalLB's": [[...nodes, onNode(ofPool)], as("warning", /from the pool lan/)],
    "an IP of Cilium's": [
      [...nodes, onNode({ conditions: [condition("cilium.io/IPAMRequestSatisfied", "True")] })],
      as("warning"),
    ],
    "a cluster of one node": [[nodes[1], onNode(ofPool), mode("ipvs")], as("info")],
  },
  accepts: {
    "a Service that kube-proxy skips, even under IPVS": [
      ...nodes,
      onNode({ labels: { "service.kubernetes.io/service-proxy-name": "other" } }),
      mode("ipvs"),
    ],
    "an IP that no pool gave": [...nodes, onNode(), mode("iptables")],
    "ServiceLB, even under IPVS": [...nodes, onNode(), mode("ipvs"), svclb],
    "k3s, whose mode is hidden": [
      node("n2", ["192.0.2.2"], { annotations: { "k3s.io/node-args": '["server"]' } }),
      onNode(),
    ],
    "Cilium's node IPAM": [...nodes, onNode({ spec: { loadBalancerClass: "io.cilium/node" } }), mode("ipvs")],
    "an IP that kube-proxy leaves alone": [...nodes, onNode({}, { ip: "192.0.2.2", ipMode: "Proxy" }), mode("ipvs")],
  },
  skips: {
    "without the mode or a pool": [[...nodes, onNode()], { code: "unknown-fact" }],
    "without nodes": [[onNode(ofPool)], { code: "not-in-input" }],
  },
});
