// Pods that a Service selects, but that are not ready or do not run.
import { kubectl, nodeRef } from "../../advice/kubectl.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { isOnDeadNode, nodeExists } from "../../facts/services/backends.ts";
import { offersAbsentPods } from "../../facts/services/endpoint-drift.ts";
import { hasOtherBackends } from "../../facts/services/offers.ts";
import { readyReplicas } from "../../facts/services/replicas.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Obstacle, UnreadyContainer } from "../../resources/core/pod-status.ts";
import { isFinished, type Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { quotedMessage } from "../../util/words.ts";
import type { Delivery } from "../connection.ts";
import { blocks, type Fault, type FaultWording } from "../fault.ts";
import { lostNode } from "../nodes/node-state.ts";

/** Why a pod is no ready backend. Pods with the same `topic` have the same trouble, though perhaps on other nodes. */
export interface Unreadiness extends FaultWording {
  readonly topic: string;
}

export function whyNotReady(pod: Pod, cluster: Snapshot): Unreadiness {
  const { nodeName, obstacle } = pod;
  if (isOnDeadNode(pod, cluster)) return { topic: "node", ...lostNode(nodeRef(pod), "is dead or cut off") };
  if (nodeName !== undefined && !nodeExists(pod, cluster)) {
    return { topic: "node", ...lostNode(nodeRef(pod), "was not found") };
  }
  const { because, remedy, showsLog } = pod.isTerminating ? SHUTTING_DOWN : explain(obstacle);
  const container = showsLog && obstacle && "container" in obstacle ? obstacle.container : undefined;
  return {
    topic: because,
    because,
    remedy,
    kubectl: [container === undefined ? kubectl("describe", pod) : logsOf(pod, container)],
  };
}

/** `kubectl logs` takes a pod's name without its kind. */
function logsOf(pod: Pod, container: string): string[] {
  return kubectl("logs", pod, `--container=${container}`).toSpliced(1, 1);
}

interface Wording {
  readonly because: string;
  readonly remedy: string;
  readonly showsLog?: true;
}

const SEE_EVENTS = "See in the pod's events what it is waiting for.";
const SHUTTING_DOWN: Wording = {
  because: "a deletion is under way",
  remedy: "Wait for the replacement, or start one.",
};

function explain(obstacle: Obstacle | undefined): Wording {
  switch (obstacle?.type) {
    case undefined:
      return { because: "the status gives no reason", remedy: SEE_EVENTS };
    case "scheduling": {
      // What follows about preemption only repeats that no node fits.
      const message = obstacle.message?.replace(/\.?\s*(no new claims to deallocate, )?preemption:.*/s, "");
      return {
        because: `the scheduler finds no node${message ? ` (${quotedMessage(message)})` : ""}`,
        remedy: "Free what the pod needs on a node, or relax what it asks for.",
      };
    }
    case "readiness gate":
      return { because: "a readiness gate is not met", remedy: "Check the controller that sets the gate's condition." };
    case "init":
      return {
        because: `init container ${obstacle.container} has not finished${afterLastRun(obstacle)}`,
        remedy: "See in its log what it is waiting for.",
        showsLog: true,
      };
    case "startup probe":
    case "readiness probe":
      return {
        because: `container ${obstacle.container} fails its ${obstacle.type}${afterLastRun(obstacle)}`,
        remedy: "The pod's events say how the probe fails. Repair the application, or the probe's port and path.",
      };
    case "stopped":
      return explainStop(obstacle);
  }
}

/** A container that keeps being killed runs for a moment each time, and is then merely not ready. */
function afterLastRun({ lastReason }: UnreadyContainer): string {
  return lastReason === undefined || SAYS_NO_MORE.includes(lastReason) ? "" : ` (its last run ended in ${lastReason})`;
}

/** Any failure ends a run with Error, and a reboot of the node with Unknown. */
const SAYS_NO_MORE = ["Error", "Unknown", "ContainerStatusUnknown"];

function explainStop({ container, reason, lastReason }: UnreadyContainer & { readonly reason: string }): Wording {
  // CrashLoopBackOff is only the wait for the next run, and the last one holds the cause.
  const isWaiting = reason === "CrashLoopBackOff";
  const cause = isWaiting && lastReason !== undefined && !SAYS_NO_MORE.includes(lastReason) ? lastReason : reason;
  const reasons = unique([reason, cause]).join(" after ");
  if (cause === "OOMKilled") {
    return {
      because: `container ${container} runs out of memory (${reasons})`,
      remedy: "Raise the container's memory limit, or find out why it needs more than it did.",
    };
  }
  if (/CrashLoop|^Error$|Completed/.test(reason)) {
    return {
      because: `container ${container} crashes (${reasons})`,
      remedy: "See in its log why it exits.",
      showsLog: true,
    };
  }
  if (reason.includes("Image")) {
    return {
      because: `the image of container ${container} cannot be pulled (${reason})`,
      remedy: "Check the image's name, the registry and the pull secret.",
    };
  }
  return { because: `container ${container} has not started (${reason})`, remedy: SEE_EVENTS };
}

export interface NoneReady extends Fault {
  /** The pods that have the commonest reason. */
  readonly pods: readonly Pod[];
  readonly evidence: readonly string[];
}

const noneReadyAmong = oncePerObject((selected: readonly Pod[], cluster): NoneReady | undefined => {
  const all = selected.filter((pod) => !isFinished(pod)).map((pod) => ({ pod, reason: whyNotReady(pod, cluster) }));
  const groups = groupBy(all, ({ reason }) => reason.topic).sort((a, b) => b.length - a.length);
  const [commonest] = groups;
  if (!commonest) return undefined;
  const { because, remedy, kubectl } = commonest[0].reason;
  const lead = all.length === 1 ? "its one pod is not ready" : `none of its ${all.length} pods is ready`;
  const share = groups.length > 1 ? `for ${commonest.length} of them, ` : "";
  return blocks("backends", {
    because: `${lead}: ${share}${because}`,
    remedy,
    kubectl,
    pods: commonest.map(({ pod }) => pod),
    evidence: groups.slice(0, 3).map(([{ pod, reason }]) => `for pod ${pod.name}, ${reason.because}`),
  });
});

/** For a Service that has no ready pod with an address. Undefined if it selects none that is unfinished. */
export function noneReady(service: Service, cluster: Snapshot): NoneReady | undefined {
  const fault = noneReadyAmong(selectedPods(service, cluster), cluster);
  if (!fault) return undefined;
  // A pod that counts as ready but lacks an address has a finding of its own.
  if (service.publishesNotReady || readyReplicas(service, cluster).length > 0) return fault;
  // A sweep stays quiet about a Service that may be served by others than these pods.
  if (hasOtherBackends(service, cluster) || offersAbsentPods(service, cluster)) return fault;
  return { ...fault, rule: "service-no-ready-backend" };
}

/** A Service can publish pods that are not ready. One that has no running container then takes no connection. */
export function stoppedPod({ target: { pod, address } }: Delivery, cluster: Snapshot): Fault | undefined {
  if (!pod || !address.ip || pod.isReady || pod.hasRunningContainer || !isLivePod(pod, cluster)) return undefined;
  const { because, remedy, kubectl } = whyNotReady(pod, cluster);
  return blocks("backends", { because: `it sends traffic to a pod that does not run: ${because}`, remedy, kubectl });
}
