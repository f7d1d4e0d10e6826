import { attachedTo, attachmentDefinition } from "../../support/networks.ts";
import { node, ownedBy, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const nodes = [node("n1"), node("n2", ["192.0.2.2"])];
const network = (name, type, ipam, more = {}) => attachmentDefinition(name, { type, ipam: { type: ipam }, ...more });

function pair({ networks = ["lan", "lan"], on = "n2", address = "198.51.100.7", request, options = {} } = {}) {
  return [
    ...nodes,
    pod("a", ["10.244.1.5"], { annotations: attachedTo(networks[0], address, request), ...options }),
    pod("b", ["10.244.2.5"], { on, annotations: attachedTo(networks[1], address, request), ...options }),
  ];
}

const both = (severity, says) => ({ on: ["a", "b"], severity, says });
const two = pair({ networks: ["lan", "other"] });

describeRule("pod-secondary-ip-duplicate", {
  flags: {
    "host-local on a link that spans nodes": [
      [...pair(), network("lan", "macvlan", "host-local")],
      both("error", /counts on each node[^]*whereabouts/),
    ],
    "a plugin in a list": [
      [
        ...pair(),
        attachmentDefinition("lan", { plugins: [{ type: "ipvlan", ipam: { type: "dhcp" } }, { type: "tuning" }] }),
      ],
      both("error", /ipvlan/),
    ],
    "a bridge on one node": [
      [...pair({ on: "n1" }), network("lan", "bridge", "host-local")],
      both("error", /only one of them/),
    ],
    "a bridge whose IPAM counts for the cluster": [[...pair(), network("lan", "bridge", "dhcp")], both("error")],
    "two networks on one device": [
      [
        ...two,
        network("lan", "macvlan", "dhcp", { master: "eth1" }),
        network("other", "macvlan", "dhcp", { master: "eth1" }),
      ],
      both("warning", /seem to be one link/),
    ],
    "a static address": [[...pair(), network("lan", "macvlan", "static")], both("info", /on purpose/)],
    "an address that both ask for": [
      [...pair({ request: '[{"name":"lan","ips":["198.51.100.7/24"]}]' }), network("lan", "macvlan", "host-local")],
      both("info"),
    ],
  },
  accepts: {
    "two VLANs of the vlan plugin": [
      ...two,
      network("lan", "vlan", "dhcp", { master: "eth1", vlanId: 10 }),
      network("other", "vlan", "dhcp", { master: "eth1", vlanId: 20 }),
    ],
    "a bridge on each node": [...pair(), network("lan", "bridge", "host-local")],
    "two devices": [
      ...two,
      network("lan", "macvlan", "dhcp", { master: "eth1" }),
      network("other", "macvlan", "dhcp", { master: "eth2" }),
    ],
    "two VLANs": [
      ...two,
      network("lan", "bridge", "dhcp", { bridge: "br0", vlan: 10 }),
      network("other", "bridge", "dhcp", { bridge: "br0", vlan: 20 }),
    ],
    "a link-local address": [...pair({ address: "fe80::1" }), network("lan", "macvlan", "dhcp")],
    "a migrating virtual machine": [
      ...pair({
        options: { labels: { "kubevirt.io": "virt-launcher" }, meta: ownedBy("VirtualMachineInstance", "vm") },
      }),
      network("lan", "macvlan", "dhcp"),
    ],
    "finished pods": [...pair({ options: { status: { phase: "Succeeded" } } }), network("lan", "macvlan", "dhcp")],
    "OVN's networks of two namespaces": [
      ...nodes,
      ...["red/a", "blue/b"].map((id, n) =>
        pod(id, [`10.244.1.${n + 5}`], {
          annotations: {
            "k8s.v1.cni.cncf.io/network-status":
              '[{"name":"ovn-kubernetes","interface":"ovn-udn1","ips":["10.7.0.4"],"default":true}]',
          },
        }),
      ),
    ],
  },
  skips: {
    "without the definition": [pair(), { code: "not-in-input", says: /NetworkAttachmentDefinitions/ }],
    "with a configuration that is on the nodes": [
      [...pair(), attachmentDefinition("lan", undefined)],
      { code: "unknown-fact" },
    ],
    "with a malformed annotation": [
      [...nodes, pod("a", ["10.244.1.5"], { annotations: { "k8s.v1.cni.cncf.io/network-status": "{}" } })],
      { code: "failed", says: /malformed/ },
    ],
  },
});
