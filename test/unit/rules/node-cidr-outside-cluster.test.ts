import { componentPod, configMap, node, podCIDRs } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const having = (cidr, annotations) => node("n1", undefined, { spec: podCIDRs(cidr), annotations });
const old = having("10.244.1.0/24");
const manager = (range, options) =>
  componentPod("kube-controller-manager", {
    flags: ["--allocate-node-cidrs=true", `--cluster-cidr=${range}`],
    ...options,
  });
const kubeadm = (range) =>
  configMap("kube-system/kubeadm-config", { ClusterConfiguration: `networking:\n  podSubnet: ${range}` });
const k3s = (...args) => ({ "k3s.io/node-args": JSON.stringify(args) });
const openShift = {
  apiVersion: "config.openshift.io/v1",
  kind: "Network",
  metadata: { name: "cluster" },
  status: { clusterNetwork: [{ cidr: "10.128.0.0/14" }] },
};
const warning = (says, args) => ({ on: "n1", severity: "warning", says, args });

describeRule("node-cidr-outside-cluster", {
  flags: {
    "a changed flag, with the restart that will fail": [
      [old, manager("10.32.0.0/16"), kubeadm("10.244.0.0/16")],
      warning(/next restart/),
    ],
    "on Talos": [[old, manager("10.32.0.0/16", { label: "k8s-app" })], warning(/next restart/)],
    "by kubeadm's ConfigMap, without that claim": [
      [old, kubeadm("10.32.0.0/16")],
      warning(/^(?![^]*next restart)[^]*podSubnet/),
    ],
    "by k3s's default": [
      [having("10.244.1.0/24", k3s("server"))],
      warning(/part of the k3s server.*restart k3s there[^]*10.42.0.0.16/),
    ],
    "by OpenShift's Network": [[old, openShift], warning(/10.128.0.0.14/)],
    "on the user's word, over all else": [
      [old, manager("10.244.0.0/16")],
      warning(/First check/, ["--cluster-cidr=10.32.0.0/16"]),
    ],
  },
  accepts: {
    "a block in the range": [old, manager("fd00::/56,10.244.0.0/16")],
    "a block around the range": [old, manager("10.244.1.0/26")],
    "one of several ranges": [[old], { args: ["--cluster-cidr=10.4.0.0/14", "--cluster-cidr=10.244.0.0/16"] }],
    "k3s's own flag": [having("10.244.1.0/24", k3s("server", "--cluster-cidr", "10.244.0.0/16"))],
    "a flag that k3s passes on": [
      having("10.244.1.0/24", k3s("server", "--kube-controller-manager-arg", "cluster-cidr=10.244.0.0/16")),
    ],
    "a node without a podCIDR": [node("n1")],
  },
  skips: {
    "by kube-proxy's hint": [
      [old, configMap("kube-system/kube-proxy", { "config.conf": "clusterCIDR: 10.32.0.0/16" })],
      { code: "unknown-fact", says: /--cluster-cidr/ },
    ],
    "by a k3s agent": [[having("10.244.1.0/24", k3s("agent"))], { code: "unknown-fact" }],
  },
});
