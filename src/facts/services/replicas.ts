import type { Snapshot } from "../../model/snapshot.ts";
import { isReadyBackend } from "../../replay/controllers/endpoints.ts";
import { isFinished, type Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { getOrMake, groupBy, type NonEmpty } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { whyPodIsNotLive } from "../pods/liveness.ts";
import { familiesOf } from "../pods/pod-families.ts";
import { isNodeAbsent, nodeExists } from "./backends.ts";
import { type LabelGroup, type Selection, selectionOf } from "./selection.ts";

/**
 * Selected pods that are alike in readiness, liveness, IP families and ports. A controller treats them all as it
 * treats the sample, so the replicas of a workload cost a Service no more than one pod does.
 */
export interface Replicas {
  readonly sample: Pod;
  readonly count: number;
  /** The pods, in lists that other Services share. */
  readonly lists: readonly (readonly Pod[])[];
}

/** Pods share equal ports, so few keys have to be made. Host ports mean nothing to a Service, and often differ. */
const portsKey = oncePerObject((ports: Pod["ports"]) =>
  JSON.stringify(ports, (key, value: unknown) => (key === "hostPort" || key === "hostIP" ? undefined : value)),
);

const portsNumbers = oncePerSnapshot(() => new Map<string, number>());

/** Equal ports have the same number, which makes a much shorter key than their text. */
function portsNumber({ ports }: Pod, cluster: Snapshot): number {
  const numbers = portsNumbers(cluster);
  return getOrMake(numbers, portsKey(ports, cluster), () => numbers.size);
}

function traitsOf(pod: Pod, cluster: Snapshot): string {
  return [
    pod.isReady,
    pod.isTerminating,
    isFinished(pod),
    isNodeAbsent(pod, cluster),
    nodeExists(pod, cluster),
    whyPodIsNotLive(pod, cluster),
    portsNumber(pod, cluster),
    ...familiesOf(pod),
  ].join();
}

const alikeIn = oncePerObject((group: LabelGroup, cluster): { traits: string; pods: NonEmpty<Pod> }[] =>
  groupBy(group.pods, (pod) => traitsOf(pod, cluster)).map((pods) => ({ traits: traitsOf(pods[0], cluster), pods })),
);

const replicasIn = oncePerObject((selection: Selection, cluster): Replicas[] => {
  const parts = selection.flatMap((group) => alikeIn(group, cluster));
  return groupBy(parts, ({ traits }) => traits).map((alike) => ({
    sample: alike[0].pods[0],
    count: alike.reduce((count, { pods }) => count + pods.length, 0),
    lists: alike.map(({ pods }) => pods),
  }));
});

export function selectedReplicas(service: Service, cluster: Snapshot): readonly Replicas[] {
  return replicasIn(selectionOf(service, cluster), cluster);
}

export function readyReplicas(service: Service, cluster: Snapshot): Replicas[] {
  return selectedReplicas(service, cluster).filter(({ sample }) =>
    isReadyBackend(service, sample, nodeExists(sample, cluster)),
  );
}

export function podCount(replicas: readonly Replicas[]): number {
  return replicas.reduce((total, { count }) => total + count, 0);
}

export function firstPods(replicas: readonly Replicas[], limit: number): Pod[] {
  const lists = replicas.flatMap((each) => each.lists.slice(0, limit));
  return lists.flatMap((pods) => pods.slice(0, limit)).slice(0, limit);
}
