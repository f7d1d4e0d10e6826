import { texts } from "../../address/ip.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { readyNodesWithPrimary } from "../../facts/ip-holders.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { othersAmong } from "../../model/report.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeAddressDuplicate = rule({
  id: "node-address-duplicate",
  subject: Node,
  summary: "Two Ready nodes have one primary host IP.",
  docs: {
    fires: "Two Ready nodes have the same primary host IP, as when each picks a NAT interface. Each is reported.",
    severity: "Error.",
    quietOn: "A dead node whose IP was reused, and a shared ExternalIP or floating address that is not primary.",
    fix: "Give each kubelet a `--node-ip` of its own.",
  },
  needs: [allNodes],
  compares: ["node addresses"],
  check(node, cluster) {
    const [primary] = hostIPs(node.addresses);
    if (!primary || node.ready?.status !== "True") return;
    const others = othersAmong(readyNodesWithPrimary(primary, cluster), node);
    if (!others) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: texts(hostIPs(node.addresses)),
      computed: [],
      message: `Node ${node.name} shares its primary IP ${primary.text} with ${others.names}. kubectl logs and exec, and traffic between nodes, can reach the wrong machine.`,
      remedy: `Set --node-ip on the kubelet of ${node.name}, and of each of the others, to an address that only that machine has. Then restart them. ${OLD_VARIABLES}`,
      evidence: [addressEvidence(node), "all of them are Ready"],
      related: others.some,
      cause: primary.text,
    };
  },
});
