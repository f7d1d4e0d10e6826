import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { isIPType, Node } from "../../resources/core/node.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const nodeAddressMissing = rule({
  id: "node-address-missing",
  subject: Node,
  summary: "A node has no host IP.",
  docs: {
    fires: "`status.addresses` has no parsable InternalIP or ExternalIP.",
    severity: "Error.",
    fix: "Set the kubelet's `--node-ip` to an address of the machine, or repair the cloud controller.",
  },
  grace: sinceCreation,
  compares: ["node addresses"],
  check(node) {
    if (hostIPs(node.addresses).length > 0) return;
    return {
      severity: "error",
      field: "status.addresses",
      reported: texts(node.addresses.filter(isIPType)),
      computed: [],
      message: `Node ${node.name} has no host IP. Its hostNetwork pods get no IP, and kubectl logs and exec may not reach it.`,
      remedy: `If the kubelet on ${node.name} has --cloud-provider=external, check the cloud controller's log for this node. Otherwise set its --node-ip to an address of one of the machine's interfaces, and restart it. ${OLD_VARIABLES}`,
      kubectl: [kubectl("describe", node)],
      evidence: [addressEvidence(node)],
      cause: "no address",
    };
  },
});
