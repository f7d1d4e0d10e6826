import { forbiddenKubelet, kubelet } from "../../support/kubelets.ts";
import { componentPod, configMap, node, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const dns = (name = "kube-dns", ip = "10.96.0.53") =>
  service(`kube-system/${name}`, [ip], { ports: [{ port: 53 }] }, { labels: { "k8s-app": "kube-dns" } });
const settings = (list, name = "kubelet-config") =>
  configMap(`kube-system/${name}`, { kubelet: `clusterDNS: [${list}]` });
const cache = (...flags) => componentPod("node-local-dns", { label: "k8s-app", flags });
const wrong = { on: "kube-system/kube-dns", severity: "error", reported: ["10.96.0.10"], computed: ["10.96.0.53"] };
const telling = (...lists) =>
  lists.flatMap((clusterDNS, n) => [node(`n${n + 1}`, [`192.0.2.${n + 1}`]), kubelet(`n${n + 1}`, [], { clusterDNS })]);

describeRule("service-dns-address", {
  flags: {
    "an address that nothing has": [
      [dns(), settings("10.96.0.10")],
      { ...wrong, says: /edit configmap kubelet-config/, args: ["--complete"] },
    ],
    "the DNS Service alone, beside its upstream twin": [
      [dns("kube-dns-upstream", "10.96.0.54"), dns(), settings("10.96.0.10")],
      { ...wrong, args: ["--complete"] },
    ],
    "a cache at another address": [
      [dns(), settings("10.96.0.10"), cache("-localip", "169.254.20.10")],
      { ...wrong, args: ["--complete"] },
    ],
    "the newest of kubeadm's older copies": [
      [dns(), settings("10.96.0.53", "kubelet-config-1.9"), settings("10.96.0.10", "kubelet-config-1.21")],
      { ...wrong, args: ["--complete"] },
    ],
    "one kubelet that differs from a correct ConfigMap": [
      [dns(), settings("10.96.0.53"), ...telling(["10.96.0.53"], ["10.96.0.10"])],
      { ...wrong, says: /from some nodes: pods on node n2 are told to ask 10\.96\.0\.10/, args: ["--complete"] },
    ],
    "a kubelet without any": [
      [dns(), ...telling([])],
      { ...wrong, reported: [], says: /their node's own resolver[^]*no clusterDNS on node n1/ },
    ],
  },
  accepts: {
    "kubelets that are right, whatever the ConfigMap says": [dns(), settings("10.96.0.10"), ...telling(["10.96.0.53"])],
    "one kubelet with a node-local cache": [dns(), ...telling(["10.96.0.53"], ["169.254.20.10"])],
    "the Service's IP": [dns(), settings("10.96.0.53")],
    "a second name server": [dns(), settings("10.96.0.53, 198.51.100.53")],
    "another Service's IP": [dns(), service("other", ["10.96.0.10"]), settings("10.96.0.10")],
    "a link-local address": [dns(), settings("169.254.169.254")],
    "a node's address": [dns(), node("n1"), settings("192.0.2.1")],
    "a cache's address": [dns(), settings("10.96.0.10"), cache("-localip", "169.254.20.10,10.96.0.10")],
    "a cache whose address is a variable": [dns(), settings("10.96.0.10"), cache("-localip=$(IP)")],
    "a cluster without a DNS Service": [service("other", ["10.96.0.9"]), settings("10.96.0.10")],
  },
  skips: {
    "without the ConfigMap": [[dns()], { code: "not-in-input", says: /kubelet-config/ }],
    "if a kubelet may not be asked": [
      [dns(), settings("10.96.0.53"), node("n1"), forbiddenKubelet("n1")],
      { code: "forbidden" },
    ],
  },
});
