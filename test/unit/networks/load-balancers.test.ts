import { describeNetwork } from "../../support/network-tables.ts";
import {
  advertisement,
  balanced,
  ciliumBalancerPool,
  kubeVIPPod,
  metalLBPool,
  speaker,
} from "../../support/networks.ts";
import { configMap, node, pod } from "../../support/objects.ts";

const metalLB = [node("n1"), speaker(), advertisement()];
const lan = metalLBPool("lan", ["203.0.113.10-203.0.113.29"]);
const first = balanced("first", "203.0.113.10", { pool: "lan" });
const pending = (options) => balanced("web", undefined, options);
const asking = (key, value, more = {}) => pending({ annotations: { [key]: value }, ...more });
const PENDING = ["error service-load-balancer-pending web"];
const NO_CAUSE = ["warning service-load-balancer-pending web"];
const onePool = (spec) => metalLBPool("lan", ["203.0.113.10/32"], spec);

describeNetwork("MetalLB", {
  finds: {
    "a full pool beside a kube-vip that serves only the control plane": [
      [...metalLB, onePool(), first, pending(), kubeVIPPod({ address: "192.0.2.100", cp_enable: "true" })],
      ["error pool-exhausted metallb-system/lan", ...PENDING],
      /is full/,
    ],
    "a Service that waits for a full pool": [
      [...metalLB, onePool(), first, pending()],
      ["error pool-exhausted metallb-system/lan", ...PENDING],
      /Waiting for it: Service default\/web[^]*pool lan \(203.0.113.10\/32\) is full/,
    ],
    "a request for an address outside the pools": [
      [...metalLB, lan, asking("metallb.io/loadBalancerIPs", "203.0.113.99")],
      PENDING,
      /asks for 203.0.113.99, which is not in/,
    ],
    "a request for another's address": [
      [...metalLB, lan, first, pending({ spec: { loadBalancerIP: "203.0.113.10" } })],
      PENDING,
      /which Service default\/first has/,
    ],
    "a request made in two ways": [
      [
        ...metalLB,
        lan,
        asking("metallb.universe.tf/loadBalancerIPs", "203.0.113.11", { spec: { loadBalancerIP: "203.0.113.11" } }),
      ],
      PENDING,
      /refuses spec.loadBalancerIP together/,
    ],
    "a request for a pool that does not exist": [
      [...metalLB, lan, asking("metallb.io/address-pool", "wan")],
      PENDING,
      /asks for the pool "wan"/,
    ],
    "a pool that assigns only on request": [
      [...metalLB, onePool({ autoAssign: false }), pending()],
      PENDING,
      /does not qualify for/,
    ],
    "a pool for other namespaces": [
      [...metalLB, onePool({ serviceAllocation: { namespaces: ["shop"] } }), pending()],
      PENDING,
      /does not qualify for/,
    ],
    "a pool for other labels": [
      [
        ...metalLB,
        onePool({
          serviceAllocation: { serviceSelectors: [{ matchExpressions: [{ key: "tier", operator: "Exists" }] }] },
        }),
        pending(),
      ],
      PENDING,
      /does not qualify for/,
    ],
    "a pool of the other family": [
      [...metalLB, metalLBPool("six", ["2001:db8::/120"]), pending()],
      PENDING,
      /does not qualify for/,
    ],
    "no cause in a pool with room": [[...metalLB, lan, pending()], NO_CAUSE, /no condition or event gives a cause/],
    "no cause for another class": [
      [...metalLB, onePool({ autoAssign: false }), pending({ spec: { loadBalancerClass: "example.com/other" } })],
      NO_CAUSE,
      /class/,
    ],
    "no cause for a Service that may share an address": [
      [...metalLB, onePool(), first, asking("metallb.io/allow-shared-ip", "key")],
      [...NO_CAUSE, "info pool-exhausted metallb-system/lan"],
      /1 of 1 addresses/,
    ],
    "a pool that is full without its .255 and .0": [
      [
        ...metalLB,
        metalLBPool("lan", ["203.0.112.255 - 203.0.113.1"], { avoidBuggyIPs: true }),
        balanced("first", "203.0.113.1"),
      ],
      ["info pool-exhausted metallb-system/lan"],
      /1 of 1 addresses/,
    ],
  },
  accepts: {
    "a pool in the nodes' subnet": [
      ...metalLB,
      metalLBPool("lan", ["192.0.2.100-192.0.2.120"]),
      balanced("first", "192.0.2.100", { pool: "lan" }),
    ],
    "a CIDR's first address": [
      ...metalLB,
      metalLBPool("lan", ["203.0.113.8/30"]),
      balanced("first", "203.0.113.8", { pool: "lan" }),
    ],
    "a broken pool in another namespace": [...metalLB, lan, first, metalLBPool("other/lan", ["203.0.113.10"])],
    "the pool of a removed MetalLB": [
      node("n1"),
      pod("kube-system/dns"),
      pod("shop/web"),
      metalLBPool("lan", ["203.0.113.10"]),
    ].map((each) => (each.kind === "Pod" ? { ...each, status: { phase: "Succeeded" } } : each)),
  },
});

const block = [{ start: "203.0.113.10", stop: "203.0.113.11" }];
const conflict = { conditions: [{ type: "cilium.io/PoolConflict", status: "True" }] };

describeNetwork("Cilium's load balancer", {
  finds: {
    "a pool that is full without its ends": [
      [
        node("n1"),
        ciliumBalancerPool("lan", [{ cidr: "203.0.113.8/30" }], { allowFirstLastIPs: "No" }),
        balanced("a", "203.0.113.9"),
        balanced("b", "203.0.113.10"),
        pending(),
      ],
      ["error pool-exhausted lan", ...PENDING],
      /2 of 2 addresses/,
    ],
    "a pool that selects another namespace": [
      [
        node("n1"),
        ciliumBalancerPool("lan", block, {
          serviceSelector: { matchLabels: { "io.kubernetes.service.namespace": "shop" } },
        }),
        pending(),
      ],
      PENDING,
      /does not qualify for/,
    ],
    "a pool in conflict": [
      [node("n1"), ciliumBalancerPool("a", block, {}, conflict), ciliumBalancerPool("b", block)],
      ["warning pool-overlap a"],
      /hands out nothing/,
    ],
  },
  accepts: {
    "a disabled pool whose addresses are all used": [
      node("n1"),
      ciliumBalancerPool("lan", block, { disabled: true }),
      balanced("a", "203.0.113.10"),
      balanced("b", "203.0.113.11"),
    ],
  },
});

const kubeVIP = (data) => [node("n1"), kubeVIPPod({}), configMap("kube-system/kubevip", data)];

describeNetwork("kube-vip", {
  finds: {
    "a namespace's range that is full": [
      [
        ...kubeVIP({ "range-default": "203.0.113.10-203.0.113.10", "range-global": "203.0.113.20-203.0.113.29" }),
        balanced("a", "203.0.113.10"),
        pending(),
      ],
      ["error pool-exhausted kube-system/kubevip", ...PENDING],
      /kube-vip's range-default/,
    ],
    "a range that hands out a node's address": [
      [...kubeVIP({ "cidr-global": "192.0.2.0/28" }), node("n2", ["192.0.2.200"]), balanced("web", "192.0.2.1")],
      ["warning service-load-balancer-ip-is-node web", "info pool-overlap kube-system/kubevip"],
      /it is in kube-vip's cidr-global/,
    ],
  },
  accepts: {
    "ranges that overlap": [
      ...kubeVIP({ "cidr-global": "203.0.113.0/28", "cidr-shop": "203.0.113.0/29" }),
      balanced("a", "203.0.113.1"),
    ],
    "an address set by hand, and DHCP": [...kubeVIP({ "cidr-global": "0.0.0.0/32" }), balanced("a", "203.0.113.1")],
    "the ConfigMap of a removed kube-vip": [
      node("n1"),
      configMap("kube-system/kubevip", { "cidr-global": "nonsense" }),
    ],
  },
});
