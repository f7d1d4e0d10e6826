import { texts } from "../../address/ip.ts";
import { rejoinNode } from "../../advice/remedies.ts";
import { type CIDRText, Node, podCIDRTexts } from "../../resources/core/node.ts";
import { listed, quoted } from "../../util/words.ts";
import { rule, unreachableNodesToo } from "../rule.ts";

export const nodeCIDRInvalid = rule({
  id: "node-cidr-invalid",
  subject: Node,
  summary: "A node's podCIDR is malformed.",
  docs: {
    fires:
      "A podCIDR does not parse, or `podCIDR` is not `podCIDRs[0]`. An apiserver refuses or repairs both, so they " +
      "come from edited files or damaged storage.",
    severity: "Error.",
    fix: "Compare with the live Node. If it shows the same, join the node again.",
  },
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node) {
    const { podCIDR, podCIDRs } = node;
    const unparsable = [podCIDR, ...podCIDRs].find((entry) => entry && !entry.cidr);
    const canonical = ({ cidr, text }: CIDRText): string => cidr?.text ?? text;
    const differs = podCIDR && podCIDRs[0] && canonical(podCIDR) !== canonical(podCIDRs[0]);
    if (!unparsable && !differs) return;
    const shown = (entries: readonly CIDRText[]): string => listed(entries.map(({ text }) => quoted(text))) || "unset";
    return {
      severity: "error",
      field: unparsable && unparsable !== podCIDR ? "spec.podCIDRs" : "spec.podCIDR",
      reported: texts(podCIDR && (differs || unparsable === podCIDR) ? [podCIDR] : podCIDRTexts(node)),
      computed: [],
      message: unparsable
        ? `Node ${node.name} has the podCIDR ${quoted(unparsable.text)}, which is no CIDR.`
        : `The podCIDR of node ${node.name} is not the first of its podCIDRs, so components disagree on its range.`,
      remedy: `Compare with the live Node. If it shows the same, ${rejoinNode(node)}.`,
      evidence: [`spec.podCIDR is ${shown(podCIDR ? [podCIDR] : [])}; spec.podCIDRs is ${shown(podCIDRs)}`],
    };
  },
});
