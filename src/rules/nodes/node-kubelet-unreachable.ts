import { texts } from "../../address/ip.ts";
import { answerOf } from "../../facts/nodes/kubelet.ts";
import { connectionFault, inconclusiveGap, maySettle, reachedCount } from "../../facts/nodes/kubelet-reach.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import type { KubeletAnswer } from "../../resources/kubelet/answer.ts";
import { latest } from "../../util/time.ts";
import { counted, quotedMessage } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { type Discrepancy, rule, unknownFact } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";
import { otherKubelet, whyUnreachable } from "../wording/kubelet-reach.ts";

export const nodeKubeletUnreachable = rule({
  id: "node-kubelet-unreachable",
  subject: Node,
  summary: "The apiserver cannot reach a Ready node's kubelet.",
  docs: {
    fires:
      "With `--kubelet`: the apiserver cannot connect to a Ready node's kubelet, the kubelet's certificate is not for " +
      "the address that was dialled, or another node's kubelet answers there. A kubelet whose machine has changed " +
      "its address under a fixed `--node-ip` stays Ready and goes on reporting the old one.",
    severity: "Error.",
    quietOn:
      "A node that is being deleted or scaled down, and a cluster whose apiserver reaches no kubelet at all, unless " +
      "an error points at a node's own address or certificate. The rule is then not checked.",
    fix: "Correct the kubelet's `--node-ip` or what the node's name resolves to, approve its serving certificate, or open the way to its port.",
  },
  consults: [kubeletAnswers],
  needsKubelet: true,
  grace: sinceGiven("the node's turning Ready, for a TLS handshake or a tunnel that fails"),
  check(node, cluster) {
    const answer = answerOf(node, cluster) ?? unknownFact("only a request to the kubelet shows that; pass --kubelet");
    if ("code" in answer) return answer;
    const otherNode = answer.flags?.otherNode;
    if (otherNode !== undefined) {
      const evidence = [`the kubelet that answers runs with --hostname-override=${otherNode}`, addressEvidence(node)];
      return { ...findingOn(node), ...otherKubelet(node, otherNode), evidence };
    }
    return inconclusiveGap(answer, cluster) ?? connectionFailure(node, answer, cluster);
  },
});

function findingOn(node: Node): Pick<Discrepancy, "severity" | "field" | "reported" | "computed" | "rereads"> {
  return {
    severity: "error",
    field: "status.addresses",
    reported: texts(hostIPs(node.addresses)),
    computed: [],
    // A node that is being shut down or deleted stays Ready for a moment.
    rereads: [{ kind: "Node", name: node.name }],
  };
}

function connectionFailure(node: Node, answer: KubeletAnswer, cluster: Snapshot): Discrepancy | undefined {
  if (answer.connectionError === undefined) return undefined;
  const fault = connectionFault(answer, cluster);
  const reached = reachedCount(cluster);
  return {
    ...findingOn(node),
    ...whyUnreachable(node, fault, answer.connectionError),
    evidence: [
      `a request through the apiserver gave ${quotedMessage(answer.connectionError)}`,
      addressEvidence(node),
      ...(reached > 0 ? [`${counted(reached, "other kubelet")} answered`] : []),
    ],
    since: maySettle(fault) ? latest(node.created, node.ready?.since) : undefined,
    cause: fault,
  };
}
