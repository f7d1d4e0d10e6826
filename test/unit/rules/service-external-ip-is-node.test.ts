import { componentPod, configMap, node, service, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const web = service("web", ["10.96.0.5"], { externalIPs: ["203.0.113.7", "192.0.2.1"] });
const config = (mode) => configMap("kube-system/kube-proxy", { "config.conf": `mode: "${mode}"` });
const proxy = (mode) => componentPod("kube-proxy", { label: "k8s-app", flags: [`--proxy-mode=${mode}`] });
const flagless = componentPod("kube-proxy", { label: "k8s-app", name: "kube-proxy-2" });

describeRule("service-external-ip-is-node", {
  flags: {
    "IPVS by the ConfigMap": [
      [node("n1"), web, config("ipvs")],
      { on: "web", severity: "error", says: /192.0.2.1 of node n1/ },
    ],
    "IPVS by the flag of a pod without --config": [
      [node("n1"), web, config("iptables"), proxy("ipvs")],
      { on: "web", severity: "error" },
    ],
    "IPVS by the ConfigMap beside a Windows pod's flag": [
      [node("n1"), web, config("ipvs"), proxy("kernelspace")],
      { on: "web", severity: "error" },
    ],
    "IPVS by the ConfigMap on the pods that have no flag": [
      [node("n1"), web, config("ipvs"), proxy("nftables"), flagless],
      { on: "web", severity: "error" },
    ],
    "a node that this has made unreachable": [
      [node("n1", undefined, unreachable), web, config("ipvs")],
      { on: "web", severity: "error" },
    ],
  },
  accepts: {
    "the default mode": [node("n1"), web, config("")],
    "another mode by the flag": [node("n1"), web, config("ipvs"), proxy("nftables")],
    "addresses that no node has": [node("n1", ["192.0.2.9"]), web],
  },
  skips: {
    "where the mode is hidden": [[node("n1"), web], { code: "unknown-fact" }],
    "where only the mode on Windows shows": [[node("n1"), web, proxy("kernelspace")], { code: "unknown-fact" }],
  },
});
