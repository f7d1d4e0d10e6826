import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { type Workload, WORKLOADS } from "../../resources/apps/workloads.ts";
import { isFinished } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { getOrMake, indexBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { selectionOf } from "./selection.ts";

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
function withoutFormerRevisions(workloads: readonly Workload[]): Workload[] {
  const owners = new Set(workloads.filter(({ podLabels }) => Object.keys(podLabels).length > 0).map(keyOf));
  return workloads.filter(({ revisionOf = "", isScaledToZero }) => !isScaledToZero || !owners.has(revisionOf));
}

/** The workloads of all namespaces that show which pods are to come. */
export function currentWorkloads(cluster: Snapshot): Workload[] {
  return [...workloadsByNamespace(cluster).values()].flatMap(withoutFormerRevisions);
}

const POD_NAME = "statefulset.kubernetes.io/pod-name";
const POD_INDEX = "apps.kubernetes.io/pod-index";
const DEPLOYMENT_CONFIG = "deploymentconfig";
const ROLLOUT_HASH = "rollouts-pod-template-hash";

/** A label, less the part of its value that differs between the pods of one workload. */
function labelStem([key, value = ""]: readonly [string, string | undefined]): string {
  if (key === POD_INDEX || key === ROLLOUT_HASH) return key;
  return `${key}=${key === POD_NAME ? withoutOrdinal(value) : value}`;
}

function withoutOrdinal(podName: string): string {
  return podName.replace(/-\d+$/, "");
}

/** The stems of all labels for which `mayLabel` can hold. */
function labelStemsOf({ kind, name, podLabels }: Workload): string[] {
  return [
    ...Object.entries(podLabels).map(labelStem),
    ...(kind === "StatefulSet" ? [`${POD_NAME}=${name}`, POD_INDEX] : []),
    ...(kind === "DeploymentConfig" ? [`${DEPLOYMENT_CONFIG}=${name}`] : []),
    ...(kind === "Rollout" ? [ROLLOUT_HASH] : []),
  ];
}

const workloadIndex = oncePerObject((workloads: readonly Workload[]) => {
  const all = withoutFormerRevisions(workloads);
  return { all, byStem: indexBy(all, labelStemsOf), bySelector: new Map<string, readonly Workload[]>() };
});

/** The workloads whose pods the Service would select. It searches only those that have the selector's rarest label. */
export function matchingWorkloads(service: Service, cluster: Snapshot): readonly Workload[] {
  const workloads = workloadsByNamespace(cluster).get(service.namespace);
  if (!workloads) return [];
  const { all, byStem, bySelector } = workloadIndex(workloads, cluster);
  const labels = Object.entries(service.selector ?? {});
  return getOrMake(bySelector, JSON.stringify(labels), () => {
    const candidates = labels.map((label) => byStem.get(labelStem(label)) ?? []);
    const [fewest = all] = candidates.sort((a, b) => a.length - b.length);
    const matching = fewest.filter((workload) => wouldSelect(service, workload));
    const owners = new Set(matching.map(keyOf));
    return matching.filter(({ revisionOf = "" }) => !owners.has(revisionOf));
  });
}

export function wouldSelect({ namespace, selector = {} }: Service, workload: Workload): boolean {
  if (workload.namespace !== namespace) return false;
  return Object.entries(selector).every(([key, value = ""]) => mayLabel(workload, key, value));
}

/** Some controllers add labels to those of the template, by which a Service can pick one pod or one revision. */
function mayLabel({ kind, name, podLabels }: Workload, key: string, value: string): boolean {
  if (kind === "StatefulSet" && key === POD_NAME) return withoutOrdinal(value) === name;
  if (kind === "StatefulSet" && key === POD_INDEX) return true;
  if (kind === "DeploymentConfig" && key === DEPLOYMENT_CONFIG) return value === name;
  if (kind === "Rollout" && key === ROLLOUT_HASH) return Object.keys(podLabels).length > 0;
  return podLabels[key] === value;
}
