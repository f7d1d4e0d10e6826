// Narrows the pods of a namespace down to those that a Service may have been meant to select. Comparing each Service
// with each pod would take time in proportion to the product of their numbers.
import { oncePerObject } from "../../facts/fact.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";
import { SpellingIndex } from "../../util/spelling.ts";
import { mayListen } from "../port/declared-ports.ts";
import { portText } from "../wording.ts";

/** A list of up to this many pods or words is compared whole. A longer one is searched through an index. */
const FEW = 100;

const PROTOCOLS = ["TCP", "UDP", "SCTP"];

type Pods = readonly Pod[];

const NONE: Pods = [];

export function workloadName({ owner, name }: Pod): string {
  return owner?.split("/")[1] ?? name;
}

const places = oncePerObject((pods: Pods) => new Map(pods.map((pod, place) => [pod, place])));
const byLabel = oncePerObject((pods: Pods) => indexBy(pods, ({ labels }) => labelTexts(labels)));
const byKey = oncePerObject((pods: Pods) => indexBy(pods, ({ labels }) => Object.keys(labels)));

/**
 * Some of the pods, in their order. If any pod has a label of the selector, they include one that has the most of them,
 * and a near miss if there is one. Where many pods are equally close, they are those that are spelt like the Service.
 */
export function likelyPods(service: Service, pods: Pods, cluster: Snapshot): Pod[] {
  const having = (label: string): Pods => byLabel(pods, cluster).get(label) ?? NONE;
  const labels = labelTexts(service.selector).filter((label) => having(label).length > 0);
  const common = labels.filter((label) => having(label).length > FEW);
  const withRareLabel = labels.filter((label) => !common.includes(label)).flatMap(having);
  const equallyClose =
    labels.length > 0
      ? [withMostOf(common, pods, cluster)]
      : Object.keys(service.selector ?? {}).map((key) => byKey(pods, cluster).get(key) ?? NONE);
  const alike = equallyClose
    .flatMap((list) => (list.length > FEW ? [list, ...possibleNearMisses(service, list, cluster)] : [list]))
    .flatMap((list) => (list.length > FEW ? speltAlike(service, list, cluster) : list));
  return inOrderOf(pods, unique([...withRareLabel, ...alike]), cluster);
}

function inOrderOf(all: Pods, some: Pods, cluster: Snapshot): Pod[] {
  const placeOf = places(all, cluster);
  return some.toSorted((a, b) => (placeOf.get(a) ?? 0) - (placeOf.get(b) ?? 0));
}

const byLabelSet = oncePerObject<Pods, Map<string, Pods>>(() => new Map());

/** The pods that have the most of these labels. Selectors that differ only in other labels get the very same list. */
function withMostOf(labels: readonly string[], pods: Pods, cluster: Snapshot): Pods {
  return getOrMake(byLabelSet(pods, cluster), JSON.stringify(labels.toSorted()), () => {
    const counts = new Map<Pod, number>();
    for (const label of labels) {
      for (const pod of byLabel(pods, cluster).get(label) ?? NONE) counts.set(pod, (counts.get(pod) ?? 0) + 1);
    }
    const most = [...counts.values()].reduce((a, b) => Math.max(a, b), 0);
    const best = [...counts.keys()].filter((pod) => counts.get(pod) === most);
    return inOrderOf(pods, best, cluster);
  });
}

/** For each port of the Service, the ready pods that have its target and every key of the selector. */
function possibleNearMisses({ selector = {}, ports }: Service, pods: Pods, cluster: Snapshot): Pods[] {
  const withKeys = Object.keys(selector).reduce((rest, key) => havingKey(key, rest, cluster), pods);
  return ports.map((port) => readyByTarget(withKeys, cluster).get(targetOf(port)) ?? NONE);
}

/** It is the same list if every pod has the key, so that its indexes are not built again. */
function havingKey(key: string, pods: Pods, cluster: Snapshot): Pods {
  const having = byKey(pods, cluster).get(key) ?? NONE;
  return having.length === pods.length ? pods : having;
}

function targetOf({ targetName, targetNumber, port, protocol }: ServicePort): string {
  return targetName === undefined ? portText(targetNumber ?? port ?? 0, protocol) : `name ${targetName}/${protocol}`;
}

const readyByTarget = oncePerObject((pods: Pods) =>
  indexBy(pods, (pod) => (pod.isReady && !pod.isTerminating ? targetsOn(pod) : [])),
);

function targetsOn(pod: Pod): string[] {
  const { declared, probed, configured } = pod.ports;
  const named = declared.flatMap(({ name, protocol }) => (name === undefined ? [] : `name ${name}/${protocol}`));
  const numbered = [...declared.map(({ number }) => number), ...probed, ...configured].flatMap((number = 0) =>
    PROTOCOLS.filter((protocol) => mayListen(pod, number, protocol)).map((protocol) => portText(number, protocol)),
  );
  return [...named, ...numbered];
}

/** Gives the first pod for each word that is spelt like the wanted one. */
type Search = (wanted: string) => Pod[];

function searchBy(wordOf: (pod: Pod) => string, pods: Pods): Search {
  const podsByWord = indexBy(pods, (pod) => [wordOf(pod)]);
  const words = [...podsByWord.keys()];
  const index = words.length > FEW ? new SpellingIndex(words) : undefined;
  return (wanted) => (index?.alike(wanted) ?? words).flatMap((word) => podsByWord.get(word)?.[0] ?? []);
}

const searchByWorkload = oncePerObject((pods: Pods) => searchBy(workloadName, pods));
const searchesByKey = oncePerObject<Pods, Map<string, Search>>(() => new Map());

/** Pods whose workload is spelt like the Service, or that have a value that is spelt like the selector's or the Service. */
function speltAlike({ name, selector = {} }: Service, pods: Pods, cluster: Snapshot): Pod[] {
  const byValue = Object.entries(selector).flatMap(([key, wanted = ""]) => {
    const search = getOrMake(searchesByKey(pods, cluster), key, () =>
      searchBy(({ labels }) => labels[key] ?? "", havingKey(key, pods, cluster)),
    );
    return [...search(wanted), ...search(name).filter(({ labels }) => labels[key] === name)];
  });
  return [...byValue, ...searchByWorkload(pods, cluster)(name)];
}
