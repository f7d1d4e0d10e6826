import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { Deployment, type Workload, WORKLOADS } from "../../resources/apps/workloads.ts";
import { isFinished } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { selectionOf } from "../services/selection.ts";

/** Whether it has a selector, and that picks no pod but finished ones. */
export function selectsNoPod(service: Service, cluster: Snapshot): boolean {
  return service.selector !== undefined && selectionOf(service, cluster).every(({ pods }) => pods.every(isFinished));
}

/** Why a namespace's workloads are unknown. Files show no empty list, so there one kind stands for all four. */
export function workloadsGap(namespace: string, cluster: Snapshot): Gap | undefined {
  const gaps = WORKLOADS.map((resource) => cluster.gap(resource, namespace));
  const failure = gaps.find((gap) => gap && isReadFailure(gap));
  if (failure) return failure;
  return gaps.every(Boolean)
    ? { code: "not-in-input", reason: "the input holds no workloads of the namespace" }
    : undefined;
}

/** A Deployment keeps its former ReplicaSets, whose labels say nothing of the pods to come. So it speaks for them all. */
const workloadsByNamespace = oncePerSnapshot((cluster) =>
  indexBy(
    WORKLOADS.flatMap((resource) => cluster.all(resource)),
    ({ namespace, deployment, isScaledToZero }) => {
      const isFormer = isScaledToZero && deployment !== undefined && cluster.get(Deployment, deployment, namespace);
      return isFormer ? [] : [namespace];
    },
  ),
);

/** The workloads whose pods the Service would select. */
export function matchingWorkloads(service: Service, cluster: Snapshot): Workload[] {
  const workloads = workloadsByNamespace(cluster).get(service.namespace) ?? [];
  const matching = workloads.filter((workload) => wouldSelect(service, workload));
  const deployments = matching.filter(({ kind }) => kind === Deployment.kind).map(({ name }) => name);
  return matching.filter(({ deployment = "" }) => !deployments.includes(deployment));
}

export function wouldSelect({ namespace, selector = {} }: Service, workload: Workload): boolean {
  if (workload.namespace !== namespace) return false;
  return Object.entries(selector).every(([key, value = ""]) => mayLabel(workload, key, value));
}

/** A StatefulSet adds labels to those of its template, by which a Service can pick a single pod. */
function mayLabel({ kind, name, podLabels }: Workload, key: string, value: string): boolean {
  if (kind === "StatefulSet" && key === "statefulset.kubernetes.io/pod-name")
    return value.replace(/-\d+$/, "") === name;
  if (kind === "StatefulSet" && key === "apps.kubernetes.io/pod-index") return true;
  return podLabels[key] === value;
}
