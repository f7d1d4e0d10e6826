import { annotationSource } from "../../facts/nodes/node-ip.ts";
import { parseNodeIPAnnotation } from "../../replay/kubelet/node-ip.ts";
import { Node, NODE_IP_ANNOTATION } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";
import { frozenAddresses, nodeIPFault } from "../wording/evidence.ts";

export const nodeIPInvalid = rule({
  id: "node-ip-invalid",
  subject: Node,
  summary: "The cloud controller cannot read a node's provided-node-ip annotation.",
  docs: {
    fires:
      "The annotation `alpha.kubernetes.io/provided-node-ip` is anything but one IP or a pair of one IPv4 and one " +
      "IPv6 address. Empty text and spaces are errors, and so is `0.0.0.0` or `::` in a pair.",
    severity: "Error.",
    quietOn: "A pair on any release, though cloud controllers accept one by default only from 1.29.",
    fix: "Correct the kubelet's `--node-ip`, or whatever else writes the annotation.",
  },
  compares: ["node IP"],
  check(node) {
    if (node.providedNodeIP === undefined) return;
    const parsed = parseNodeIPAnnotation(node.providedNodeIP);
    if ("ips" in parsed) return;
    return {
      severity: "error",
      field: `metadata.annotations[${NODE_IP_ANNOTATION}]`,
      reported: [node.providedNodeIP],
      computed: [],
      message: `The cloud controller refuses the node IP of ${node.name}: ${nodeIPFault(parsed)}. ${frozenAddresses(node)}`,
      remedy: `On ${node.name}, set the kubelet's --node-ip to one IP, or one of each family joined by a comma, and restart it. If another tool writes the annotation, correct it there.`,
      evidence: [annotationSource(node)],
    };
  },
});
