import { describeNetwork } from "../../support/network-tables.ts";
import {
  ciliumCluster,
  ciliumConfig,
  ciliumEndpoint,
  ciliumNodes,
  ciliumPodPool,
  flannelPod,
} from "../../support/networks.ts";
import { flannelNode, node, pod, podCIDRs, service, unreachable } from "../../support/objects.ts";

const base = ciliumCluster();
const withEndpoint = (name, ips, options) => [pod(name, ips, options), ciliumEndpoint(name, ips)];
const oneNode = (ipam, mode, options) => [ciliumConfig({ ipam: mode }), ...ciliumNodes("n1", ipam, options)];
const maxPods = (pods) => ({ status: { capacity: { pods } } });
const cloud = (...ips) => ({
  pool: Object.fromEntries(ips.map((ip) => [ip, { resource: "eni-1" }])),
  podCIDRs: ["10.9.0.0/16"],
});
const multi = (...cidrs) => ({ pools: { allocated: [{ pool: "default", cidrs }] } });

describeNetwork("Cilium", {
  finds: {
    "two nodes with one range": [
      [...base, ...ciliumNodes("n3", ["10.0.2.0/24"])],
      ["error node-cidr-overlap n2", "error node-cidr-overlap n3"],
      /delete its CiliumNode/,
    ],
    "two nodes with one cloud address": [
      [...oneNode(cloud("192.0.2.50"), "eni"), ...ciliumNodes("n2", cloud("192.0.2.50"))],
      ["error node-cidr-overlap n1", "error node-cidr-overlap n2"],
      /192.0.2.50/,
    ],
    "a pod with the router's address": [
      [...base, pod("web", ["10.0.1.200"])],
      ["error pod-ip-duplicate web"],
      /Cilium's router on node n1/,
    ],
    "the same where Cilium is chained": [
      [...ciliumCluster({ "cni-chaining-mode": "generic-veth" }), pod("web", ["10.0.1.201"])],
      ["error pod-ip-duplicate web"],
      /Cilium's health check on node n1/,
    ],
    "a pod outside its node's range": [
      [...base, ...withEndpoint("web", ["10.0.2.9"])],
      ["error pod-ip-outside-cidr web"],
      /gives node n1 10.0.1.0\/24/,
    ],
    "a pod from before Cilium": [
      [...base, pod("web", ["10.244.0.9"])],
      ["warning pod-ip-outside-cidr web"],
      /outside the ranges/,
    ],
    "a pod without one of its node's cloud addresses": [
      [...oneNode(cloud("192.0.2.50", "192.0.2.51"), "eni"), pod("a", ["192.0.2.50"]), pod("web", ["192.0.2.60"])],
      ["error pod-ip-outside-cidr web"],
      /192.0.2.60/,
    ],
    "a node that a full pool has left out": [
      [
        ciliumConfig({ "cluster-pool-ipv4-cidr": "10.0.1.0/24 10.0.2.0/24" }),
        ...base.slice(1),
        ...ciliumNodes("n3", [], { error: "allocator full" }),
      ],
      ["error pool-exhausted kube-system/cilium-config", "error node-cidr-missing n3"],
      /2 of 2 \/24 blocks[^]*Append a further CIDR[^]*allocator full/,
    ],
    "an old error on a node that has its range": [
      oneNode(["10.0.1.0/24"], "cluster-pool", { error: "allocator full" }),
      ["info node-cidr-missing n1"],
      /has its ranges/,
    ],
    "a node without the second family": [
      ciliumCluster({ "enable-ipv6": "true" }),
      ["error node-cidr-missing n1", "error node-cidr-missing n2"],
      /no IPv6 range/,
    ],
    "a range too small for maxPods": [
      oneNode(["10.0.1.0/24"], "cluster-pool", { router: "10.0.1.1", health: "10.0.1.2", ...maxPods("253") }),
      ["warning node-cidr-capacity n1"],
      /IPs for 252/,
    ],
    "an unreachable node inside another's range": [
      [...base, ...ciliumNodes("n3", ["10.0.3.0/24"], { addresses: ["10.0.1.30"], ...unreachable })],
      ["error node-address-in-cidr n3", "warning node-down n3"],
      /10.0.1.0\/24/,
    ],
    "only the death of a node whose router address is in use again": [
      [...base, ...ciliumNodes("n3", ["10.0.3.0/24"], { router: "10.0.2.5", ...unreachable })],
      ["warning node-down n3"],
      /stopped reporting/,
    ],
    "a ClusterIP in a node's range": [
      [...base, service("web", ["10.0.2.77"])],
      ["warning service-range-overlap web"],
      /gives node n2/,
    ],
    "a pod with one family on a node with two": [
      [
        ciliumConfig({ "enable-ipv6": "true" }),
        ...ciliumNodes("n1", ["10.0.1.0/24", "fd00::/120"]),
        ...withEndpoint("web", ["10.0.1.5"]),
      ],
      ["warning pod-ip-family-missing web"],
      /has a range for it/,
    ],
    "the plan without its ConfigMap": [
      [...base.slice(1), ...withEndpoint("web", ["10.0.2.9"])],
      ["error pod-ip-outside-cidr web"],
      /Cilium/,
    ],
    "a full pool among several": [
      [...oneNode(multi("10.5.0.0/24", "10.5.1.0/24"), "multi-pool"), ciliumPodPool("default", ["10.5.0.0/23"])],
      ["warning pool-exhausted default"],
      /Cilium's pool default/,
    ],
  },
  accepts: {
    "empty CiliumNodes without the ConfigMap": ciliumNodes("n1", {}),
    "a healthy cluster": base,
    "podCIDRs that it ignores": [
      ...oneNode(["10.0.1.0/24"], "cluster-pool", { spec: podCIDRs("10.244.1.0/28"), ...maxPods("110") }),
      pod("a", ["10.0.1.5"]),
    ],
    "the CiliumNode of a node that is gone": [...base, ciliumNodes("n3", ["10.0.2.0/24"], { router: "10.0.2.5" })[1]],
    "one router address on all nodes": [
      ciliumConfig(),
      ...ciliumNodes("n1", ["10.0.1.0/24"], { router: "169.254.4.6" }),
      ...ciliumNodes("n2", ["10.0.2.0/24"], { router: "169.254.4.6" }),
    ],
    "a node without a CiliumNode": [...base, node("n3", ["192.0.2.3"]), pod("web", ["10.9.0.5"], { on: "n3" })],
    "another CNI that assigns the addresses": [
      ...ciliumCluster({ "cni-chaining-mode": "aws-cni" }),
      pod("web", ["192.0.2.77"]),
    ],
    "a delegated IPAM": [...oneNode([], "delegated-plugin"), pod("web", ["10.9.0.5"])],
    "cloud addresses in the nodes' subnet, spare ones, and old podCIDRs": [
      ...oneNode(cloud("192.0.2.50", "192.0.2.51"), "eni", maxPods("110")),
      ...ciliumNodes("n2", cloud("192.0.2.60")),
      pod("a", ["192.0.2.50"]),
    ],
    "a cloud mode that keeps its addresses elsewhere": [...oneNode({}, "eni"), pod("a", ["192.0.2.50"])],
    "a node of several pools that has none yet, or a small one": [
      ...oneNode(multi("10.5.0.0/27"), "multi-pool", maxPods("110")),
      ...ciliumNodes("n2", {}, { error: "was full" }),
      ciliumPodPool("default", ["10.5.0.0/16"], 27),
    ],
    "an annotation in place of a podCIDR": [
      ...oneNode(["10.0.1.0/24"], "kubernetes"),
      ...ciliumNodes("n2", ["10.0.2.0/24"], { spec: podCIDRs("10.0.2.0/24") }),
      pod("a", ["10.0.1.5"]),
    ],
    "a migration in which most pods are still on the old CNI": [
      ...base,
      ...[1, 2, 3].map((n) => pod(`old-${n}`, [`10.244.0.${n}`])),
    ],
    "what Cilium left behind under Flannel": [
      ciliumConfig({ "cluster-pool-ipv4-cidr": "nonsense" }),
      ciliumNodes("n1", ["10.0.1.0/24"], { router: "10.0.1.5" })[1],
      flannelNode("n1", ["10.0.1.0/24"]),
      flannelPod(),
      pod("a", ["10.0.1.5"]),
      ciliumEndpoint("a", ["10.0.1.99"]),
    ],
  },
});
