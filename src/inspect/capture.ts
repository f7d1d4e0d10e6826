import { keyOfFinding } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasSelector, isInPlace, type Listing, type Query, type Source } from "../model/source.ts";
import { parseLabelSelector } from "../replay/apiserver/label-selector.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { Event } from "../resources/core/event.ts";
import { Pod } from "../resources/core/pod.ts";
import { RESOURCES } from "../resources/index.ts";
import { AnyPool } from "../resources/pool.ts";
import { isOfResource, type SlimObject } from "../resources/resource.ts";
import { inputsOf } from "../rules/rule.ts";
import { sameList } from "../util/collections.ts";
import type { Evaluation } from "./evaluate/index.ts";
import { inspectAgain, type InspectOptions } from "./inspect.ts";

/** The objects that these rules and further inputs have a use for. Other events and ConfigMaps have no place in a bug report. */
export function objectsInUse(
  cluster: Snapshot,
  { rules, alsoReads = [] }: Pick<InspectOptions, "rules" | "alsoReads">,
): SlimObject[] {
  const allInputs = [...inputsOf(rules), ...alsoReads];
  return RESOURCES.flatMap((resource) => {
    const inputs = allInputs.filter((input) => input.resource === resource);
    const isSubject = rules.some(({ subject }) => subject === resource);
    if (isSubject || inputs.some(({ keeps }) => !keeps)) return cluster.all(resource);
    const kept = new Set(inputs.flatMap(({ keeps }) => keeps?.(cluster) ?? []));
    // Events stay in the order of the objects that they are about, and all else in the order in which it was read.
    return resource === Event ? [...kept] : cluster.all(resource).filter((object) => kept.has(object));
  });
}

/**
 * Of other namespaces, a snapshot of one keeps only what that namespace's objects are compared with. To find those, the
 * queries of a live run are put to the objects that were read.
 */
export async function cutToNamespace(whole: Snapshot, source: Source, options: InspectOptions): Promise<Snapshot> {
  const { namespace } = options.scope;
  if (namespace === undefined) return whole;
  // Some kinds are only in files, so no query asks for them. `objectsInUse` picks the ConfigMaps, wherever they are.
  const own = RESOURCES.map((resource) => {
    const isCut = resource.isNamespaced && resource !== ConfigMap;
    return answer({ resource, namespace: isCut ? namespace : undefined }, whole);
  });

  const rules = options.rules.filter(({ subject }) => subject !== AnyPool);
  function replay(withSample: boolean): Promise<Evaluation> {
    const read = (query: Query): Promise<Listing> =>
      Promise.resolve(answer(withSample || !isSample(query) ? query : { ...query, limit: 0 }, whole));
    return inspectAgain({ ...source, origin: { context: "" }, known: whole.supplied, read }, options, rules);
  }
  // A sample of unrelated pods shows how the CNI hands out addresses. It is saved only if a result depends on that.
  const [sampled, lean] = await Promise.all([replay(true), replay(false)]);
  return (sameList(resultsOf(sampled), resultsOf(lean)) ? lean : sampled).cluster.with(own);
}

function isSample({ limit, namespace, labelSelector }: Query): boolean {
  return limit !== undefined && namespace === undefined && labelSelector === undefined;
}

function resultsOf({ report: { findings, skipped } }: Evaluation): string[] {
  return [...findings.map((each) => `${each.severity} ${keyOfFinding(each)}`), ...skipped.map(({ rule }) => rule)];
}

/** Only events are asked for by their fields, and `objectsInUse` picks those more narrowly. */
function answer(query: Query, whole: Snapshot): Listing {
  const { resource, namespace, nodeName, podIP, labelSelector, limit } = query;
  const matchesLabels = labelSelector === undefined ? undefined : parseLabelSelector(labelSelector);
  const objects = whole
    .all(resource)
    .filter((object) => isInPlace(object, { ...query, name: query.name ?? query.listedName }))
    .filter((object) => podIP === undefined || (isOfResource(object, Pod) && object.podIP?.text === podIP))
    .filter((object) => nodeName === undefined || (isOfResource(object, Pod) && object.nodeName === nodeName))
    .filter((object) => matchesLabels?.(object.labels ?? {}) ?? true)
    .slice(0, limit);

  const coverage = whole.coverageOf(resource);
  const isList = !hasSelector(query) && query.name === undefined && limit === undefined;
  if (isList && namespace === undefined) return { ...coverage, objects };
  const covers = isList && namespace !== undefined && !whole.gap(resource, namespace) ? [namespace] : [];
  const { labels } = query;
  // That some namespaces were read does not make a selection across all of them whole.
  const isCovered =
    namespace === undefined ? whole.coversAllNamespaces(resource) : !whole.gap(resource, namespace, labels);
  const isWholeSelection = labels !== undefined && limit === undefined && isCovered;
  return { ...coverage, objects, covers, selections: isWholeSelection ? [{ namespace, labels }] : [] };
}
