// A node that has stopped reporting, is not Ready, or says that it has no network.
import { kubectl } from "../../advice/kubectl.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import { latest, type Time } from "../../util/time.ts";
import { shortened } from "../../util/words.ts";
import type { Fault, FaultWording } from "../fault.ts";

/** A fault of a whole node. Its `because` stands alone, and names the node. */
export interface NodeFault extends Fault {
  readonly since: Time | undefined;
}

/** As long as the usual grace period of the rules on nodes. */
const SETTLING_MS = 5 * 60_000;

/** Whether it is more than a node or an agent that is starting. */
export function hasLasted({ since }: NodeFault, { supplied: { readAt, isLiveRead } }: Snapshot): boolean {
  if (since === undefined || readAt === undefined) return true;
  // The time of plain files is their newest timestamp. If that is the fault's own, it would be young for ever.
  return readAt - since >= SETTLING_MS || (!isLiveRead && readAt === since);
}

/** The taints of those who take a node away on purpose: autoscalers, handlers of spot instances and administrators. */
const REMOVAL_TAINTS = [
  "ToBeDeletedByClusterAutoscaler",
  "karpenter.sh/disrupted",
  "karpenter.sh/disruption",
  "cloud.google.com/impending-node-termination",
  "aws-node-termination-handler/spot-itn",
  "aws-node-termination-handler/asg-lifecycle-termination",
  "node.kubernetes.io/out-of-service",
];

export function isBeingRemoved({ isTerminating, taints }: Node): boolean {
  return isTerminating || taints.some(({ key }) => REMOVAL_TAINTS.includes(key));
}

/** Only the kubelet, or its way to the apiserver, may have failed. The node's pods then go on working. */
export function deadNode(node: Node): NodeFault | undefined {
  if (node.ready?.status !== "Unknown") return undefined;
  return {
    link: "backends",
    effect: "threatens",
    rule: node.isVirtual || isBeingRemoved(node) ? undefined : "node-down",
    ...lostNode(node, "is dead or cut off"),
    since: latest(node.created, node.ready.since),
  };
}

export function lostNode(node: ObjectRef, state: "is dead or cut off" | "was not found"): FaultWording {
  return {
    because: `node ${node.name} ${state}`,
    remedy: "Check the machine, its network and its kubelet.",
    kubectl: [kubectl("describe", node)],
  };
}

/** The pods that already run there may keep the network that they were given. */
export function missingNetwork(node: Node): (Fault & { readonly complaint: string }) | undefined {
  const { name, ready } = node;
  if (ready?.status !== "False") return undefined;
  const [complaint] = /runtime network not ready[^\]]*/.exec(ready.message ?? "") ?? [];
  if (complaint === undefined) return undefined;
  return {
    link: "backends",
    effect: "threatens",
    rule: "node-network-not-ready",
    because: `node ${name} is not Ready because its runtime has no network`,
    remedy: `Check that a CNI is installed, that its pod runs on ${name}, and that it has written a file to /etc/cni/net.d there.`,
    kubectl: [["get", "pods", "-A", `--field-selector=spec.nodeName=${name}`]],
    complaint,
  };
}

const MAX_REASON_LENGTH = 80;

/** A kubelet's reason is nearly always KubeletNotReady, so its message says more. */
export function unreadyNode(node: Node): Fault | undefined {
  if (node.ready?.status !== "False") return undefined;
  const reason = [node.ready.message, node.ready.reason].find(Boolean);
  const why = reason === undefined ? "" : `: "${shortened(reason, MAX_REASON_LENGTH)}"`;
  return (
    missingNetwork(node) ?? {
      link: "backends",
      effect: "threatens",
      because: `node ${node.name} is not Ready${why}`,
      remedy: "See the node's conditions, and check its kubelet and its container runtime.",
      kubectl: [kubectl("describe", node)],
    }
  );
}

/** The condition can outlast its cause, as nothing clears it once its writer has been removed. */
export function unavailableNetwork(node: Node): NodeFault | undefined {
  if (node.networkUnavailable?.status !== "True" || node.isVirtual) return undefined;
  return {
    link: "backends",
    effect: "threatens",
    rule: "node-network-unavailable",
    because: `node ${node.name} says that its network is unavailable`,
    remedy: repairNetwork(node),
    kubectl: [kubectl("describe", node)],
    since: latest(node.created, node.networkUnavailable.since),
  };
}

function repairNetwork({ name, networkUnavailable }: Node): string {
  switch (networkUnavailable?.reason) {
    case "NoRouteCreated":
      return `Look for ${name} in the cloud controller's log, and check its --configure-cloud-routes, its permissions and the cloud's quota of routes.`;
    case "CalicoIsDown":
      return `Restart the calico-node pod on ${name}. If Calico has been removed, nothing clears the condition: drain the node, delete it and join it again.`;
    case "NodeInitialization":
      return `Check that Azure's cloud controller creates a route for ${name}. If the CNI needs no routes, turn off the node manager's --wait-routes.`;
    default:
      return `Check the CNI's pod on ${name} and the cloud's route controller; one of them has to clear the condition.`;
  }
}
