// What `--exec` reads for a trace: how the clients look up names, and where the backends listen.
import type { Leg } from "../../connections/leg.ts";
import { backendSample, sampleOf } from "../../connections/port/listening.ts";
import { podsOnNode } from "../../facts/pods/on-node.ts";
import { lookInto } from "../../inspect/collect/exec-views.ts";
import type { PodView, ViewPart } from "../../model/pod-view.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Source } from "../../model/source.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { getOrMake, unique } from "../../util/collections.ts";

/** Some images have no program that could read a node's sockets, so more than one is tried. */
const MAX_PODS_FOR_NODE = 3;

export class Inside {
  /** By the qualified name of each pod. */
  views: ReadonlyMap<string, PodView> = new Map();
  readonly #askedParts = new Map<string, Set<ViewPart>>();
  readonly #source: Source;

  constructor(source: Source) {
    this.#source = source;
  }

  /** Looks at whatever the legs of these questions have newly come to, and says whether there was any such thing. */
  async lookAlong(questions: readonly (readonly Leg[])[], cluster: Snapshot): Promise<boolean> {
    const wanted = new Map<Pod, Set<ViewPart>>();
    for (const [pod, part] of questions.flatMap((legs) => looksFor(legs, cluster))) {
      const parts = getOrMake(this.#askedParts, qualifiedName(pod), () => new Set<ViewPart>());
      if (!parts.has(part)) wanted.set(pod, parts.add(part));
    }
    if (wanted.size === 0) return false;
    const requests = [...wanted].map(([pod, parts]) => ({ pod, parts }));
    this.views = new Map([...this.views, ...(await lookInto(requests, this.#source, cluster))]);
    return true;
  }
}

/** A few of a question's clients and backends stand for their replicas. */
function looksFor(legs: readonly Leg[], cluster: Snapshot): (readonly [Pod, ViewPart])[] {
  const sample = (pods: readonly (Pod | undefined)[]): Pod[] =>
    sampleOf(unique(pods.filter((pod) => pod !== undefined)), cluster);
  const clients = sample(legs.map(({ client, steps }) => steps.name && client.pod));
  const ends = legs.flatMap(({ backends = [] }) => backends);
  const services = unique(legs.flatMap(({ service, backends }) => (service && backends ? service : [])));
  const backends = [...sample(ends.map(({ pod }) => pod)), ...services.flatMap((each) => backendSample(each, cluster))];
  // Any pod in a node's own network shows all the sockets of that node.
  const machines = unique(ends.flatMap(({ pod, node }) => (pod ? [] : (node ?? []))));
  const onMachines = machines.flatMap((node) =>
    sample(podsOnNode(node, cluster).filter(({ hostNetwork }) => hostNetwork)).slice(0, MAX_PODS_FOR_NODE),
  );
  return [
    ...clients.map((pod) => [pod, "resolver"] as const),
    ...[...backends, ...onMachines].map((pod) => [pod, "listeners"] as const),
    ...backends.map((pod) => [pod, "interfaces"] as const),
  ];
}
