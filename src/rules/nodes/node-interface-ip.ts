import { localScope, texts } from "../../address/ip.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { listed } from "../../util/words.ts";
import { nodeStateRule } from "../node-state-rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeInterfaceIP = nodeStateRule({
  id: "node-interface-ip",
  summary: "No interface of a node has its InternalIP.",
  docs: {
    fires:
      "With `--exec`: the first InternalIP of a family is on none of the node's interfaces, as after a new lease from DHCP.",
    severity: "Error.",
    quietOn: "ExternalIPs, which a cloud translates, and further InternalIPs, which a cloud may list for pods.",
    fix: "Give the machine that address back, or correct the kubelet's `--node-ip` and restart it.",
  },
  check({ node, network }) {
    const held = texts(network.addresses.filter((ip) => !localScope(ip)));
    const internal = hostIPs(node.addresses.filter(({ type }) => type === "InternalIP"));
    const lost = texts(internal).filter((text) => !held.includes(text));
    if (lost.length === 0) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: lost,
      computed: [],
      message: `No interface of node ${node.name} has its InternalIP ${listed(lost)}, to which the other nodes send its traffic.`,
      remedy: "Give the machine that address back, or correct the kubelet's --node-ip and restart it.",
      evidence: [`its interfaces have ${listed(held) || "no address"}`, addressEvidence(node)],
      rereads: [Node, NodeState].map(({ ref }) => ({ ...ref, name: node.name })),
      disputed: lost,
    };
  },
});
