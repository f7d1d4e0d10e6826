import { texts } from "../../address/ip.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { controlPlaneVIPs } from "../../facts/networks/kube-vip/control-plane.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { networkDetails } from "../../inputs/details.ts";
import { podsOfNodesInDoubt } from "../../inputs/networks.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule, unreachableNodesToo } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeAddressIsVIP = rule({
  id: "node-address-is-vip",
  subject: Node,
  summary: "A node's InternalIP is the control plane's virtual IP.",
  docs: {
    fires:
      "A host IP of the node is an InternalIP that kube-vip's pods have as `address` or `vip_address`, with " +
      "`cp_enable`. On a cluster, a run that has not read the pods of `kube-system` looks for that pod only on nodes " +
      "whose address is in doubt.",
    severity: "Error.",
    quietOn: "A node that lists the virtual IP after its own address.",
    fix: "Set the kubelet's `--node-ip` to the machine's own address.",
  },
  needs: [networkDetails],
  consults: [...POD_CIDR_EVIDENCE, podsOfNodesInDoubt],
  judges: unreachableNodesToo,
  compares: ["node addresses"],
  check(node, cluster) {
    const internal = node.addresses.filter(({ type }) => type === "InternalIP");
    const own = hostIPs(internal);
    const found = controlPlaneVIPs(cluster).find(({ ip }) => texts(own).includes(ip.text));
    if (!found) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: texts(own),
      computed: [],
      message: `Node ${node.name} has the InternalIP ${found.ip.text}, which is kube-vip's address for the control plane. When that moves, logs, exec and traffic for this node go to another machine.`,
      remedy: `Set --node-ip on the kubelet of ${node.name} to the machine's own address, and restart the kubelet. ${OLD_VARIABLES}`,
      evidence: [addressEvidence(node), `pod ${qualifiedName(found.pod)} serves ${found.ip.text} with cp_enable`],
      cause: found.ip.text,
    };
  },
});
