import { componentPod, flannelNode, ownedBy, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const dual = flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"]);

describeRule("pod-ip-family-missing", {
  flags: {
    "a pod from before the conversion": [
      [dual, pod("web", ["10.244.1.5"], { meta: ownedBy("StatefulSet", "web") })],
      { on: "web", severity: "warning", says: /no IPv6 address[^]*kubectl delete pod web/ },
    ],
    "an IPv6-only pod": [
      [dual, pod("web", ["fd00:1::5"])],
      { on: "web", severity: "warning", says: /no IPv4 address/ },
    ],
  },
  accepts: {
    "both families": [dual, pod("web", ["10.244.1.5", "fd00:1::5"])],
    "a hostNetwork pod on a node with one address": [dual, pod("agent", ["192.0.2.1"], { hostNetwork: true })],
    "a dual-stack node with one podCIDR": [
      flannelNode("n1", ["10.244.1.0/24"], { addresses: ["192.0.2.1", "2001:db8::1"] }),
      pod("web", ["10.244.1.5"]),
    ],
  },
  skips: {
    "under Calico": [
      [dual, pod("web", ["10.244.1.5"]), componentPod("calico-node", { label: "k8s-app" })],
      { code: "not-applicable", says: /Calico/ },
    ],
  },
});
