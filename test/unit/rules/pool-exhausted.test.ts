import {
  attachedTo,
  balanced,
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  calicoReservation,
  strictAffinity,
  whereaboutsNetwork,
  whereaboutsPool,
} from "../../support/networks.ts";
import {
  CNI_FAILED,
  componentPod,
  event,
  flannelNode,
  node,
  pod,
  podCIDRs,
  service,
  serviceCIDR,
  waitingPod,
} from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const names = (count) => Array.from({ length: count }, (_, n) => [`10.244.0.${n}`, `p${n}`]);

/** A pool of 16 addresses in one block, of which running pods hold some. */
const calico = (count, spec = {}) => [
  calicoNode("n1"),
  calicoPool("default", "10.244.0.0/28", { blockSize: 28, ...spec }),
  calicoBlock("10.244.0.0/28", "n1", Object.fromEntries(names(count))),
  ...names(count).map(([address, name]) => pod(name, [address])),
];
const stuck = waitingPod("web");
const refused = (message) => event(stuck, "FailedCreatePodSandBox", CNI_FAILED + message);
const twoNodes = [flannelNode("n1", ["10.244.0.0/24"]), flannelNode("n2", ["10.244.1.0/24"])];
const FULL = ["--cluster-cidr=10.244.0.0/23"];
const services = [service("a", ["10.96.0.1"]), service("b", ["10.96.0.2"]), serviceCIDR(["10.96.0.0/30"])];
const ofCalico = (severity, says) => ({ on: "default", severity, says });

describeRule("pool-exhausted", {
  flags: {
    "a pool that is only for some, beside a pod that waits": [
      [...calico(16, { nodeSelector: "!all()" }), calicoPool("more", "10.245.0.0/16"), stuck],
      ofCalico("warning"),
    ],
    "one network's part of a shared pool": [
      [
        node("n1"),
        whereaboutsNetwork("lan", { range_end: "198.51.100.1" }),
        whereaboutsNetwork("wide", { range_start: "198.51.100.10" }),
        whereaboutsPool({ 1: "a" }),
        pod("a", ["10.244.0.5"], { annotations: attachedTo("lan", "198.51.100.1") }),
      ],
      { on: "kube-system/198.51.100.0-24", severity: "warning", says: /1 of 1 addresses/ },
    ],
    "Calico's pool for load balancers": [
      [
        ...calicoCluster(),
        calicoPool("lb", "203.0.113.1/32", { blockSize: 32, allowedUses: ["LoadBalancer"] }),
        calicoBlock("203.0.113.1/32", "", { "203.0.113.1": { secondary: { namespace: "default", service: "a" } } }),
        balanced("a", "203.0.113.1"),
        balanced("web", undefined),
      ],
      { on: "lb", severity: "error", says: /Service default\/web[^]*IPPool for LoadBalancer/ },
    ],
    "a pool that a pod waits for": [
      [...calico(16), stuck, refused("IPAM allocated only 0")],
      ofCalico("error", /16 of 16 addresses[^]*pod default\/web/),
    ],
    "a full pool, beside a pod that waits for a volume": [
      [...calico(16), stuck, event(stuck, "FailedMount")],
      ofCalico("warning", /A new pod gets no address/),
    ],
    "a pool that reservations fill": [
      [...calico(8), calicoReservation("keep", "10.244.0.4/30", "10.244.0.8/29")],
      ofCalico("warning", /8 of 8/),
    ],
    "a nearly full pool": [calico(15), ofCalico("info", /nearly full: 15 of 16/)],
    "a full pool beside one with room": [
      [...calico(16), calicoPool("more", "10.245.0.0/16")],
      ofCalico("info", /pool more .* takes over/),
    ],
    "a full pool beside one that is only for some": [
      [...calico(16), calicoPool("more", "10.245.0.0/16", { nodeSelector: "!all()" }), stuck],
      ofCalico("warning", /gets no address, unless it may use Calico's pool more/),
    ],
    "a full pool with holders that plain files lack": [
      calico(16).slice(0, -1),
      ofCalico("warning", /16 of 16 addresses are used\. [^]*Look for leaks on the cluster itself/),
    ],
    "claimed blocks where nodes may borrow": [calico(2), ofCalico("info", /has to borrow/)],
    "claimed blocks where they may not": [[...calico(2), strictAffinity], ofCalico("warning", /may not borrow/)],
    "a cluster CIDR without a free block": [
      twoNodes,
      { on: "10.244.0.0/23", severity: "warning", args: FULL, says: /2 of 2 \/24 blocks/ },
    ],
    "one that a node waits for": [
      [...twoNodes, flannelNode("n3", [])],
      { on: "10.244.0.0/23", severity: "error", args: FULL, says: /node n3/ },
    ],
    "one that only kube-proxy shows": [
      [...twoNodes, componentPod("kube-proxy", { flags: FULL })],
      { on: "10.244.0.0/23", severity: "warning", says: /kube-proxy pod/ },
    ],
    "one that is a single node's block": [
      twoNodes.slice(0, 1),
      { on: "10.244.0.0/24", severity: "info", args: ["--cluster-cidr=10.244.0.0/24"] },
    ],
    "a Service range": [services, { on: "kubernetes", severity: "warning", says: /A new Service gets no address/ }],
    "a Service range beside a further one": [
      [...services, serviceCIDR(["10.97.0.0/16"], "more")],
      { on: "kubernetes", severity: "info" },
    ],
    "a secondary network that a pod waits for": [
      [
        node("n1"),
        whereaboutsNetwork("lan", { range: "198.51.100.7-198.51.100.7/24" }),
        whereaboutsPool({ 7: "a" }),
        pod("a", ["10.244.0.5"], { annotations: attachedTo("lan", "198.51.100.7") }),
        waitingPod("web", { annotations: { "k8s.v1.cni.cncf.io/networks": "default/lan@net1" } }),
        waitingPod("other"),
      ],
      { on: "kube-system/198.51.100.0-24", severity: "error", says: /Waiting for it: pod default\/web\./ },
    ],
  },
  accepts: {
    "a pool with room": calicoCluster(),
    "a cluster CIDR that the CNI ignores": [
      [...calicoCluster(), calicoNode("n3", { spec: podCIDRs("10.9.0.0/24") })],
      { args: ["--cluster-cidr=10.9.0.0/24"] },
    ],
  },
  skips: {
    "without Calico's blocks": [
      calico(2).filter(({ kind }) => kind !== "IPAMBlock"),
      { code: "not-in-input", says: /IPAMBlocks/ },
    ],
  },
});
