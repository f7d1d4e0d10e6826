import { texts } from "../../address/ip.ts";
import { annotatedIPs, annotationSource } from "../../facts/nodes/node-ip.ts";
import { kubeletMinor } from "../../model/release.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { matchNodeIPs } from "../../replay/kubelet/node-ip.ts";
import { isIPType, Node, NODE_IP_ANNOTATION } from "../../resources/core/node.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";
import { addressEvidence, frozenAddresses } from "../wording/evidence.ts";
import { kubectl } from "../wording/kubectl.ts";

export const nodeIPUnmatched = rule({
  id: "node-ip-unmatched",
  subject: Node,
  summary: "A node's --node-ip is not among its addresses.",
  docs: {
    fires:
      "The node has a host IP, and an IP in its `provided-node-ip` annotation is not in `status.addresses`. The " +
      "cloud controller refuses a node IP that the cloud does not list.",
    severity: "Error; warning on kubelets before 1.26, which can leave an old annotation behind.",
    computed: "The annotated IPs.",
    quietOn: "A node IP that matches only an ExternalIP.",
    fix: "Set `--node-ip` to an address that the cloud reports for the machine, or attach that address to it.",
  },
  grace: sinceCreation,
  compares: ["node IP", "node addresses"],
  check(node) {
    const annotated = annotatedIPs(node);
    if (!annotated || hostIPs(node.addresses).length === 0) return;
    const match = matchNodeIPs(annotated, node.addresses);
    if ("addresses" in match) return;
    const mayBeLeftover = kubeletMinor(node) < 26;
    const missing = listed(texts(match.unmatched));
    const fix = `Set the kubelet's --node-ip on ${node.name} to an address that the cloud reports and restart it, or attach ${missing} to the machine.`;
    return {
      severity: mayBeLeftover ? "warning" : "error",
      field: "status.addresses",
      reported: texts(node.addresses.filter(isIPType)),
      computed: texts(annotated),
      message: `Node ${node.name} asks for ${missing} with --node-ip but does not list it, and the cloud controller refuses an IP that the cloud lacks. ${frozenAddresses(node)}`,
      remedy: mayBeLeftover ? `${fix} If the kubelet no longer has that flag, remove the leftover annotation.` : fix,
      kubectl: mayBeLeftover ? [kubectl("annotate", node, `${NODE_IP_ANNOTATION}-`)] : [],
      evidence: [annotationSource(node), addressEvidence(node)],
    };
  },
});
