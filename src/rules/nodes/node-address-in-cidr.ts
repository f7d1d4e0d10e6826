import { type IP, texts, toNumber } from "../../address/ip.ts";
import { asEvidence } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { authoritativeCIDRsWith, type OwnedCIDR } from "../../facts/nodes/pod-cidrs.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";
import { addressEvidence, podCIDREvidence } from "../wording/evidence.ts";

export const nodeAddressInCIDR = rule({
  id: "node-address-in-cidr",
  subject: Node,
  summary: "A node's host IP lies inside a podCIDR.",
  docs: {
    fires: "The CNI uses podCIDRs, and a host IP of this node lies in any node's podCIDR.",
    severity: "Error.",
    quietOn: "An IPv6 host IP that is the network address of the node's own podCIDR, as on GKE.",
    fix: "Move the cluster CIDR off the nodes' network.",
  },
  needs: [allNodes],
  consults: POD_CIDR_EVIDENCE,
  compares: ["node addresses"],
  check(node, cluster) {
    const [hit] = hostIPs(node.addresses).flatMap((ip) =>
      authoritativeCIDRsWith(ip, cluster).flatMap((owned) => (isOwnPrefix(node, ip, owned) ? [] : { ip, ...owned })),
    );
    const authority = podCIDRAuthority(hit?.node ?? node, cluster);
    if (!isAuthoritative(authority)) return authority;
    if (!hit) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: texts(hostIPs(node.addresses)),
      computed: [],
      message: `Node ${node.name} has ${hit.ip.text}, inside the podCIDR ${hit.cidr.text} of node ${hit.node.name}. A pod can get that IP, and traffic for the node can be routed to pods.`,
      remedy: `If ${hit.ip.text} belongs to a CNI interface, set --node-ip on the kubelet of ${node.name} to the machine's own address. Otherwise give the controller manager and the CNI a --cluster-cidr apart from the nodes' network, which means joining each node again.`,
      evidence: [addressEvidence(node), podCIDREvidence(hit.node), asEvidence(authority)],
      related: hit.node === node ? [] : [hit.node],
      cause: hit.cidr.text,
    };
  },
});

/** An IPv6 node may use the network address of its own podCIDR, because no pod is ever given that address. */
function isOwnPrefix(node: Node, ip: IP, owned: OwnedCIDR): boolean {
  return owned.node === node && ip.family === "IPv6" && toNumber(ip) === owned.cidr.first;
}
