import { cidrAround, contains } from "../../address/cidr.ts";
import { holdsIP, type IP, localScope, parseIP, toNumber } from "../../address/ip.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { podsOfComponent } from "../../facts/control-plane.ts";
import { natAddressOf } from "../../facts/nodes/nat-address.ts";
import { apiServersOfNATNodes } from "../../inputs/nat-address.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule } from "../rule.ts";

const NAT_PREFIX_LENGTH = 24;

export const nodeAddressIsNAT = rule({
  id: "node-address-is-nat",
  subject: Node,
  summary: "A control plane node's InternalIP is that of a NAT adapter.",
  docs: {
    fires:
      "The node's InternalIP is one that VirtualBox, QEMU or Lima gives to a NAT adapter, such as 10.0.2.15, and its " +
      "apiserver advertises an address in another network. Without `--node-ip`, a kubelet takes the adapter with the default route.",
    severity: "Info, as a single node works that way.",
    computed: "The address that the node's apiserver advertises.",
    quietOn: "Nodes in a cloud, and nodes that list the advertised address too.",
    fix: "Set the kubelet's `--node-ip` to the advertised address.",
  },
  consults: [apiServersOfNATNodes],
  check(node, cluster) {
    const nat = natAddressOf(node);
    const advertised = nat && advertisedOn(node, cluster);
    if (!nat || !advertised) return;
    const { ip, source } = advertised;
    // An address in the same network is a virtual IP or a second address, so that network is a real one.
    const isNearby = contains(cidrAround(nat.family, toNumber(nat), NAT_PREFIX_LENGTH), ip);
    if (isNearby || ip.family !== nat.family || localScope(ip) || holdsIP(node.addresses, ip)) return;
    const program = node.k3s ? "k3s" : "its kubelet";
    return {
      severity: "info",
      field: "status.addresses",
      reported: [nat.text],
      computed: [ip.text],
      message:
        `Node ${node.name} has the InternalIP ${nat.text}, which is usually a virtual machine's NAT adapter that no ` +
        `other machine can reach. Its apiserver advertises ${ip.text}.`,
      remedy: `If ${ip.text} is this machine's own address, restart ${program} with --node-ip=${ip.text}. ${OLD_VARIABLES}`,
      evidence: [`${source} has --advertise-address=${ip.text}`],
    };
  },
});

function advertisedOn({ name, k3s }: Node, cluster: Snapshot): { ip: IP; source: string } | undefined {
  const pod = podsOfComponent("kube-apiserver", cluster).find(({ nodeName }) => nodeName === name);
  const ip = parseIP(pod?.component?.flags["advertise-address"] ?? k3s?.advertiseAddress ?? "");
  return ip && { ip, source: pod ? `pod ${qualifiedName(pod)}` : `the server on node ${name}` };
}
