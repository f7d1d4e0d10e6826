// A selector for one pod and its replicas, and for no other pod.
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { isDroppedByCilium } from "../../facts/policies/parties.ts";
import { likenessOf } from "../../facts/policies/policies.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isLabelKey, isLabelValue } from "../../replay/apiserver/label-selector.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { indexBy, uniqueBy } from "../../util/collections.ts";

export interface PodSelector {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly { readonly key: string; readonly operator: "DoesNotExist" }[];
}

/** Besides those that Cilium leaves out, these differ between the replicas or the revisions of a workload. */
const PASSING_LABELS = ["rollouts-pod-template-hash", "job-name", "batch.kubernetes.io/job-name", "deployment"];

function isLasting(key: string): boolean {
  return !isDroppedByCilium(key) && !PASSING_LABELS.includes(key);
}

function usableLabels({ labels }: Pod): [string, string][] {
  const entries = Object.entries(labels).map(([key, value = ""]): [string, string] => [key, value]);
  return entries.filter(([key, value]) => isLabelKey(key) && isLabelValue(value));
}

/** The labels that its replacements will have too. */
export function lastingLabels(pod: Pod): Record<string, string> {
  return Object.fromEntries(usableLabels(pod).filter(([key]) => isLasting(key)));
}

function workloadOf({ owner, name }: Pod): string {
  return owner ?? name;
}

const podsByNamespace = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => (pod.hostNetwork || isFinished(pod) ? [] : [pod.namespace])),
);

const distinctAmong = oncePerObject((pods: readonly Pod[], cluster) =>
  uniqueBy(pods, (pod) => `${likenessOf(pod, cluster).id} ${workloadOf(pod)}`),
);

/** `alsoMatches` are the pods of other workloads that no label sets apart. */
export function selectorFor(
  pod: Pod,
  isCilium: boolean,
  cluster: Snapshot,
): { selector: PodSelector; alsoMatches: Pod[] } {
  const matchLabels = lastingLabels(pod);
  const absent: string[] = [];
  const alsoMatches: Pod[] = [];
  const isSeen = ([key]: readonly [string, string]): boolean => !isCilium || !isDroppedByCilium(key);
  for (const other of distinctAmong(podsByNamespace(cluster).get(pod.namespace) ?? [], cluster)) {
    const hasLabels = Object.entries(matchLabels).every(([key, value]) => other.labels[key] === value);
    if (workloadOf(other) === workloadOf(pod) || !hasLabels || absent.some((key) => key in other.labels)) continue;
    const [extra] = usableLabels(other).find((label) => isSeen(label) && !(label[0] in pod.labels)) ?? [];
    const differing = usableLabels(pod).find((label) => isSeen(label) && other.labels[label[0]] !== label[1]);
    if (extra !== undefined) absent.push(extra);
    else if (differing) matchLabels[differing[0]] = differing[1];
    else alsoMatches.push(other);
  }
  const matchExpressions = absent.sort().map((key) => ({ key, operator: "DoesNotExist" }) as const);
  return {
    selector: {
      ...(Object.keys(matchLabels).length > 0 && { matchLabels }),
      ...(absent.length > 0 && { matchExpressions }),
    },
    alsoMatches,
  };
}
