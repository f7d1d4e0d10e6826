import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { type Workload, WORKLOADS } from "../../resources/apps/workloads.ts";
import { isFinished } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { selectionOf } from "../services/selection.ts";

/** Whether it has a selector, and that picks no pod but finished ones. */
export function selectsNoPod(service: Service, cluster: Snapshot): boolean {
  return service.selector !== undefined && selectionOf(service, cluster).every(({ pods }) => pods.every(isFinished));
}

/** Why a namespace's workloads are unknown. Files show no empty list, so there one kind stands for all. */
export function workloadsGap(namespace: string, cluster: Snapshot): Gap | undefined {
  const gaps = WORKLOADS.map((resource) => cluster.gap(resource, namespace));
  const failure = gaps.find((gap) => gap && isReadFailure(gap));
  if (failure) return failure;
  return gaps.every(Boolean)
    ? { code: "not-in-input", reason: "the input holds no workloads of the namespace" }
    : undefined;
}

function keyOf({ kind, name }: Workload): string {
  return `${kind}/${name}`;
}

const workloadsByNamespace = oncePerSnapshot((cluster) =>
  indexBy(
    WORKLOADS.flatMap((resource) => cluster.all(resource)),
    ({ namespace }) => [namespace],
  ),
);

/**
 * A Deployment keeps its former ReplicaSets, whose labels say nothing of the pods to come, so it speaks for them all.
 * A Rollout that takes its template from another workload has no labels of its own, and cannot.
 */
const withoutFormerRevisions = oncePerObject((workloads: readonly Workload[]): Workload[] => {
  const owners = new Set(workloads.filter(({ podLabels }) => Object.keys(podLabels).length > 0).map(keyOf));
  return workloads.filter(({ revisionOf = "", isScaledToZero }) => !isScaledToZero || !owners.has(revisionOf));
});

/** The workloads whose pods the Service would select. */
export function matchingWorkloads(service: Service, cluster: Snapshot): Workload[] {
  const workloads = withoutFormerRevisions(workloadsByNamespace(cluster).get(service.namespace) ?? [], cluster);
  const matching = workloads.filter((workload) => wouldSelect(service, workload));
  const owners = new Set(matching.map(keyOf));
  return matching.filter(({ revisionOf = "" }) => !owners.has(revisionOf));
}

export function wouldSelect({ namespace, selector = {} }: Service, workload: Workload): boolean {
  if (workload.namespace !== namespace) return false;
  return Object.entries(selector).every(([key, value = ""]) => mayLabel(workload, key, value));
}

/** Some controllers add labels to those of the template, by which a Service can pick one pod or one revision. */
function mayLabel({ kind, name, podLabels }: Workload, key: string, value: string): boolean {
  if (kind === "StatefulSet" && key === "statefulset.kubernetes.io/pod-name")
    return value.replace(/-\d+$/, "") === name;
  if (kind === "StatefulSet" && key === "apps.kubernetes.io/pod-index") return true;
  if (kind === "DeploymentConfig" && key === "deploymentconfig") return value === name;
  if (kind === "Rollout" && key === "rollouts-pod-template-hash") return Object.keys(podLabels).length > 0;
  return podLabels[key] === value;
}
