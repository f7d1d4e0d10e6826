import { texts } from "../../address/ip.ts";
import { sharedPrimaryIP } from "../../connections/nodes/node-address.ts";
import { allNodes } from "../../inputs/nodes.ts";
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
    const fault = sharedPrimaryIP(node, cluster);
    if (!fault) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: texts(hostIPs(node.addresses)),
      computed: [],
      message: `${fault.because.replace(/^node/, "Node")}. kubectl logs and exec, and traffic between nodes, can reach the wrong machine.`,
      remedy: fault.remedy,
      evidence: [addressEvidence(node), "all of them are Ready"],
      related: fault.others,
      cause: fault.ip.text,
    };
  },
});
