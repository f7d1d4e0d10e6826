import { distance } from "fastest-levenshtein";
import { texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { namedPortOn, selects } from "../../replay/controllers/endpoints.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { allEndpoints } from "../services/offers.ts";
import { declaresOrProbes } from "./declared-ports.ts";

/** A label of a selector that a pod lacks, or has with another value. */
export interface LabelDifference {
  readonly key: string;
  readonly wanted: string;
  readonly found?: string;
}

export interface NearestPod {
  readonly pod: Pod;
  readonly differences: readonly LabelDifference[];
  /** Whether all points to this pod as the one that was meant: it differs in one value, fits, and has no Service. */
  readonly isNearMiss: boolean;
}

const podsByNamespace = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => (isFinished(pod) ? [] : [pod.namespace])),
);
const servicesByNamespace = oncePerSnapshot((cluster) => indexBy(cluster.all(Service), ({ namespace }) => [namespace]));

/** One pod stands for all that have its labels and readiness. */
const distinctPods = oncePerObject((pods: readonly Pod[]) =>
  groupBy(pods, ({ labels, isReady }) => JSON.stringify([labels, isReady])).map(([pod]) => pod),
);

/** A key such as `constructor` is a valid label, and every object inherits it. */
function labelOf({ labels }: Pod, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** The pod of its namespace that a Service comes closest to selecting. Undefined if none has any of the selector's keys. */
export const nearestPod = oncePerObject((service: Service, cluster): NearestPod | undefined => {
  const pods = distinctPods(podsByNamespace(cluster).get(service.namespace) ?? [], cluster);
  const required = Object.entries(service.selector ?? {});
  let closest: Omit<NearestPod, "isNearMiss">[] = [];
  for (const pod of pods) {
    if (required.every(([key]) => labelOf(pod, key) === undefined)) continue;
    const differences = required
      .filter(([key, wanted]) => pod.labels[key] !== wanted)
      .map(([key, wanted = ""]) => ({ key, wanted, found: labelOf(pod, key) }));
    const fewest = closest[0]?.differences.length ?? Infinity;
    if (differences.length < fewest) closest = [];
    if (differences.length <= fewest) closest.push({ pod, differences });
  }
  const ranked = closest
    .map((candidate) => ({ ...candidate, unlikeness: unlikeness(candidate, service) }))
    .sort((a, b) => a.unlikeness - b.unlikeness);
  const nearMiss = ranked.find((candidate) => isNearMiss(candidate, service, cluster));
  const best = nearMiss ?? ranked[0];
  return best && { pod: best.pod, differences: best.differences, isNearMiss: best === nearMiss };
});

/** From 0 to 1. A pod is a likely candidate if its labels are spelt like the selector, or its workload like the Service. */
function unlikeness({ pod, differences }: Omit<NearestPod, "isNearMiss">, service: Service): number {
  const wanted = differences.map((each) => each.wanted).join();
  const found = differences.map((each) => each.found).join();
  return Math.min(
    spellingDistance(wanted, found),
    spellingDistance(service.name, pod.owner?.split("/")[1] ?? pod.name),
  );
}

/** From 0 to 1. The letters are also compared in sorted order, so that swapping two counts for less than changing them. */
function spellingDistance(a: string, b: string): number {
  const sorted = (text: string): string => text.split("").sort().join("");
  return (distance(a, b) + distance(sorted(a), sorted(b))) / (2 * Math.max(a.length, b.length, 1));
}

function isNearMiss(
  { pod, differences }: Omit<NearestPod, "isNearMiss">,
  service: Service,
  cluster: Snapshot,
): boolean {
  if (!pod.isReady || pod.isTerminating || differences.length !== 1 || differences[0]?.found === undefined)
    return false;
  const hasTargetPort = service.ports.some((port) =>
    port.targetName === undefined
      ? declaresOrProbes(pod, port.targetNumber ?? port.port ?? 0, port.protocol)
      : namedPortOn(pod, port),
  );
  return hasTargetPort && !hasService(pod, cluster);
}

const listedAddresses = oncePerSnapshot((cluster) => {
  const endpoints = cluster.all(Service).flatMap((service) => allEndpoints(service, cluster));
  return new Set(endpoints.map(({ address }) => address.ip?.text));
});

const hasService = oncePerObject((pod: Pod, cluster): boolean => {
  const services = servicesByNamespace(cluster).get(pod.namespace) ?? [];
  if (services.some((service) => selects(service, pod))) return true;
  return texts(podAddresses(pod)).some((address) => listedAddresses(cluster).has(address));
});
