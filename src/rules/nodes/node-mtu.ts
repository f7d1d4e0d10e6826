import { surveyMTU } from "../../connections/nodes/sweep.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { nodeStateRule, ofSettings } from "../node-state-rule.ts";

export const nodeMTU = nodeStateRule({
  id: "node-mtu",
  summary: "The pods' packets are too large for the node's uplink.",
  docs: {
    fires:
      "With `--exec`: the pods' MTU and the tunnel's overhead exceed the MTU of the interface that leads to other nodes. " +
      "Connections then open, and can stall at the first large packet.",
    severity: "Warning.",
    computed: "The largest MTU that the pods can have.",
    fix: "Lower the CNI's MTU and recreate the pods, or raise the uplink's.",
  },
  consults: POD_CIDR_EVIDENCE,
  check: (machine, cluster) => ofSettings(machine, surveyMTU(machine, cluster).faults, "warning"),
});
