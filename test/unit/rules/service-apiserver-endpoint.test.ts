import { calicoNode } from "../../support/networks.ts";
import { componentPod, node, service, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const labels = { "node-role.kubernetes.io/control-plane": "" };
const listing = (...addresses) => [
  service("kubernetes", ["10.96.0.1"]),
  slice("kubernetes", addresses, { manager: "none" }),
];
const both = listing("192.0.2.1", "192.0.2.59");
const server = (options) => node("n1", undefined, { labels, ...options });

describeRule("service-apiserver-endpoint", {
  flags: {
    "a former address": [
      [server(), ...both],
      {
        on: "kubernetes",
        severity: "warning",
        computed: ["192.0.2.1"],
        says: /lists 192.0.2.59/,
        args: ["--complete"],
      },
    ],
  },
  accepts: {
    "a managed control plane": [node("n1"), ...listing("198.51.100.1", "198.51.100.2")],
    "a second server that is a node": [server(), node("n2", ["192.0.2.59"]), ...both],
    "an address that an apiserver advertises": [
      server(),
      componentPod("kube-apiserver", { flags: ["--advertise-address=192.0.2.59"] }),
      ...both,
    ],
    "an address at which the CNI reaches a server": [
      [server(), calicoNode("n2", { peer: "192.0.2.59", labels }), ...both],
      { besides: ["info node-cni-address n2"] },
    ],
    "an address that k3s advertises": [
      server({ annotations: { "k3s.io/node-args": '["server","--advertise-address","192.0.2.59"]' } }),
      ...both,
    ],
  },
  skips: { "without nodes": [both, { code: "not-in-input" }] },
});
