import { describeNetwork } from "../../support/network-tables.ts";
import {
  advertisement,
  balanced,
  ciliumBalancerPool,
  kubeVIPPod,
  metalLBPool,
  speaker,
} from "../../support/networks.ts";
import { condition, configMap, node, pod } from "../../support/objects.ts";

const metalLB = [node("n1"), speaker(), advertisement()];
const lan = metalLBPool("lan", ["203.0.113.10-203.0.113.29"]);
const first = balanced("first", "203.0.113.10", { pool: "lan" });
const pending = (options) => balanced("web", undefined, options);
const asking = (key, value, more = {}) => pending({ annotations: { [key]: value }, ...more });
const PENDING = ["error service-load-balancer-pending web"];
const NO_CAUSE = ["warning service-load-balancer-pending web"];
const onePool = (spec) => metalLBPool("lan", ["203.0.113.10/32"], spec);

const dualStack = (policy = "RequireDualStack") => ({
  ipFamilies: ["IPv4", "IPv6"],
  ipFamilyPolicy: policy,
  clusterIP: "10.96.8.1",
  clusterIPs: ["10.96.8.1", "fd00:96::1"],
});
const six = metalLBPool("six", ["2001:db8::/120"]);
const ofCilium = (name, ip, isSatisfied, options) => {
  const service = balanced(name, ip, options);
  const conditions = [condition("cilium.io/IPAMRequestSatisfied", isSatisfied ? "True" : "False")];
  return { ...service, status: { ...service.status, conditions } };
};
const systemPod = pod("kube-system/dns", ["10.244.0.9"]);

describeNetwork("MetalLB", {
  finds: {
    "two families in two pools": [
      [...metalLB, lan, six, pending({ spec: dualStack() })],
      PENDING,
      /both families from one pool/,
    ],
    "a request for IPs of two pools": [
      [...metalLB, lan, six, asking("metallb.io/loadBalancerIPs", "203.0.113.11,2001:db8::1", { spec: dualStack() })],
      PENDING,
      /both families from one pool/,
    ],
    "the full half of the only pool with both families": [
      [
        ...metalLB,
        metalLBPool("lan", ["203.0.113.10/32", "2001:db8::/120"]),
        metalLBPool("wan", ["198.51.100.0/28"]),
        first,
        pending({ spec: dualStack() }),
      ],
      ["error pool-exhausted metallb-system/lan", ...PENDING],
      /lan \(203.0.113.10\/32\) is full/,
    ],
    "no cause where one pool has both families": [
      [...metalLB, metalLBPool("lan", ["203.0.113.0/28", "2001:db8::/120"]), pending({ spec: dualStack() })],
      NO_CAUSE,
      /no condition or event/,
    ],
    "no cause where two families are only preferred": [
      [...metalLB, lan, six, pending({ spec: dualStack("PreferDualStack") })],
      NO_CAUSE,
      /no condition or event/,
    ],
    "no cause in a full pool that may be for other namespaces": [
      [
        ...metalLB,
        onePool({ serviceAllocation: { namespaceSelectors: [{ matchLabels: { team: "a" } }] } }),
        first,
        pending(),
      ],
      [...NO_CAUSE, "info pool-exhausted metallb-system/lan"],
      /no condition or event/,
    ],
    "no cause in Cilium's annotation": [
      [...metalLB, lan, asking("lbipam.cilium.io/ips", "198.51.100.9")],
      NO_CAUSE,
      /no condition or event/,
    ],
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
    "a pool that overlaps itself": [
      [node("n1"), ciliumBalancerPool("lan", [{ cidr: "203.0.113.8/30" }, ...block], {}, conflict)],
      ["error pool-invalid lan"],
      /overlaps 203.0.113.8\/30 of the same pool. Cilium hands out nothing from the whole pool/,
    ],
    "a conflict with a pool that was not read": [
      [node("n1"), ciliumBalancerPool("lan", block, {}, conflict)],
      ["error pool-invalid lan"],
      /has the condition cilium.io\/PoolConflict/,
    ],
    "a full pool, whatever MetalLB's old annotations ask for": [
      [
        node("n1"),
        ciliumBalancerPool("lan", [{ cidr: "203.0.113.10/32" }]),
        balanced("a", "203.0.113.10"),
        pending({ annotations: { "metallb.io/loadBalancerIPs": "198.51.100.9", "metallb.io/allow-shared-ip": "x" } }),
      ],
      ["error pool-exhausted lan", ...PENDING],
      /no address: Cilium's load balancer pool lan \(203.0.113.10\/32\) is full/,
    ],
    "a Service that got only one of its two families": [
      [node("n1"), ciliumBalancerPool("lan", block), ofCilium("web", "203.0.113.10", false, { spec: dualStack() })],
      PENDING,
      /lacks an IPv6 address: .* Cilium has no IPv6 pool/,
    ],
    "a Service that got only one of the IPs it asks for": [
      [
        node("n1"),
        ciliumBalancerPool("lan", block),
        ofCilium("web", "203.0.113.10", false, {
          annotations: { "lbipam.cilium.io/ips": "203.0.113.10,198.51.100.9" },
        }),
      ],
      PENDING,
      /lacks 198.51.100.9: it asks for 198.51.100.9, which is not in/,
    ],
    "no cause in a broken pool while another has room": [
      [node("n1"), ciliumBalancerPool("bad", [{ cidr: "nonsense" }]), ciliumBalancerPool("lan", block), pending()],
      ["error pool-invalid bad", ...NO_CAUSE],
      /no condition or event/,
    ],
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
    "MetalLB's pool and annotation after MetalLB has gone": [
      node("n1"),
      systemPod,
      lan,
      ciliumBalancerPool("lan", block),
      ofCilium("web", "203.0.113.10", true, { pool: "lan" }),
    ],
    "kube-vip's ConfigMap and annotation after kube-vip has gone": [
      node("n1"),
      systemPod,
      configMap("kube-system/kubevip", { "cidr-global": "203.0.113.0/24" }),
      ciliumBalancerPool("lan", block),
      ofCilium("web", "203.0.113.10", true, { annotations: { "kube-vip.io/loadbalancerIPs": "203.0.113.10" } }),
    ],
    "its old condition on a Service that MetalLB has served": [
      ...metalLB,
      lan,
      ofCilium("web", "203.0.113.10", false, { pool: "lan" }),
    ],
    "one family where two are only preferred": [
      node("n1"),
      ciliumBalancerPool("lan", block),
      ofCilium("web", "203.0.113.10", false, { spec: dualStack("PreferDualStack") }),
    ],
    "a disabled pool whose addresses are all used": [
      node("n1"),
      ciliumBalancerPool("lan", block, { disabled: true }),
      balanced("a", "203.0.113.10"),
      balanced("b", "203.0.113.11"),
    ],
  },
});

const kubeVIP = (data) => [node("n1"), kubeVIPPod({}), configMap("kube-system/kubevip", data)];

const holding = (...hosts) => hosts.map((host) => balanced(`s${host}`, `203.0.113.${host}`));
const WAITS = ["error pool-exhausted kube-system/kubevip", ...PENDING];
const invalid = (key, value, says) => [kubeVIP({ [key]: value }), ["error pool-invalid kube-system/kubevip"], says];

describeNetwork("kube-vip", {
  finds: {
    "a range among CIDRs": invalid(
      "cidr-global",
      "203.0.113.8/30,203.0.113.20-203.0.113.29",
      /29", which is not a CIDR\./,
    ),
    "a space after a comma": invalid(
      "range-global",
      "203.0.113.1-203.0.113.2, 203.0.113.4-203.0.113.5",
      /as FIRST-LAST, with commas and no spaces/,
    ),
    "spaces around a dash": invalid("range-global", "203.0.113.1 - 203.0.113.2", /not FIRST-LAST/),
    "a comma at the end": invalid("cidr-global", "203.0.113.8/30,", /"", which is not a CIDR/),
    "a leading zero": invalid("cidr-global", "203.0.113.08/30", /not a CIDR/),
    "a CIDR that is full without its .0": [
      [...kubeVIP({ "cidr-global": "203.0.113.0/30" }), ...holding(1, 2, 3), pending()],
      WAITS,
      /3 of 3 addresses[^]*Append a comma and a CIDR to cidr-global, without a space/,
    ],
    "a range that is full without its .255": [
      [...kubeVIP({ "range-global": "203.0.113.254-203.0.113.255" }), ...holding(254), pending()],
      WAITS,
      /1 of 1 addresses[^]*Append a comma and FIRST-LAST to range-global/,
    ],
    "a CIDR that is full without its ends": [
      [...kubeVIP({ "cidr-global": "203.0.113.8/30", "skip-end-ips-in-cidr": "true" }), ...holding(9, 10), pending()],
      WAITS,
      /2 of 2 addresses/,
    ],
    "neighbouring CIDRs, which lose only their outer ends": [
      [
        ...kubeVIP({ "cidr-global": "203.0.113.8/31,203.0.113.10/31", "skip-end-ips-in-cidr": "true" }),
        ...holding(9, 10),
        pending(),
      ],
      WAITS,
      /2 of 2 addresses/,
    ],
    "a full key that names its addresses twice": [
      [...kubeVIP({ "cidr-global": "203.0.113.8/31,203.0.113.9/32" }), ...holding(8, 9), pending()],
      WAITS,
      /2 of 2 addresses/,
    ],
    "a full key, although its cloud provider has put a finalizer on the Service": [
      [
        ...kubeVIP({ "cidr-global": "203.0.113.8/32" }),
        ...holding(8),
        pending({ meta: { finalizers: ["service.kubernetes.io/load-balancer-cleanup"] } }),
      ],
      WAITS,
      /is full/,
    ],
    "a full cidr-global, which comes before a namespace's range": [
      [
        ...kubeVIP({ "cidr-global": "203.0.113.8/32", "range-default": "203.0.113.20-203.0.113.29" }),
        ...holding(8),
        pending(),
      ],
      WAITS,
      /kube-vip ignores range-default while cidr-global is set/,
    ],
    "a namespace's key that overlaps the global one": [
      [...kubeVIP({ "cidr-global": "203.0.113.0/28", "cidr-shop": "203.0.113.0/29" }), ...holding(1)],
      ["warning pool-overlap kube-system/kubevip"],
      /given out twice/,
    ],
    "no cause in another namespace's broken key": [
      [...kubeVIP({ "cidr-global": "203.0.113.0/28", "cidr-shop": "nonsense" }), pending()],
      ["error pool-invalid kube-system/kubevip", ...NO_CAUSE],
      /no condition or event/,
    ],
    "no cause in a full key whose IPs may be shared": [
      [...kubeVIP({ "cidr-global": "203.0.113.8/32", "allow-share-global": "true" }), ...holding(8), pending()],
      [...NO_CAUSE, "info pool-exhausted kube-system/kubevip"],
      /no condition or event/,
    ],
    "no cause in a namespace that uses DHCP": [
      [...kubeVIP({ "cidr-default": "0.0.0.0/32", "cidr-shop": "203.0.113.0/28" }), pending()],
      NO_CAUSE,
      /no condition or event/,
    ],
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
    "an overlap with a key that it ignores": [
      ...kubeVIP({ "cidr-global": "203.0.113.0/28", "range-shop": "203.0.113.1-203.0.113.5" }),
      ...holding(1),
    ],
    "a .0 that was set by hand, which takes no room": [...kubeVIP({ "cidr-global": "203.0.113.0/31" }), ...holding(0)],
    "ranges of both families under a key for CIDRs": kubeVIP({
      "cidr-global": "203.0.113.100-203.0.113.109,2001:db8::01-2001:db8::9",
    }),
    "an address set by hand, and DHCP": [...kubeVIP({ "cidr-global": "0.0.0.0/32" }), balanced("a", "203.0.113.1")],
    "the ConfigMap of a removed kube-vip": [
      node("n1"),
      configMap("kube-system/kubevip", { "cidr-global": "nonsense" }),
    ],
  },
});
