import type { Snapshot } from "../model/snapshot.ts";
import { Event } from "../resources/core/event.ts";
import { RESOURCES } from "../resources/index.ts";
import type { SlimObject } from "../resources/resource.ts";
import { inputsOf, type Rule } from "../rules/rule.ts";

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
