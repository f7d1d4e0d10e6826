import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Place } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { sameLabels } from "../../resources/metadata.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { getOrMake, indexBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";

/** Pods that no selector can tell apart, because they agree in every label that a selector names. */
export interface LabelGroup {
  readonly id: number;
  readonly labels: ReadonlySet<string>;
  readonly pods: Pod[];
}

export type Selection = readonly LabelGroup[];

interface SelectionIndex {
  readonly groupsByLabel: ReadonlyMap<string, readonly LabelGroup[]>;
  readonly bySelector: Map<string, Selection>;
  readonly byGroupIDs: Map<string, Selection>;
}

function labelKeys(namespace: string, labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value = ""]) => `${namespace} ${key}=${value}`);
}

function keyOfSet(labels: readonly string[]): string {
  return JSON.stringify(labels.toSorted());
}

const selectionIndex = oncePerSnapshot((cluster): SelectionIndex => {
  const inUse = new Set(cluster.all(Service).flatMap(({ namespace, selector }) => labelKeys(namespace, selector)));
  const groups = new Map<string, LabelGroup>();
  const groupOf = (pod: Pod): LabelGroup | undefined => {
    const labels = labelKeys(pod.namespace, pod.labels).filter((label) => inUse.has(label));
    const newGroup = (): LabelGroup => ({ id: groups.size, labels: new Set(labels), pods: [] });
    return labels.length > 0 ? getOrMake(groups, keyOfSet(labels), newGroup) : undefined;
  };
  let last: { pod: Pod; group?: LabelGroup } | undefined;
  for (const pod of cluster.all(Pod)) {
    // The replicas of a workload follow each other in a list.
    if (last?.pod.namespace !== pod.namespace || !sameLabels(last.pod.labels, pod.labels))
      last = { pod, group: groupOf(pod) };
    last.group?.pods.push(pod);
  }
  const groupsByLabel = indexBy(groups.values(), ({ labels }) => [...labels]);
  return { groupsByLabel, bySelector: new Map(), byGroupIDs: new Map() };
});

/**
 * What one of the snapshot's Services selects. Services that select the same pods get the very same list, even by
 * different selectors, so `oncePerObject` can share any work on it.
 */
export function selectionOf(service: Service, cluster: Snapshot): Selection {
  const index = selectionIndex(cluster);
  const selector = labelKeys(service.namespace, service.selector);
  return getOrMake(index.bySelector, keyOfSet(selector), () => {
    const groups = groupsWithAll(selector, index);
    return getOrMake(index.byGroupIDs, groups.map(({ id }) => id).join(), () => groups);
  });
}

/** Searches only the groups that have the selector's rarest label. */
function groupsWithAll(selector: readonly string[], { groupsByLabel }: SelectionIndex): LabelGroup[] {
  const candidates = selector.map((label) => groupsByLabel.get(label) ?? []);
  const [fewest = []] = candidates.sort((a, b) => a.length - b.length);
  return fewest.filter(({ labels }) => selector.every((label) => labels.has(label)));
}

const podsIn = oncePerObject((selection: Selection) => {
  // A loop is many times faster than `flatMap` on long lists.
  const pods: Pod[] = [];
  for (const group of selection) for (const pod of group.pods) pods.push(pod);
  return pods;
});

/** Why it is unknown which pods the Service selects. A question about one Service reads only those. */
export function selectedPodsGap({ namespace, selector }: Service, cluster: Snapshot): Gap | undefined {
  return cluster.gap(Pod, namespace, selector);
}

/** Where to read the Service's pods again. */
export function placeOfPods({ namespace, selector }: Service): Place {
  return { ...Pod.ref, namespace, labels: selector };
}

/** It costs a step for each pod, so a rule that passes over every Service should use `selectedReplicas` instead. */
export function selectedPods(service: Service, cluster: Snapshot): readonly Pod[] {
  return podsIn(selectionOf(service, cluster), cluster);
}
