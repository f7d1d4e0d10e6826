import { distance } from "fastest-levenshtein";
import { texts } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { allEndpoints } from "../../facts/services/offers.ts";
import { selectionOf } from "../../facts/services/selection.ts";
import { selectsNoPod } from "../../facts/services/workloads.ts";
import { namedPortOn } from "../../replay/controllers/endpoints.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { indexBy, unique, uniqueBy } from "../../util/collections.ts";
import { sortedLetters } from "../../util/spelling.ts";
import { mayListen } from "../port/declared-ports.ts";
import { likelyPods, workloadName } from "./likely-pods.ts";

/** A label of a selector that a pod lacks, or has with another value. */
export interface LabelDifference {
  readonly key: string;
  readonly wanted: string;
  readonly found?: string;
}

export interface NearestPod {
  readonly pod: Pod;
  readonly differences: readonly LabelDifference[];
  /** Whether all points to this pod as the one that was meant: it is Ready, differs in one value, and has a target port. */
  readonly isNearMiss: boolean;
}

type Candidate = Omit<NearestPod, "isNearMiss">;

/** A pod that has a Service of its own belongs to another application. */
const podsWithoutService = oncePerSnapshot((cluster) => {
  const services = cluster.all(Service);
  const groups = unique(unique(services.map((service) => selectionOf(service, cluster))).flat());
  const selected = new Set(groups.flatMap(({ pods }) => pods));
  const listed = new Set(
    services.flatMap((service) => allEndpoints(service, cluster)).map(({ address }) => address.ip?.text),
  );
  const hasService = (pod: Pod): boolean =>
    selected.has(pod) || texts(podAddresses(pod)).some((address) => listed.has(address));
  return indexBy(cluster.all(Pod), (pod) => (isFinished(pod) || hasService(pod) ? [] : [pod.namespace]));
});

/** One pod stands for all that have its labels and readiness. */
const distinctPods = oncePerObject((pods: readonly Pod[]) =>
  uniqueBy(pods, ({ labels, isReady }) => JSON.stringify([labels, isReady])),
);

/** A key such as `constructor` is a valid label, and every object inherits it. */
function labelOf({ labels }: Pod, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** If more Services of one namespace select no pod, each is compared only with the pods that an index suggests. */
const MAX_COMPARED_WITH_ALL = 20;

const unmatchedByNamespace = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), (service) => (selectsNoPod(service, cluster) ? [service.namespace] : [])),
);

/** The pod of its namespace that a Service comes closest to selecting. Undefined if none could have been meant. */
export const nearestPod = oncePerObject((service: Service, cluster): NearestPod | undefined => {
  const pods = distinctPods(podsWithoutService(cluster).get(service.namespace) ?? [], cluster);
  const unmatched = unmatchedByNamespace(cluster).get(service.namespace) ?? [];
  return nearestAmong(unmatched.length <= MAX_COMPARED_WITH_ALL ? pods : likelyPods(service, pods, cluster), service);
});

/** It compares the Service with each of the pods. Of two that are equally near, the earlier one wins. */
export function nearestAmong(pods: readonly Pod[], service: Service): NearestPod | undefined {
  const required = Object.entries(service.selector ?? {});
  let closest: Candidate[] = [];
  for (const pod of pods) {
    if (required.every(([key]) => labelOf(pod, key) === undefined)) continue;
    const differences = required
      .filter(([key, wanted]) => pod.labels[key] !== wanted)
      .map(([key, wanted = ""]) => ({ key, wanted, found: labelOf(pod, key) }));
    if (differences.length === required.length && !resembles({ pod, differences }, service)) continue;
    const fewest = closest[0]?.differences.length ?? Infinity;
    if (differences.length < fewest) closest = [];
    if (differences.length <= fewest) closest.push({ pod, differences });
  }
  const ranked = closest
    .map((candidate) => ({ ...candidate, unlikeness: unlikeness(candidate, service) }))
    .sort((a, b) => a.unlikeness - b.unlikeness);
  const nearMiss = ranked.find((candidate) => isNearMiss(candidate, service));
  const best = nearMiss ?? ranked[0];
  return best && { pod: best.pod, differences: best.differences, isNearMiss: best === nearMiss };
}

/** For a pod that has none of the selector's labels. Most pods have a key such as `app`, so the key alone says nothing. */
function resembles({ pod, differences }: Candidate, { name }: Service): boolean {
  if (workloadName(pod) === name) return true;
  return differences.some(({ wanted, found }) => found !== undefined && (found === name || isSlip(wanted, found)));
}

/** A shorter word is part of many others, and one changed letter can make it any other. */
const MIN_TELLING_LENGTH = 3;
const LENGTH_FOR_TWO_TYPOS = 6;

/** Whether one value could be the other with a typo, with swapped letters, or with a prefix or a suffix. */
export function isSlip(wanted: string, found: string): boolean {
  const [short = "", long = ""] = [wanted.toLowerCase(), found.toLowerCase()].sort((a, b) => a.length - b.length);
  if (short.length === long.length && sortedLetters(short) === sortedLetters(long)) return true;
  if (short.length < MIN_TELLING_LENGTH) return false;
  const maxTypos = long.length < LENGTH_FOR_TWO_TYPOS ? 1 : 2;
  return long.startsWith(short) || long.endsWith(short) || distance(short, long) <= maxTypos;
}

/** From 0 to 1. A pod is a likely candidate if its labels are spelt like the selector, or its workload like the Service. */
function unlikeness({ pod, differences }: Candidate, service: Service): number {
  const wanted = differences.map((each) => each.wanted).join();
  const found = differences.map((each) => each.found).join();
  return Math.min(spellingDistance(wanted, found), spellingDistance(service.name, workloadName(pod)));
}

/** From 0 to 1. The letters are also compared in sorted order, so that swapping two counts for less than changing them. */
function spellingDistance(a: string, b: string): number {
  return (distance(a, b) + distance(sortedLetters(a), sortedLetters(b))) / (2 * Math.max(a.length, b.length, 1));
}

function isNearMiss({ pod, differences }: Candidate, service: Service): boolean {
  const differsInOneValue = differences.length === 1 && differences[0]?.found !== undefined;
  if (!pod.isReady || pod.isTerminating || !differsInOneValue) return false;
  return service.ports.some((port) =>
    port.targetName === undefined
      ? mayListen(pod, port.targetNumber ?? port.port ?? 0, port.protocol)
      : namedPortOn(pod, port),
  );
}
