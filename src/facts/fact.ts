import { Snapshot } from "../model/snapshot.ts";
import type { Resource } from "../resources/resource.ts";
import { flatMap, getOrMake, sameList } from "../util/collections.ts";

/** A fact that has to be worked out, with the evidence for it. Where a fact is unknown, functions return undefined. */
export interface Evidenced {
  readonly certainty: "known" | "inferred";
  /** Where it comes from, as a clause. */
  readonly source: string;
}

export function asEvidence({ certainty, source }: Evidenced): string {
  return `${source} (${certainty})`;
}

let factCount = 0;

/** Works a fact out on first use, and only once for a snapshot. Each call takes a place in every snapshot for good. */
export function oncePerSnapshot<T>(derive: (cluster: Snapshot) => T): (cluster: Snapshot) => T {
  const place = factCount++;
  return (cluster) => (cluster.derived[place] ??= { fact: derive(cluster) }).fact as T;
}

/** Works a fact out only once for each object of a snapshot, or for each list that several objects share. */
export function oncePerObject<K extends object, T>(
  derive: (object: K, cluster: Snapshot) => T,
): (object: K, cluster: Snapshot) => T {
  const derived = oncePerSnapshot(() => new Map<K, T>());
  return (object, cluster) => {
    const facts = derived(cluster);
    return facts.get(object) ?? getOrMake(facts, object, () => derive(object, cluster));
  };
}

/**
 * A snapshot with only the objects of some kinds. It is the very same as last time if those objects are, so that the
 * facts on it last through the attempts of a trace and the passes of a watch.
 */
export function lastingPart(kindsOf: (cluster: Snapshot) => readonly Resource[]): (cluster: Snapshot) => Snapshot {
  let last: { objects: readonly object[]; part: Snapshot } | undefined;
  return oncePerSnapshot((cluster) => {
    const listings = kindsOf(cluster).map((resource) => ({ resource, objects: cluster.all(resource), covers: [] }));
    const objects = flatMap(listings, (listing) => listing.objects);
    if (!last || !sameList(last.objects, objects)) last = { objects, part: new Snapshot(listings) };
    return last.part;
  });
}
