import { texts } from "../../address/ip.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { kubeletFlags } from "../../facts/nodes/kubelet.ts";
import { annotationSource, kubeletSource } from "../../facts/nodes/node-ip.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { parseNodeIPAnnotation } from "../../replay/kubelet/node-ip.ts";
import { Node, NODE_IP_ANNOTATION } from "../../resources/core/node.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { frozenAddresses, nodeIPFault } from "../wording/evidence.ts";

export const nodeIPInvalid = rule({
  id: "node-ip-invalid",
  subject: Node,
  summary: "A node's provided-node-ip annotation or --node-ip cannot be read.",
  docs: {
    fires:
      "The annotation `alpha.kubernetes.io/provided-node-ip` is anything but one IP or a pair of one IPv4 and one " +
      "IPv6 address. Empty text and spaces are errors, and so is `0.0.0.0` or `::` in a pair. With " +
      "`--kubelet`, also a `--node-ip` with text that is no IP, which the kubelet ignores. That text is never shown.",
    severity: "Error for the annotation, warning for the flag.",
    quietOn: "A pair on any release, though cloud controllers accept one by default only from 1.29.",
    fix: "Correct the kubelet's `--node-ip`, or whatever else writes the annotation.",
  },
  consults: [kubeletAnswers],
  compares: ["node IP"],
  check: (node, cluster) => invalidAnnotation(node) ?? ignoredFlag(node, cluster),
});

function invalidAnnotation(node: Node): Discrepancy | undefined {
  if (node.providedNodeIP === undefined) return undefined;
  const parsed = parseNodeIPAnnotation(node.providedNodeIP);
  if ("ips" in parsed) return undefined;
  return {
    severity: "error",
    field: `metadata.annotations[${NODE_IP_ANNOTATION}]`,
    reported: [node.providedNodeIP],
    computed: [],
    message: `The cloud controller refuses the node IP of ${node.name}: ${nodeIPFault(parsed)}. ${frozenAddresses(node)}`,
    remedy: `On ${node.name}, set the kubelet's --node-ip to one IP, or one of each family joined by a comma, and restart it. If another tool writes the annotation, correct it there. ${OLD_VARIABLES}`,
    evidence: [annotationSource(node)],
  };
}

function ignoredFlag(node: Node, cluster: Snapshot): Discrepancy | undefined {
  const flags = kubeletFlags(node, cluster);
  if (!flags?.hasIgnoredNodeIP) return undefined;
  return {
    severity: "warning",
    field: "--node-ip",
    reported: texts(flags.nodeIP),
    computed: [],
    message: `The kubelet on ${node.name} ignores ${flags.nodeIP.length > 0 ? "a part of " : ""}its --node-ip, which is no IP. An address with a prefix length, a host name and a variable that was not expanded are all ignored.`,
    remedy: `On ${node.name}, set the kubelet's --node-ip to one IP, or one of each family joined by a comma, and restart it. ${OLD_VARIABLES}`,
    evidence: [kubeletSource(node, flags)],
  };
}
