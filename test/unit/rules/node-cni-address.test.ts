import { calicoNode, ovnCluster, ovnNode } from "../../support/networks.ts";
import { external, flannelNode, node, podCIDRs, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const others = [calicoNode("n1"), calicoNode("n2")];
const flannel = (name, annotations) =>
  flannelNode(name, [`10.244.${name.slice(1)}.0/24`], {
    annotations: Object.fromEntries(
      Object.entries(annotations).map(([key, ip]) => [`flannel.alpha.coreos.com/${key}`, ip]),
    ),
  });
const n3 = (severity, says) => ({ on: "n3", severity, computed: ["192.0.2.3"], says });

describeRule("node-cni-address", {
  flags: {
    "one node of three on a local bridge": [
      [...others, calicoNode("n3", { peer: "172.18.0.1" })],
      n3("warning", /172.18.0.1, but the node has 192.0.2.3[^]*IP_AUTODETECTION_METHOD/),
    ],
    "another Ready node's address": [
      [...others, calicoNode("n3", { peer: "192.0.2.1" })],
      n3("error", /also stands for node n1/),
    ],
    "the address of a NAT interface that another node has too": [
      [flannel("n3", { "public-ip": "10.0.2.15" }), node("n1", ["10.0.2.15"], { spec: podCIDRs("10.244.1.0/24") })],
      n3("error", /--iface/),
    ],
    "a dead node's address as merely odd": [
      [calicoNode("n1", unreachable), calicoNode("n3", { peer: "192.0.2.1" })],
      n3("info"),
    ],
    "a second interface on the only node": [[calicoNode("n3", { peer: "10.7.0.3" })], n3("info")],
    "an overwrite": [
      [
        flannel("n1", { "public-ip": "192.0.2.1" }),
        flannel("n3", { "public-ip": "192.0.2.1", "public-ip-overwrite": "192.0.2.1" }),
      ],
      n3("info", /public-ip-overwrite/),
    ],
    "OVN's old address": [
      [
        ...ovnCluster(),
        ovnNode("n3", ["10.128.4.0/23"], {
          annotations: { "k8s.ovn.org/node-primary-ifaddr": '{"ipv4":"192.0.2.33/24"}' },
        }),
      ],
      n3("warning", /ovnkube-node/),
    ],
    "two nodes with one tunnel address": [
      [calicoNode("n1", { tunnel: "10.244.0.0" }), calicoNode("n2", { tunnel: "10.244.0.0" })],
      { on: ["n1", "n2"], severity: "error", says: /tunnel/ },
    ],
  },
  accepts: {
    "a node's external address": [
      calicoNode("n1", { peer: "203.0.113.1", addresses: ["192.0.2.1", external("203.0.113.1")] }),
    ],
    "a family that the node does not list": [
      calicoNode("n1", { annotations: { "projectcalico.org/IPv6Address": "2001:db8::1/64" } }),
    ],
    "Flannel's annotation after a move to Calico": [
      calicoNode("n1", { annotations: { "flannel.alpha.coreos.com/public-ip": "192.0.2.99" } }),
    ],
  },
  skips: {
    "with a malformed annotation": [[calicoNode("n1", { peer: "eth0" })], { code: "failed", says: /malformed/ }],
    "with a redacted one": [[calicoNode("n1", { peer: "***HIDDEN***" })], { code: "not-in-input", says: /redacted/ }],
  },
});
