import { kubectl } from "../../advice/kubectl.ts";
import { unavailableNetwork } from "../../connections/nodes/node-state.ts";
import { newestNodeEvent } from "../../facts/pods/events.ts";
import { nodeEvents } from "../../inputs/events.ts";
import { Node } from "../../resources/core/node.ts";
import { quoted } from "../../util/words.ts";
import { sinceNodeCondition } from "../grace.ts";
import { rule } from "../rule.ts";
import { eventEvidence } from "../wording/evidence.ts";

const TAINT = "node.kubernetes.io/network-unavailable";
const CHECK_CONTROLLER =
  "check that kube-controller-manager is healthy, as its node lifecycle controller keeps the taint";

export const nodeNetworkUnavailable = rule({
  id: "node-network-unavailable",
  subject: Node,
  summary: "A node's NetworkUnavailable stays True, or its taint disagrees.",
  docs: {
    fires: `\`NetworkUnavailable\` stays True, or the node has the taint \`${TAINT}\` although it is not.`,
    severity: "Error.",
    quietOn: "An absent condition, and False with an old heartbeat.",
    fix: "The condition's reason names its writer: the cloud's route controller, Calico or Azure's node manager.",
  },
  consults: [nodeEvents],
  grace: sinceNodeCondition("NetworkUnavailable", (node) => node.networkUnavailable),
  check(node, cluster) {
    const { status = "absent", reason } = node.networkUnavailable ?? {};
    const fault = unavailableNetwork(node);
    const isUnavailable = fault !== undefined;
    const isTainted = node.taints.some(({ key, effect }) => key === TAINT && effect === "NoSchedule");
    if (!isUnavailable && !isTainted) return;
    const event = isUnavailable ? newestNodeEvent(node, "route", cluster) : undefined;
    const effect = isTainted ? "ordinary pods are not scheduled there" : "yet it lacks the taint for that";
    return {
      severity: "error",
      field: isUnavailable ? "status.conditions[NetworkUnavailable]" : "spec.taints",
      reported: [isUnavailable ? status : "network-unavailable"],
      computed: [],
      message: isUnavailable
        ? `${fault.because.replace(/^node/, "Node")}; ${effect}.`
        : `Node ${node.name} keeps the network-unavailable taint without the condition, so ${effect}.`,
      remedy: isUnavailable
        ? fault.remedy + (isTainted ? "" : ` Also ${CHECK_CONTROLLER}.`)
        : `First ${CHECK_CONTROLLER}. Then remove it from ${node.name}.`,
      kubectl: [isUnavailable ? kubectl("describe", node) : kubectl("taint", node, `${TAINT}:NoSchedule-`)],
      evidence: [
        `NetworkUnavailable is ${status}${reason ? ` with reason ${quoted(reason)}` : ""}`,
        ...(event ? [eventEvidence(event)] : []),
      ],
      cause: `${status} ${effect} ${reason ?? ""}`,
    };
  },
});
