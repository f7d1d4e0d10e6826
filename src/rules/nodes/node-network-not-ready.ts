import { Node } from "../../resources/core/node.ts";
import { quotedMessage } from "../../util/words.ts";
import { sinceNodeCondition } from "../grace.ts";
import { rule } from "../rule.ts";

export const nodeNetworkNotReady = rule({
  id: "node-network-not-ready",
  subject: Node,
  summary: "A node is not Ready because it has no working CNI.",
  docs: {
    fires: "Ready is False, and its message says that the runtime's network is not ready.",
    severity: "Error.",
    quietOn: "Nodes that are not Ready for other reasons.",
    fix: "Install the CNI, or repair its pod on that node.",
  },
  grace: sinceNodeCondition("Ready", (node) => node.ready),
  check({ name, ready }) {
    const [complaint] = /runtime network not ready[^\]]*/.exec(ready?.message ?? "") ?? [];
    if (ready?.status !== "False" || complaint === undefined) return;
    return {
      severity: "error",
      field: "status.conditions[Ready]",
      reported: [ready.status],
      computed: [],
      message: `Node ${name} is not Ready because its runtime has no network. Only hostNetwork pods can start there.`,
      remedy: `Check that a CNI is installed, that its pod runs on ${name}, and that it has written a file to /etc/cni/net.d there.`,
      kubectl: [["get", "pods", "-A", `--field-selector=spec.nodeName=${name}`]],
      evidence: [`the Ready condition says ${quotedMessage(complaint)}`],
      cause: complaint,
    };
  },
});
