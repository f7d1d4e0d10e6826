// On which nodes the DaemonSet controller starts a pod.
import type { NodeRequirement, Placement } from "../../resources/apps/daemon-set.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { matchesSelector } from "../apiserver/label-selector.ts";

type Taint = Node["taints"][number];
type Toleration = Placement["tolerations"][number];
type Candidate = Pick<Node, "name" | "labels" | "taints">;

/** The controller adds tolerations for these to each pod. */
const ALWAYS_TOLERATED = [
  "node.kubernetes.io/not-ready:NoExecute",
  "node.kubernetes.io/unreachable:NoExecute",
  "node.kubernetes.io/disk-pressure:NoSchedule",
  "node.kubernetes.io/memory-pressure:NoSchedule",
  "node.kubernetes.io/pid-pressure:NoSchedule",
  "node.kubernetes.io/unschedulable:NoSchedule",
];
const TOLERATED_WITH_HOST_NETWORK = "node.kubernetes.io/network-unavailable:NoSchedule";

export function shouldRunOn(placement: Placement, node: Candidate): boolean {
  const { nodeName = node.name, nodeSelector } = placement;
  return (
    nodeName === node.name &&
    matchesSelector({ matchLabels: nodeSelector, matchExpressions: [] }, node.labels) &&
    meetsAffinity(placement, node) &&
    node.taints.every((taint) => isTolerated(taint, placement))
  );
}

/** One term is enough, and an empty term matches no node. */
function meetsAffinity({ affinity }: Placement, { name, labels }: Candidate): boolean {
  const required = affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution;
  if (!required) return true;
  return required.nodeSelectorTerms.some(
    ({ matchExpressions, matchFields }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((each) => meets(each, labels)) &&
      matchFields.every((each) => meets(each, { "metadata.name": name })),
  );
}

function meets(requirement: NodeRequirement, labels: Labels): boolean {
  const { key, operator, values } = requirement;
  if (operator !== "Gt" && operator !== "Lt") {
    return matchesSelector({ matchLabels: {}, matchExpressions: [requirement] }, labels);
  }
  const difference = integer(labels[key]) - integer(values[0]);
  return operator === "Gt" ? difference > 0 : difference < 0;
}

function integer(text: string | undefined): number {
  return /^[-+]?\d+$/.test(text ?? "") ? Number(text) : NaN;
}

function isTolerated(taint: Taint, { hostNetwork, tolerations }: Placement): boolean {
  if (taint.effect !== "NoSchedule" && taint.effect !== "NoExecute") return true;
  const text = `${taint.key}:${taint.effect}`;
  if (ALWAYS_TOLERATED.includes(text) || (hostNetwork && text === TOLERATED_WITH_HOST_NETWORK)) return true;
  return tolerations.some((toleration) => tolerates(toleration, taint));
}

/** A toleration without a key or an effect stands for any. */
function tolerates(toleration: Toleration, taint: Taint): boolean {
  const { key = taint.key, effect = taint.effect, operator = "Equal", value = "" } = toleration;
  if (key !== taint.key || effect !== taint.effect) return false;
  return operator === "Exists" || (operator === "Equal" && value === taint.value);
}
