import {
  calicoCluster,
  calicoNode,
  calicoPool,
  ciliumCluster,
  flannelConfig,
  flannelPod,
} from "../../support/networks.ts";
import { componentPod, configMap, flannelNode, node, pod, podCIDRs } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const proxyConfig = (settings) =>
  configMap("kube-system/kube-proxy", { "config.conf": JSON.stringify({ clusterCIDR: "10.32.0.0/16", ...settings }) });
const proxy = (...flags) => componentPod("kube-proxy", { flags });
const configured = proxy("--config=/etc/config.conf");
const flannel = [flannelNode("n1", ["10.224.1.0/24"]), flannelPod()];
const FLANNEL = "kube-flannel/kube-flannel-cfg";

describeRule("pool-outside-cluster", {
  flags: {
    "a Flannel that has never started": [
      [node("n1", undefined, { spec: podCIDRs("10.224.1.0/24") }), flannelConfig({ Network: "10.244.0.0/16" })],
      { on: FLANNEL, severity: "error" },
    ],
    "a pool outside the ConfigMap's range": [
      [...calicoCluster(), configured, proxyConfig()],
      { on: "default", severity: "warning", says: /10.244.0.0\/16[^]*10.32.0.0\/16[^]*masqueraded/ },
    ],
    "a pool outside the flag's range": [
      [...ciliumCluster(), proxy("--cluster-cidr=10.0.1.0/24")],
      { on: "kube-system/cilium-config", severity: "warning", says: /pod default\/b has/ },
    ],
    "the cluster CIDR outside it": [
      [...flannel, pod("a", ["10.224.1.5"]), configured, proxyConfig()],
      { on: "10.224.0.0/16", severity: "warning", args: ["--cluster-cidr=10.224.0.0/16"] },
    ],
    "podCIDRs outside Flannel's Network": [
      [...flannel, flannelConfig({ Network: "10.244.0.0/16" })],
      { on: FLANNEL, severity: "error", says: /10.224.1.0\/24 of node n1[^]*edit configmap/ },
    ],
    "the same for IPv6": [
      [
        flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"]),
        flannelPod(),
        flannelConfig({ Network: "10.244.0.0/16", EnableIPv6: true, IPv6Network: "fd00:2::/56" }),
      ],
      { on: FLANNEL, severity: "error", says: /IPv6Network/ },
    ],
  },
  accepts: {
    "the ConfigMap of a kube-proxy that does not run": [...calicoCluster(), proxyConfig()],
    "a kube-proxy that goes by the node's range": [
      ...calicoCluster(),
      configured,
      proxyConfig({ detectLocalMode: "NodeCIDR" }),
    ],
    "a kube-proxy without a range": [...calicoCluster(), configured, proxyConfig({ clusterCIDR: "" })],
    "a flag that its ConfigMap overrides": [
      ...calicoCluster(),
      proxy("--config=/etc/config.conf", "--cluster-cidr=10.32.0.0/16"),
      proxyConfig({ clusterCIDR: "10.244.0.0/16" }),
    ],
    "an unused pool": [
      ...calicoCluster(),
      calicoPool("spare", "10.32.0.0/16"),
      configured,
      proxyConfig({ clusterCIDR: "10.244.0.0/16" }),
    ],
    "the ConfigMap of a removed Flannel": [
      ...calicoCluster(),
      calicoNode("n3", { spec: podCIDRs("10.224.1.0/24") }),
      flannelConfig({ Network: "10.244.0.0/16" }),
    ],
    "an old ConfigMap in kube-system": [
      ...flannel,
      flannelConfig({ Network: "10.244.0.0/16" }, "kube-system/kube-flannel-cfg"),
      flannelConfig({ Network: "10.224.0.0/16" }),
    ],
  },
});
