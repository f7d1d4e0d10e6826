import { describeNetwork } from "../../support/network-tables.ts";
import {
  azureOverlay,
  azureSubnet,
  nodeNetworkConfig,
  openShiftNetwork,
  ovnCluster,
  ovnNode,
} from "../../support/networks.ts";
import { configMap, node, ownedBy, pod, serviceCIDR } from "../../support/objects.ts";

const base = ovnCluster();
const plainNodes = [node("n1"), node("n2", ["192.0.2.2"])];
const overlay = [...plainNodes, nodeNetworkConfig("n1", azureOverlay("10.244.1.0/24")), pod("a", ["10.244.1.5"])];

describeNetwork("OVN", {
  finds: {
    "two nodes with one subnet": [
      [...base, ovnNode("n3", ["10.128.2.0/23"])],
      ["error node-cidr-overlap n2", "error node-cidr-overlap n3"],
      /drain node n3/,
    ],
    "a node that a full cluster network has left out": [
      [...base, openShiftNetwork("10.128.0.0/22"), ovnNode("n3")],
      ["error pool-exhausted cluster", "error node-cidr-missing n3"],
      /2 of 2 \/23 blocks/,
    ],
    "a full network from upstream's ConfigMap": [
      [...base, configMap("ovn-kubernetes/ovn-config", { net_cidr: "10.128.0.0/22/23" })],
      ["warning pool-exhausted ovn-kubernetes/ovn-config"],
      /A new node gets no range/,
    ],
    "a pod outside its node's subnet": [
      [...base, pod("web", ["10.128.2.9"])],
      ["warning pod-ip-outside-cidr web"],
      /OVN gives node n1/,
    ],
    "a pod with the management port's address": [
      [...base, pod("web", ["10.128.0.2"])],
      ["error pod-ip-duplicate web"],
      /management port on node n1/,
    ],
    "a node inside the join subnet": [
      [...base, ovnNode("n3", ["10.128.4.0/23"], { addresses: ["100.64.7.3"] })],
      ["warning pool-overlap 100.64.0.0/16"],
      /another join subnet/,
    ],
    "a Service range inside the join subnet": [
      [...base, serviceCIDR(["100.64.128.0/20"])],
      ["warning pool-overlap 100.64.0.0/16"],
      /overlaps the Service range/,
    ],
  },
  accepts: {
    "a healthy OpenShift": [...base, openShiftNetwork()],
    "a subnet written without a list": [ovnNode("n1", "10.128.0.0/23"), pod("a", ["10.128.0.5"])],
    "equal subnets of other networks": ["n1", "n2"].map((name, n) =>
      ovnNode(name, undefined, {
        annotations: {
          "k8s.ovn.org/node-subnets": JSON.stringify({ default: [`10.128.${n * 2}.0/23`], blue: ["10.7.0.0/24"] }),
        },
      }),
    ),
    "a Windows node without a subnet": [
      ...base,
      node("n3", ["192.0.2.3"], { labels: { "kubernetes.io/os": "windows" } }),
    ],
    "a migrated virtual machine": [
      ...base,
      pod("vm", ["10.128.2.9"], {
        labels: { "kubevirt.io": "virt-launcher" },
        meta: ownedBy("VirtualMachineInstance", "vm"),
      }),
    ],
    "a malformed annotation": [...base, ovnNode("n3", undefined, { annotations: { "k8s.ovn.org/node-subnets": "{" } })],
  },
});

describeNetwork("Azure CNI", {
  finds: {
    "two nodes with one overlay range": [
      [...overlay, nodeNetworkConfig("n2", azureOverlay("10.244.1.0/24"))],
      ["error node-cidr-overlap n1", "error node-cidr-overlap n2"],
      /Azure CNI/,
    ],
    "a node without an overlay range": [
      [...overlay, nodeNetworkConfig("n2")],
      ["error node-cidr-missing n2"],
      /no range/,
    ],
    "a pod without one of its node's addresses": [
      [
        ...plainNodes,
        nodeNetworkConfig("n1", azureSubnet(["10.241.0.5"])),
        pod("a", ["10.241.0.5"]),
        pod("web", ["10.241.0.6"]),
      ],
      ["warning pod-ip-outside-cidr web"],
      /10.241.0.6/,
    ],
    "a subnet that Azure says is full": [
      [...plainNodes, nodeNetworkConfig("n1", azureSubnet(["10.241.0.5"], { status: "NCUpdateSubnetFullError" }))],
      ["warning pool-exhausted 10.241.0.0/24"],
      /NCUpdateSubnetFullError/,
    ],
  },
  accepts: {
    "a healthy overlay": overlay,
    "the configuration of a node that is gone": [...overlay, nodeNetworkConfig("n3", azureOverlay("10.244.1.0/24"))],
    "a pod subnet that the nodes share, with few addresses for each": [
      node("n1", ["10.241.0.4"], { status: { capacity: { pods: "250" } } }),
      nodeNetworkConfig("n1", azureSubnet(["10.241.0.5"])),
      pod("a", ["10.241.0.5"]),
    ],
    "blocks of a pod subnet": [
      ...plainNodes,
      nodeNetworkConfig("n1", azureSubnet(["10.241.0.32/28"], { type: "vnetblock", primaryIP: "10.241.0.16/28" })),
      pod("a", ["10.241.0.17"]),
      pod("b", ["10.241.0.33"]),
    ],
  },
});
