import { decidingEvents } from "../facts/pods/events.ts";
import { KINDS } from "../model/kinds.ts";
import type { ClusterObject, Kind } from "../model/objects.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type InputInfo, INPUTS } from "../rules/inputs.ts";

/** The objects that rules have a use for. Other events and ConfigMaps have no place in a bug report. */
export function objectsInUse(cluster: Snapshot): ClusterObject[] {
  const named = Object.values<InputInfo>(INPUTS).flatMap(({ kind, name }) =>
    name === undefined ? [] : `${kind} ${name}`,
  );
  return (Object.keys(KINDS) as Kind[]).flatMap((kind): ClusterObject[] => {
    if (kind === "Event") return decidingEvents(cluster);
    const isByName = named.some((entry) => entry.startsWith(`${kind} `));
    return cluster.all(kind).filter(({ name }) => !isByName || named.includes(`${kind} ${name}`));
  });
}
