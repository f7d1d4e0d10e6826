import { componentPod, configMap, NOW, service, serviceCIDR } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const range = serviceCIDR(["10.96.0.0/24", "fd00:96::/120"]);
const outside = service("web", ["10.97.0.5"]);
const apiserver = (ranges, options) =>
  componentPod("kube-apiserver", { flags: [`--service-cluster-ip-range=${ranges}`], ...options });
const kubeadm = (text) => configMap("kube-system/kubeadm-config", { ClusterConfiguration: text });
const error = { on: "web", severity: "error", args: ["--complete"] };
const warning = { on: "web", severity: "warning", says: /\(inferred\)/ };

describeRule("service-cluster-ip-range", {
  flags: {
    "an IP outside every ServiceCIDR": [[range, outside], error],
    "the same as an info in files that may lack a ServiceCIDR": [
      [range, outside],
      { on: "web", severity: "info", says: /lacks a ServiceCIDR that covers 10.97.0.5/ },
    ],
    "a second IP outside": [
      [range, service("web", ["10.96.0.5", "fd00:97::5"])],
      { ...error, says: /holds fd00:97::5,/ },
    ],
    "a broadcast address": [[range, service("web", ["10.96.0.255"])], { ...error, says: /reserves/ }],
    "a family that has no range": [
      [service("web", ["fd00:96::5"])],
      { ...error, args: ["--service-cidr", "10.96.0.0/16"], says: /First check that --service-cidr/ },
    ],
    "an IP outside the apiserver's flag": [[apiserver("10.96.0.0/16"), outside], warning],
    "an IP outside a Talos controller manager's flag, given as two words": [
      [
        componentPod("kube-controller-manager", {
          label: "k8s-app",
          flags: ["--service-cluster-ip-range", "10.96.0.0/16"],
        }),
        outside,
      ],
      warning,
    ],
    "an IP outside a flag in a shell script": [
      [
        componentPod("kube-apiserver", {
          flags: ["-c", "exec apiserver \\\n --service-cluster-ip-range='10.96.0.0/16' --v=2"],
        }),
        outside,
      ],
      warning,
    ],
    "an IP outside kubeadm's subnet": [[kubeadm("networking:\n  serviceSubnet: 10.96.0.0/16\n"), outside], warning],
    "default/kubernetes inside the range but not first": [
      [range, service("kubernetes", ["10.96.0.2"])],
      { on: "kubernetes", severity: "error", computed: ["10.96.0.1"] },
    ],
    "default/kubernetes after the families were swapped": [
      [apiserver("fd00:96::/112,10.96.0.0/16"), service("kubernetes", ["10.96.0.1"])],
      { on: "kubernetes", severity: "warning", computed: ["fd00:96::1"] },
    ],
  },
  accepts: {
    "an IP in a second ServiceCIDR that is being deleted, whatever the flag says": [
      apiserver("10.96.0.0/24"),
      range,
      serviceCIDR(["10.97.0.0/24"], "extra", { meta: { deletionTimestamp: NOW } }),
      outside,
    ],
    "the last IPv6 address of a range": [range, service("web", ["fd00:96::ff"])],
    "--service-cidr in any order, over what the objects say": [
      [range, service("kubernetes", ["10.97.0.1"])],
      { args: ["--service-cidr", "fd00:96::/112", "--service-cidr", "10.97.0.0/16"] },
    ],
    "either range while apiservers differ": [
      apiserver("10.96.0.0/16", { name: "a" }),
      apiserver("10.97.0.0/16", { name: "b" }),
      outside,
    ],
    "default/kubernetes where only an added ServiceCIDR was saved": [
      serviceCIDR(["10.0.0.0/8"], "extra"),
      service("kubernetes", ["10.96.0.1"]),
    ],
    "a headless Service without any range": [service("web", ["None"])],
  },
  skips: {
    "without a source": [[outside], { code: "unknown-fact", says: /--service-cidr/ }],
    "on a flag that names a variable": [[apiserver("$(RANGE)"), outside], { code: "unknown-fact" }],
    "on a broken kubeadm configuration": [[kubeadm("networking: ["), outside], { code: "unknown-fact" }],
  },
});
