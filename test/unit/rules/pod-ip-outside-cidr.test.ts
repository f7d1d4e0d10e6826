import { flannelNode, node, ownedBy, pod, podCIDRs } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const n1 = flannelNode("n1", ["10.244.1.0/24"]);
const plain = node("n1", undefined, { spec: podCIDRs("10.244.1.0/24") });
const inside = (count) => Array.from({ length: count }, (_, index) => pod(`ok-${index}`, [`10.244.1.${index + 2}`]));
const stray = pod("web", ["10.244.7.5"]);

describeRule("pod-ip-outside-cidr", {
  flags: {
    "an IP from the node's earlier range": [
      [n1, ...inside(1), stray],
      { on: "web", severity: "error", says: /bridge use 10.244.1.0.24[^]*Flannel/ },
    ],
    "containerd's default bridge, with no other pod": [
      [n1, pod("web", ["10.88.0.5"])],
      { on: "web", severity: "error", says: /default bridge of containerd/ },
    ],
    "a KubeVirt machine on the default bridge": [
      [
        n1,
        pod("vm", ["10.88.0.5"], {
          labels: { "kubevirt.io": "virt-launcher" },
          meta: ownedBy("VirtualMachineInstance", "vm"),
        }),
      ],
      { on: "vm", severity: "error", says: /through its owner, VirtualMachineInstance.vm(?![^]*kubectl delete)/ },
    ],
    "CRI-O's default bridge": [
      [plain, ...inside(1), pod("web", ["10.85.0.5"])],
      { on: "web", severity: "error", says: /CRI-O/ },
    ],
    "one pod in four, without any sign of the CNI": [
      [plain, ...inside(3), stray],
      { on: "web", severity: "error", says: /3 of 4 pods/ },
    ],
    "only the IPv6 address": [
      [
        flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"]),
        pod("ok", ["10.244.1.2", "fd00:1::2"]),
        pod("web", ["10.244.1.3", "fd00:2::3"]),
      ],
      { on: "web", severity: "error", says: /has fd00:2::3, outside/ },
    ],
    "on the user's word": [[plain, stray], { on: "web", severity: "error", args: ["--pod-cidrs=used"], says: /known/ }],
  },
  accepts: {
    "a family without a podCIDR": [n1, pod("web", ["10.244.1.5", "fd00::5"])],
    "a hostNetwork pod": [n1, pod("agent", ["192.0.2.1"], { hostNetwork: true })],
    "a finished pod": [n1, pod("job", ["10.88.0.5"], { status: { phase: "Succeeded" } })],
    "a migrated KubeVirt machine": [
      n1,
      ...inside(1),
      pod("vm", ["10.244.7.5"], {
        labels: { "kubevirt.io": "virt-launcher" },
        meta: ownedBy("VirtualMachineInstance", "vm"),
      }),
    ],
  },
  skips: {
    "with one pod in three outside and no sign": [
      [plain, ...inside(2), stray],
      { code: "unknown-fact", says: /--pod-cidrs/ },
    ],
    "where most pods contradict an old Flannel annotation": [[n1, stray], { code: "unknown-fact" }],
    "on the user's word": [[n1, ...inside(3), stray], { code: "not-applicable", args: ["--pod-cidrs", "ignored"] }],
    "without nodes": [[stray], { code: "not-in-input" }],
  },
});
