import { type IP, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { type RequestedIPs, requestedIPs, requestedIPsGap } from "../../facts/nodes/requested-ips.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { kubeletMinor } from "../../model/release.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { unusableNodeIP } from "../../replay/kubelet/node-addresses.ts";
import { matchNodeIPs } from "../../replay/kubelet/node-ip.ts";
import { isIPType, Node, NODE_IP_ANNOTATION } from "../../resources/core/node.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { addressEvidence, frozenAddresses } from "../wording/evidence.ts";

export const nodeIPUnmatched = rule({
  id: "node-ip-unmatched",
  subject: Node,
  summary: "A node's --node-ip is not among its addresses.",
  docs: {
    fires:
      "The node has a host IP, and an IP in its `provided-node-ip` annotation is not in `status.addresses`. The " +
      "cloud controller refuses a node IP that the cloud does not list. With `--kubelet`, the kubelet's own flag is " +
      "compared too, with or without a cloud provider. A kubelet refuses an IP that is on none of its interfaces.",
    severity: "Error; warning for an annotation on a kubelet before 1.26, which can leave an old one behind.",
    computed: "The IPs of the flag or the annotation.",
    quietOn: "A node IP that matches only an ExternalIP.",
    fix: "Set `--node-ip` to an address that the machine has and that its cloud reports, or attach that address to it.",
  },
  consults: [kubeletAnswers],
  grace: sinceCreation,
  compares: ["node IP", "node addresses"],
  check(node, cluster) {
    if (hostIPs(node.addresses).length === 0) return;
    for (const request of requestedIPs(node, cluster)) {
      const match = matchNodeIPs(request.ips, node.addresses);
      if ("addresses" in match) continue;
      const isOfFlag = request.basis === "flag" || request.basis === "flag before cloud";
      return {
        field: "status.addresses",
        reported: texts(node.addresses.filter(isIPType)),
        computed: texts(request.ips),
        evidence: [...request.evidence, addressEvidence(node)],
        ...(isOfFlag
          ? refusedByKubelet(node, request, match.unmatched, cluster)
          : refusedByCloud(node, request, match.unmatched)),
      };
    }
    return requestedIPsGap(node, cluster);
  },
});

type Diagnosis = Pick<Discrepancy, "severity" | "message" | "remedy" | "kubectl" | "rereads">;

function refusedByKubelet(node: Node, { basis }: RequestedIPs, unmatched: readonly IP[], cluster: Snapshot): Diagnosis {
  const [holder] = unmatched.flatMap((ip) => nodesListing(ip, cluster));
  if (holder) return askedForIPOf(holder, node, unmatched);
  const missing = listed(texts(unmatched));
  const refused = unusableNodeIP(unmatched)
    ? "a loopback, link-local or multicast IP"
    : "an IP that is on none of the machine's interfaces";
  const ofCloud = basis === "flag" ? "" : ", and a cloud provider one that the cloud lacks";
  return {
    severity: "error",
    message: `Node ${node.name} asks for ${missing} with --node-ip but does not list it. The kubelet refuses ${refused}${ofCloud}. The node's addresses are no longer updated.`,
    remedy: `Set the kubelet's --node-ip on ${node.name} to an address of the machine and restart it, or add ${missing} to an interface. ${OLD_VARIABLES}`,
    // A kubelet that has just been restarted may not have written its addresses yet.
    rereads: [{ kind: "Node", name: node.name }],
  };
}

/** Without --hostname-override, a command line does not show which node it is from. */
function askedForIPOf(holder: Node, node: Node, unmatched: readonly IP[]): Diagnosis {
  return {
    severity: "error",
    message: `The kubelet that answers at the address of node ${node.name} asks for ${listed(texts(unmatched))} with --node-ip, which node ${holder.name} lists. Either the machine of ${holder.name} now has the address of ${node.name}, or the flag was copied from ${holder.name}.`,
    remedy: `On ${node.name} and ${holder.name}, compare the machine's addresses with the kubelet's --node-ip. Where they differ, correct the flag and restart the kubelet. ${OLD_VARIABLES}`,
    rereads: [{ kind: "Node", name: node.name }],
  };
}

function refusedByCloud(node: Node, { basis }: RequestedIPs, unmatched: readonly IP[]): Diagnosis {
  const missing = listed(texts(unmatched));
  const effect = `but does not list it, and the cloud controller refuses an IP that the cloud lacks. ${frozenAddresses(node)}`;
  const removal = [kubectl("annotate", node, `${NODE_IP_ANNOTATION}-`)];
  const mayBeLeftover = basis !== "flag and cloud" && kubeletMinor(node) < 26;
  const severity = mayBeLeftover ? "warning" : "error";
  if (basis === "foreign annotation") {
    return {
      severity,
      message: `Node ${node.name} asks for ${missing} with an annotation that is not its kubelet's --node-ip, ${effect}`,
      remedy: `Remove the annotation of node ${node.name}. If it comes back, correct the tool that writes it.`,
      kubectl: removal,
    };
  }
  const leftover = " If the kubelet no longer has that flag, which --kubelet shows, remove the leftover annotation.";
  return {
    severity,
    message: `Node ${node.name} asks for ${missing} with --node-ip ${effect}`,
    remedy: `Set the kubelet's --node-ip on ${node.name} to an address that the cloud reports and restart it, or attach ${missing} to the machine.${mayBeLeftover ? leftover : ""} ${OLD_VARIABLES}`,
    kubectl: mayBeLeftover ? removal : [],
  };
}
