import {
  advertisement,
  balanced,
  calicoCluster,
  calicoPool,
  calicoReservation,
  ciliumCluster,
  flannelConfig,
  flannelPod,
  kubeVIPPod,
  metalLBPool,
  speaker,
  whereaboutsNetwork,
  whereaboutsPool,
} from "../../support/networks.ts";
import { flannelNode, node, NOW, pod, service, serviceCIDR } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const balancer = (range, address) => [
  speaker(),
  advertisement(),
  metalLBPool("lan", [range]),
  balanced("web", address, { pool: "lan" }),
];
const wide = calicoCluster().map((each) => (each.kind === "IPPool" ? calicoPool("default", "0.0.0.0/0") : each));
const inner = (spec) => calicoPool("inner", "10.244.0.64/26", spec, { creationTimestamp: NOW });
const lan = (severity, says) => ({ on: "metallb-system/lan", severity, says });

describeRule("pool-overlap", {
  flags: {
    "a load balancer's pool in a node's range where the cluster CIDR is hidden": [
      [flannelNode("n1", ["10.244.1.0/24"]), ...balancer("10.244.1.16/28", "10.244.1.17")],
      lan("warning", /overlaps 10.244.1.0\/24 of node n1/),
    ],
    "a load balancer's pool far out in Cilium's default": [
      [...ciliumCluster({ "cluster-pool-ipv4-cidr": "10.0.0.0/8" }), ...balancer("10.200.0.0/28", "10.200.0.1")],
      lan("info"),
    ],
    "the control plane's address given to a Service": [
      [
        node("n1"),
        kubeVIPPod({ address: "203.0.113.1", cp_enable: "true" }),
        ...balancer("203.0.113.0/28", "203.0.113.1"),
      ],
      lan("warning", /control plane's address 203.0.113.1/),
    ],
    "two pools of Calico, on the newer": [
      [...calicoCluster(), inner()],
      { on: "inner", severity: "warning", says: /overlaps Calico's pool default/ },
    ],
    "the same while one is disabled": [
      [...calicoCluster(), inner({ disabled: true })],
      { on: "inner", severity: "info" },
    ],
    "a load balancer's pool inside the pods'": [
      [...calicoCluster(), ...balancer("10.244.9.0/28", "10.244.9.1")],
      lan("warning", /given out twice/),
    ],
    "a load balancer's pool inside the Service range": [
      [node("n1"), serviceCIDR(["10.96.0.0/12"]), ...balancer("10.100.0.0/28", "10.100.0.1")],
      lan("warning"),
    ],
    "a load balancer's pool that holds a node's address": [
      [node("n1"), ...balancer("192.0.2.0/28", "192.0.2.9")],
      lan("info", /192.0.2.1 of node n1/),
    ],
    "a wide pod pool around the Service range": [
      [...ciliumCluster({ "cluster-pool-ipv4-cidr": "10.0.0.0/8" }), serviceCIDR(["10.96.0.0/12"])],
      { on: "kube-system/cilium-config", severity: "info", says: /the Service range/ },
    ],
    "a wide pod pool around the nodes and their load balancer": [
      [...wide, ...balancer("192.0.2.96/28", "192.0.2.97")],
      { on: ["metallb-system/lan", "default"], severity: "info", says: /works until/ },
    ],
    "a CNI's pool that overlaps a reserved network": [
      calicoCluster(),
      {
        args: ["--reserved=office=192.168.0.0/16", "--reserved=vpn=10.244.200.0/24", "--cluster-cidr=10.244.0.0/16"],
        on: "default",
        severity: "warning",
        says: /overlaps the reserved network vpn \(10.244.200.0\/24\)\./,
      },
    ],
    "the Service range, in the second family of a reserved network": [
      [node("n1"), serviceCIDR(["10.96.0.0/16", "fd00:96::/112"])],
      {
        args: ["--reserved=vpn=10.8.0.0/16,fd00::/8"],
        on: "kubernetes",
        severity: "warning",
        reported: ["fd00:96::/112"],
      },
    ],
    "the cluster CIDR in a reserved network once, and not its podCIDRs or Flannel's copy": [
      [flannelNode("n1", ["10.244.1.0/24"]), flannelPod(), flannelConfig({ Network: "10.244.0.0/16" })],
      { args: ["--reserved=vpc=10.0.0.0/8", "--cluster-cidr=10.244.0.0/16"], on: "10.244.0.0/16", severity: "warning" },
    ],
    "a cluster CIDR in a reserved network before any node has a part of it": [
      [node("n1")],
      { args: ["--reserved=vpc=10.0.0.0/8", "--cluster-cidr=10.244.0.0/16"], on: "10.244.0.0/16", severity: "warning" },
    ],
    "a node's range in a reserved network where the cluster CIDR is hidden": [
      [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n2", ["10.244.2.0/24"])],
      { args: ["--reserved=vpn=10.244.2.128/25"], on: "10.244.2.0/24", severity: "warning", says: /range of node n2/ },
    ],
    "pods and Services in reserved networks where no range is known": [
      [
        node("n1"),
        pod("a", ["100.64.0.2"]),
        pod("b", ["100.64.0.3"]),
        pod("c", ["192.0.2.1"], { hostNetwork: true }),
        service("web", ["10.100.0.5"]),
      ],
      {
        args: ["--reserved=vpn=100.64.0.0/10,10.0.0.0/8,192.0.2.0/24"],
        on: ["10.0.0.0/8", "100.64.0.0/10"],
        severity: "warning",
        says: /a Service has 10.100.0.5/,
      },
    ],
  },
  skips: {
    "against a reserved network where the Service range is hidden": [
      calicoCluster(),
      { args: ["--reserved=vpn=10.8.0.0/16"], code: "unknown-fact", says: /Service range is unknown/ },
    ],
  },
  accepts: {
    "a reserved network that holds the nodes, and one that only borders on a pool": [
      [...calicoCluster(), serviceCIDR(["10.96.0.0/16"])],
      { args: ["--reserved=vpc=192.0.2.0/24", "--reserved=vpn=10.245.0.0/16"] },
    ],
    "a load balancer's pool that Calico has reserved": [
      ...calicoCluster(),
      calicoReservation("lan", "10.244.9.0/28"),
      ...balancer("10.244.9.0/28", "10.244.9.1"),
    ],
    "the cluster CIDR and Flannel's copy of it": [
      [flannelNode("n1", ["10.244.1.0/24"]), flannelPod(), flannelConfig({ Network: "10.244.0.0/16" })],
      { args: ["--cluster-cidr=10.244.0.0/16"] },
    ],
    "the cluster CIDR and Calico's copy of it": [calicoCluster(), { args: ["--cluster-cidr=10.244.0.0/16"] }],
    "two ServiceCIDRs": [node("n1"), serviceCIDR(["10.96.0.0/16"]), serviceCIDR(["10.96.0.0/12"], "wider")],
    "two secondary networks": [
      node("n1"),
      whereaboutsNetwork("a"),
      whereaboutsNetwork("b", { network_name: "blue" }),
      whereaboutsPool({ 1: "x" }),
      whereaboutsPool({ 1: "y" }, { prefix: "blue-" }),
    ],
    "a pool of Calico that nothing uses, around the nodes": [...calicoCluster(), calicoPool("spare", "192.0.0.0/16")],
  },
});
