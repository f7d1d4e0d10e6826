import {
  calicoCluster,
  calicoPool,
  ciliumCluster,
  flannelPod,
  metalLBPool,
  speaker,
  whereaboutsNetwork,
  whereaboutsPool,
} from "../../support/networks.ts";
import { componentPod, configMap, flannelNode, node } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const manager = (...flags) => [
  node("n1"),
  componentPod("kube-controller-manager", { flags: ["--allocate-node-cidrs=true", ...flags] }),
];
const metalLB = (...pools) => [node("n1"), speaker(), ...pools];
const error = (on, says) => ({ on, severity: "error", says });

describeRule("pool-invalid", {
  flags: {
    "a block size that is no whole number": [
      [...calicoCluster(), calicoPool("new", "10.245.0.0/16", { blockSize: 26.5 })],
      error("new"),
    ],
    "an IPv6 cluster CIDR that is too wide": [
      manager("--cluster-cidr=fd00::/32"),
      error("fd00::/32", /more than 16 bits wider[^]*\/48/),
    ],
    "a cluster CIDR smaller than a block": [
      manager("--cluster-cidr=10.244.0.0/25"),
      error("10.244.0.0/25", /no block of that size/),
    ],
    "a bare IP in MetalLB's pool": [
      metalLB(metalLBPool("lan", ["203.0.113.5"])),
      error("metallb-system/lan", /"203.0.113.5", which is not a CIDR or FIRST-LAST/),
    ],
    "two pools of MetalLB that overlap": [
      metalLB(metalLBPool("a", ["203.0.113.0/24"]), metalLBPool("b", ["203.0.113.8/30"])),
      error("metallb-system/b", /of the pool a/),
    ],
    "a pool of Calico that does not parse": [
      [...calicoCluster(), calicoPool("new", "10.245.0.0")],
      error("new", /not a CIDR/),
    ],
    "a pool of Calico smaller than its blocks": [
      [...calicoCluster(), calicoPool("new", "10.245.0.0/28")],
      error("new", /blockSize/),
    ],
    "a range of Cilium that does not parse": [
      ciliumCluster({ "cluster-pool-ipv4-cidr": "10.0.0.0/16 10.1.0.0" }),
      error("kube-system/cilium-config", /"10.1.0.0"/),
    ],
    "Flannel's settings that are no JSON": [
      [
        flannelNode("n1", ["10.244.1.0/24"]),
        flannelPod(),
        configMap("kube-flannel/kube-flannel-cfg", { "net-conf.json": "{" }),
      ],
      error("kube-flannel/kube-flannel-cfg", /not valid JSON/),
    ],
    "an offset far outside Whereabouts' range": [
      [node("n1"), whereaboutsNetwork("lan"), whereaboutsPool({ "18446744073709551000": "a" })],
      { on: "kube-system/198.51.100.0-24", severity: "warning", says: /Remove that key/ },
    ],
  },
  accepts: {
    "a wide IPv4 cluster CIDR": manager("--cluster-cidr=10.0.0.0/8", "--node-cidr-mask-size=25"),
    "a mask size that fits": manager("--cluster-cidr=10.244.0.0/16,fd00::/32", "--node-cidr-mask-size-ipv6=48"),
    "a controller manager that allocates nothing": manager("--cluster-cidr=fd00::/32", "--allocate-node-cidrs=false"),
    "a redacted range": metalLB(metalLBPool("lan", ["***HIDDEN***/32"])),
  },
});
