import assert from "node:assert/strict";
import { reportOn } from "../../support/cli.ts";
import { describeNetwork } from "../../support/network-tables.ts";
import {
  agentPod,
  calicoAffinity,
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  calicoReservation,
  heldByPod,
  heldByTunnel,
  inV3,
} from "../../support/networks.ts";
import {
  condition,
  flannelNode,
  LONG_AGO,
  node,
  ownedBy,
  pod,
  podCIDRs,
  service,
  slice,
} from "../../support/objects.ts";

const base = calicoCluster();
const replacing = (kind, name, replacement) =>
  base.map((each) => (each.kind === kind && each.metadata.name === name ? replacement : each));
const inside = (count, prefix = "10.244.1.") =>
  Array.from({ length: count }, (_, n) => pod(`p${n}`, [prefix + (n + 2)]));
const smallPodCIDR = (options) =>
  calicoNode("n1", { spec: podCIDRs("10.244.1.0/26"), status: { capacity: { pods: "110" } }, ...options });
const calicoNodePod = (env) => agentPod("kube-system/calico-node-x", { "k8s-app": "calico-node" }, { env });
const vm = { labels: { "kubevirt.io": "virt-launcher" }, meta: ownedBy("VirtualMachineInstance", "vm") };

const TABLES = {
  finds: {
    "a pod with a tunnel's address": [
      [...base, pod("web", ["10.244.0.64"])],
      ["error pod-ip-duplicate web", "error pod-ip-unallocated web"],
      /shares 10.244.0.64 with Calico's tunnel on node n2/,
    ],
    "a pod outside every pool": [
      [...base, pod("web", ["10.9.0.5"])],
      ["warning pod-ip-outside-cidr web"],
      /outside every pool of Calico/,
    ],
    "pods in a disabled pool": [
      replacing("IPPool", "default", calicoPool("default", "10.244.0.0/16", { disabled: true })),
      ["info pod-ip-outside-cidr a", "info pod-ip-outside-cidr b"],
      /which is disabled/,
    ],
    "two confirmed affinities for one block": [
      [...base, calicoAffinity("n2", "10.244.0.0/26")],
      ["error node-cidr-overlap n1", "error node-cidr-overlap n2"],
      /Never edit or delete a block/,
    ],
    "two blocks that overlap": [
      [...base, calicoBlock("10.244.0.32/27", "n2")],
      ["error node-cidr-overlap n1", "error node-cidr-overlap n2"],
      /10.244.0.0\/26/,
    ],
    "a node's address that is still free in a block": [
      [...base, calicoNode("n3", { addresses: ["10.244.0.30"], peer: "10.244.0.30" })],
      ["warning node-address-in-cidr n3"],
      /IPReservation/,
    ],
    "a node's address that a block has handed out": [
      [...base, calicoNode("n3", { addresses: ["10.244.0.1"], peer: "10.244.0.1" })],
      ["error node-address-in-cidr n3"],
      /inside the range 10.244.0.0\/26 that Calico gives node n1/,
    ],
    "a ClusterIP in a block": [
      [...base, service("web", ["10.244.0.9"])],
      ["warning service-range-overlap web"],
      /Calico gives node n1/,
    ],
    "a ClusterIP that is a tunnel's": [
      [...base, service("web", ["10.244.0.0"])],
      ["error service-range-overlap web"],
      /tunnel/,
    ],
    "a hand-written endpoint in a block that no pod holds": [
      [
        ...base,
        service("web", ["10.96.0.5"]),
        service("kubernetes", ["10.96.0.1"]),
        slice("kubernetes", ["192.0.2.1"], { manager: "x" }),
        slice("web", ["10.244.0.9", "10.244.9.9"], { manager: "x" }),
        pod("shop/c", [], { status: { phase: "Succeeded" } }),
      ],
      ["warning service-endpoint-unheld web", "info service-dns-down kubernetes"],
      /endpoint at 10.244.0.9, a pod address/,
    ],
    "a pod with one family beside one with both": [
      [
        ...calicoCluster({ "10.244.0.2": "both" }),
        calicoPool("six", "fd00::/48"),
        calicoBlock("fd00::/122", "n1", { "fd00::2": "both" }),
        pod("both", ["10.244.0.2", "fd00::2"]),
      ],
      ["warning pod-ip-family-missing a"],
      /no IPv6 address/,
    ],
    "a small podCIDR under host-local IPAM": [
      [smallPodCIDR(), calicoNodePod({ USE_POD_CIDR: "true" }), calicoPool("unused", "192.168.0.0/16"), ...inside(3)],
      ["warning node-cidr-capacity n1"],
      /IPs for 61/,
    ],
    "the same where the cloud routes the podCIDRs": [
      [
        smallPodCIDR({ conditions: [condition("NetworkUnavailable", "False", LONG_AGO, { reason: "RouteCreated" })] }),
        ...inside(3),
      ],
      ["warning node-cidr-capacity n1"],
      /IPs for 61/,
    ],
  },
  accepts: {
    "a pool for pods and load balancers": replacing(
      "IPPool",
      "default",
      calicoPool("default", "10.244.0.0/16", { allowedUses: ["Workload", "Tunnel", "LoadBalancer"] }),
    ),
    "what Calico left behind under Antrea": [
      calicoNode("n1", { peer: "192.0.2.99", tunnel: "10.244.1.2" }),
      agentPod("kube-system/antrea-agent-x", {}),
      ...inside(2),
    ],
    "a healthy cluster": base,
    "an address borrowed from another node's block": [
      ...calicoCluster({ "10.244.0.2": heldByPod("web", { node: "n2" }) }),
      pod("web", ["10.244.0.2"], { on: "n2" }),
    ],
    "a block's last address": [...calicoCluster({ "10.244.0.63": "web" }), pod("web", ["10.244.0.63"])],
    "a block that its node has given up": replacing(
      "IPAMBlock",
      "10-244-0-64-26",
      calicoBlock("10.244.0.64/26", "n2", { "10.244.0.65": "b" }, { affinity: undefined }),
    ),
    "a deleted block": [...base, calicoBlock("10.244.0.32/27", "n2", { "10.244.0.33": "gone" }, { deleted: true })],
    "pending and deleted affinities": [
      ...base,
      calicoAffinity("n2", "10.244.0.0/26", { state: "pending" }),
      calicoAffinity("n1", "10.244.0.64/26", { deleted: "true" }),
    ],
    "an affinity without a block": [
      ...base,
      calicoAffinity("n1", "10.244.9.0/26"),
      calicoAffinity("n2", "10.244.9.0/26"),
    ],
    "a reserved address that a pod already has": [...base, calicoReservation("keep", "10.244.0.1")],
    "a pod that bypasses the IPAM": [
      ...base,
      pod("web", ["10.9.0.5"], { annotations: { "cni.projectcalico.org/ipAddrsNoIpam": '["10.9.0.5"]' } }),
    ],
    "a node of another CNI": [...base, node("n3", ["192.0.2.3"]), pod("web", ["10.9.0.5"], { on: "n3" })],
    "a virtual machine with another pod's entry": [
      ...calicoCluster({ "10.244.0.2": heldByPod("old", { "vmi-name": "vm" }) }),
      pod("new", ["10.244.0.2"], vm),
    ],
    "two tunnels of one node with one address": replacing(
      "Node",
      "n1",
      calicoNode("n1", {
        tunnel: "10.244.0.0",
        annotations: { "projectcalico.org/IPv4VXLANTunnelAddr": "10.244.0.0" },
      }),
    ),
    "a tunnel among its node's addresses": replacing(
      "Node",
      "n1",
      calicoNode("n1", { tunnel: "10.244.0.0", addresses: ["10.244.0.0", "192.0.2.1"] }),
    ),
    "a node without a podCIDR, and one with a small one": replacing(
      "Node",
      "n1",
      smallPodCIDR({ tunnel: "10.244.0.0" }),
    ),
    "an IPv6 pool that no pod uses": [...base, calicoPool("six", "fd00::/48")],
    "Calico's policy over the AWS VPC CNI": [
      calicoNode("n1"),
      agentPod("kube-system/aws-node-x", { "k8s-app": "aws-node" }),
      calicoPool("unused", "192.0.0.0/16"),
      ...inside(2),
    ],
    "what Calico left behind under Flannel": [
      flannelNode("n1", ["10.244.0.0/24"], {
        conditions: [condition("NetworkUnavailable", "False", LONG_AGO, { reason: "FlannelIsUp" })],
        annotations: {
          "projectcalico.org/IPv4Address": "192.0.2.99/24",
          "projectcalico.org/IPv4IPIPTunnelAddr": "10.244.0.2",
        },
      }),
      calicoPool("default", "10.244.0.0/26"),
      calicoBlock("10.244.0.0/26", "n1", { "10.244.0.2": heldByTunnel("n1"), "10.244.0.3": "gone" }),
      ...inside(3, "10.244.0."),
    ],
  },
};

describeNetwork("Calico", TABLES);

describeNetwork("Calico in projectcalico.org/v3", {
  finds: Object.fromEntries(
    Object.entries(TABLES.finds).map(([name, [objects, ...rest]]) => [name, [objects.map(inV3), ...rest]]),
  ),
  accepts: Object.fromEntries(Object.entries(TABLES.accepts).map(([name, objects]) => [name, objects.map(inV3)])),
});

describe("a malformed block of Calico", () => {
  for (const [what, spec] of Object.entries({ allocations: { allocations: "none" }, CIDR: { cidr: "10.244.0.0" } })) {
    it(`with wrong ${what} leaves its pods unchecked`, async () => {
      const report = await reportOn(
        replacing("IPAMBlock", "10-244-0-0-26", calicoBlock("10.244.0.0/26", "n1", {}, spec)),
      );
      assert.deepEqual([report.code, report.findings], [3, []]);
      assert.match(report.skipped.find(({ rule }) => rule === "pod-ip-unallocated").reason, /10-244-0-0-26/);
    });
  }
});
