import { Snapshot } from "../model/snapshot.ts";
import type { Listing, Query, Source } from "../model/source.ts";
import { parseLabelSelector } from "../replay/apiserver/label-selector.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { Event } from "../resources/core/event.ts";
import { Pod } from "../resources/core/pod.ts";
import { RESOURCES } from "../resources/index.ts";
import { isOfResource, type SlimObject } from "../resources/resource.ts";
import { inputsOf, type Rule } from "../rules/rule.ts";
import { collect } from "./collect/index.ts";
import type { Scope } from "./scope.ts";

/** The objects that these rules have a use for. Other events and ConfigMaps have no place in a bug report. */
export function objectsInUse(cluster: Snapshot, rules: readonly Rule[]): SlimObject[] {
  const allInputs = [...inputsOf(rules)];
  return RESOURCES.flatMap((resource) => {
    const inputs = allInputs.filter((input) => input.resource === resource);
    const isSubject = rules.some(({ subject }) => subject === resource);
    if (isSubject || inputs.some(({ keeps }) => !keeps)) return cluster.all(resource);
    const kept = new Set(inputs.flatMap(({ keeps }) => keeps?.(cluster) ?? []));
    // Events stay in the order of the objects that they are about, and all else in the order in which it was read.
    return resource === Event ? [...kept] : cluster.all(resource).filter((object) => kept.has(object));
  });
}

/** Leaves of other namespaces what a live run would have read, by putting that run's queries to the files' objects. */
export async function cutToNamespace(
  whole: Snapshot,
  files: Source,
  scope: Scope,
  rules: readonly Rule[],
): Promise<Snapshot> {
  const asked: Listing[] = [];
  const asCluster: Source = {
    ...files,
    origin: { context: "" },
    read(query) {
      const listing = answer(query, whole);
      asked.push(listing);
      return Promise.resolve(listing);
    },
  };
  await collect(asCluster, { scope, inputs: inputsOf(rules), supplied: whole.supplied });
  // Some kinds are only in files, so no query asks for them. `objectsInUse` picks the ConfigMaps, wherever they are.
  const own = RESOURCES.map((resource) => {
    const isCut = resource.isNamespaced && resource !== ConfigMap;
    return answer({ resource, namespace: isCut ? scope.namespace : undefined }, whole);
  });
  return new Snapshot([...own, ...asked], whole.supplied);
}

function answer(query: Query, whole: Snapshot): Listing {
  const { resource, namespace, name, nodeName, labelSelector, fieldSelector, limit } = query;
  const matchesLabels = labelSelector === undefined ? undefined : parseLabelSelector(labelSelector);
  const objects = whole
    .all(resource)
    .filter((object) => namespace === undefined || object.namespace === namespace)
    .filter((object) => name === undefined || object.name === name)
    .filter((object) => nodeName === undefined || (isOfResource(object, Pod) && object.nodeName === nodeName))
    .filter((object) => matchesLabels?.(object.labels ?? {}) ?? true)
    .slice(0, limit);

  const coverage = whole.coverageOf(resource);
  const isList = [name, nodeName, labelSelector, fieldSelector, limit].every((filter) => filter === undefined);
  if (isList && namespace === undefined) return { ...coverage, objects };
  const covers = isList && namespace !== undefined && !whole.gap(resource, namespace) ? [namespace] : [];
  return { ...coverage, objects, covers };
}
