import { annotationSource } from "../../facts/nodes/node-ip.ts";
import { Node } from "../../resources/core/node.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";

const TAINT = "node.cloudprovider.kubernetes.io/uninitialized";

export const nodeUninitialized = rule({
  id: "node-uninitialized",
  subject: Node,
  summary: "No cloud controller has initialized a node.",
  docs: {
    fires:
      `The taint \`${TAINT}\` stays. Either no cloud controller runs, or it refuses the node. Addresses that ` +
      "match `--node-ip` prove nothing here, as the kubelet fills them in itself.",
    severity: "Error.",
    fix: "Run or repair the cloud controller. Removing the taint by hand leaves the node without its cloud's addresses.",
  },
  grace: sinceCreation,
  check(node) {
    if (!node.isUninitialized) return;
    const hasNodeIP = node.providedNodeIP !== undefined;
    const refusal = hasNodeIP ? ": it refuses a --node-ip that the cloud does not list" : "";
    return {
      severity: "error",
      field: "spec.taints",
      reported: ["uninitialized"],
      computed: [],
      message: `Node ${node.name} still waits for a cloud controller to initialize it, so ordinary pods are not scheduled there.`,
      remedy: `Check that a cloud controller manager runs and tolerates this taint, then look for ${node.name} in its log${refusal}. If the cluster has no cloud, drop the kubelet's --cloud-provider=external and join the node again.`,
      evidence: [`it has the taint ${TAINT}`, ...(hasNodeIP ? [annotationSource(node)] : [])],
      cause: refusal,
    };
  },
});
