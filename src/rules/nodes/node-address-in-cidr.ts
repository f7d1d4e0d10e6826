import { type IP, texts, toNumber } from "../../address/ip.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { nodePlan, podNetwork } from "../../facts/networks/index.ts";
import { isFromOwnRange, plannedRangesWith, whyNoRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { authoritativeCIDRsWith } from "../../facts/nodes/pod-cidrs.ts";
import type { OwnedCIDR } from "../../facts/nodes/range-index.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { type Discrepancy, rule, unreachableNodesToo } from "../rule.ts";
import { addressEvidence, podCIDREvidence } from "../wording/evidence.ts";
import { otherwise, planEvidenceOf, recordsOf } from "../wording/pools.ts";

export const nodeAddressInCIDR = rule({
  id: "node-address-in-cidr",
  subject: Node,
  summary: "A node's host IP lies inside a node's range for pods.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and a host IP of this node lies in any node's podCIDR. Where the CNI has a plan of its own, the nodes' ranges and blocks in that plan count instead. Unreachable nodes are judged too, as this can be what cut them off.",
    severity: "Error. Under Calico, warning while the address has not been handed out.",
    quietOn:
      "An IPv6 host IP that is the network address of the node's own podCIDR, as on GKE; the node's own tunnel address; and a cloud's subnet that pods share with nodes.",
    fix: "Move the cluster CIDR off the nodes' network.",
  },
  needs: [allNodes],
  consults: POD_CIDR_EVIDENCE,
  judges: unreachableNodesToo,
  compares: ["node addresses"],
  check(node, cluster) {
    const inPlan = insidePlannedRange(node, cluster);
    if (inPlan) return inPlan;
    const [hit] = hostIPs(node.addresses).flatMap((ip) =>
      authoritativeCIDRsWith(ip, cluster).flatMap((owned) => (isOwnPrefix(node, ip, owned) ? [] : { ip, ...owned })),
    );
    const authority = podCIDRAuthority(hit?.node ?? node, cluster);
    if (!isAuthoritative(authority)) return podNetwork(cluster) ? undefined : whyNoRanges(authority, cluster);
    if (!hit) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: texts(hostIPs(node.addresses)),
      computed: [],
      message: `Node ${node.name} has ${hit.ip.text}, inside the podCIDR ${hit.cidr.text} of node ${hit.node.name}. A pod can get that IP, and traffic for the node can be routed to pods.`,
      remedy: `If ${hit.ip.text} belongs to a CNI interface, set --node-ip on the kubelet of ${node.name} to the machine's own address. Otherwise give the controller manager and the CNI a --cluster-cidr apart from the nodes' network, which means joining each node again. ${OLD_VARIABLES}`,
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

function insidePlannedRange(node: Node, cluster: Snapshot): Discrepancy | undefined {
  const [hit] = hostIPs(node.addresses)
    .flatMap((ip) => plannedRangesWith(ip, cluster).map((owned) => ({ ip, ...owned })))
    .filter(({ ip }) => !isFromOwnRange(node, ip, cluster));
  const plan = hit && nodePlan(hit.node, cluster);
  if (!hit || !plan) return undefined;
  const { network } = plan;
  const isStillFree = network.allocationAt !== undefined && !network.allocationAt(hit.ip);
  return {
    severity: isStillFree ? "warning" : "error",
    field: "status.addresses",
    reported: texts(hostIPs(node.addresses)),
    computed: [],
    message: `Node ${node.name} has ${hit.ip.text}, inside the range ${hit.cidr.text} that ${network.system} gives node ${hit.node.name}. A pod can get that IP, and traffic for the node can be routed to pods.`,
    remedy: `If ${hit.ip.text} belongs to a CNI interface, set --node-ip on the kubelet of ${node.name} to the machine's own address. ${otherwise(network.remedies.avoid)} ${OLD_VARIABLES}`,
    evidence: [addressEvidence(node), planEvidenceOf(hit.node, plan), asEvidence(network)],
    related: [...(hit.node === node ? [] : [hit.node]), ...recordsOf(plan)],
    cause: hit.cidr.text,
  };
}
