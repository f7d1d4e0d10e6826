import { type Finding, findingKey, keyOfFinding, knownFindingKey } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Pod } from "../../resources/core/pod.ts";
import { indexBy } from "../../util/collections.ts";
import type { Side } from "./side.ts";
import type { ChangedFinding } from "./types.ts";

export interface Pairing {
  readonly pairs: readonly ChangedFinding[];
  readonly onlyBefore: readonly Finding[];
  readonly onlyAfter: readonly Finding[];
}

type KeyOf = (finding: Finding) => string;

/** Pairs the findings on the same object, and then those on a pod and on the pod that has replaced it. */
export function pairFindings(before: Side, after: Side): Pairing {
  const unpaired = { pairs: [], onlyBefore: [...before.causes.keys()], onlyAfter: [...after.causes.keys()] };
  const ofSameObjects = pairBy(unpaired, keyOfFinding, keyOfFinding);
  return pairBy(ofSameObjects, byWorkload(before.cluster, after.cluster), byWorkload(after.cluster, before.cluster));
}

function pairBy({ pairs, onlyBefore, onlyAfter }: Pairing, keyBefore: KeyOf, keyAfter: KeyOf): Pairing {
  const candidates = indexBy(onlyBefore, (finding) => [keyBefore(finding)]);
  const newPairs = onlyAfter.flatMap((after) => {
    const before = candidates.get(keyAfter(after))?.pop();
    return before ? { before, after } : [];
  });
  const paired = new Set(newPairs.flatMap(({ before, after }) => [before, after]));
  return {
    pairs: [...pairs, ...newPairs],
    onlyBefore: onlyBefore.filter((finding) => !paired.has(finding)),
    onlyAfter: onlyAfter.filter((finding) => !paired.has(finding)),
  };
}

function byWorkload(own: Snapshot, other: Snapshot): KeyOf {
  return (finding) => {
    const { rule, object } = finding;
    // A pod that both sides have was not replaced.
    if (other.find(object)) return findingKey(rule, object);
    // A DaemonSet replaces a pod on the same node, so a fault on another node is another fault.
    const node = object.owner?.startsWith("DaemonSet/") ? own.get(Pod, object.name, object.namespace)?.nodeName : "";
    return `${knownFindingKey(finding)} ${node ?? ""}`;
  };
}
