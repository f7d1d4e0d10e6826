import type { Inspection } from "../../inspect/inspect.ts";
import { shareANode } from "../../model/contexts.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";

/** Clauses that say why these may not be the two states that the user meant. */
export function pairWarnings(before: Inspection, after: Inspection): string[] {
  const otherCluster = otherClusterWarning(before.cluster, after.cluster);
  if (otherCluster) return [otherCluster];
  // The newest timestamp of a dump may be much older than the dump.
  const isSwapped = !after.isTimeInferred && after.report.asOf < before.report.asOf;
  return isSwapped ? ["BEFORE is newer than AFTER, so what shows as added may have been resolved"] : [];
}

function otherClusterWarning(before: Snapshot, after: Snapshot): string | undefined {
  const nodesBefore = before.all(Node);
  const nodesAfter = after.all(Node);
  const uidBefore = landmarkUID(before);
  const uidAfter = landmarkUID(after);
  if (uidBefore && uidAfter) {
    // That Service can be deleted and made again, so a node with the same UID outweighs it.
    const isSame = uidBefore === uidAfter || shareANode(nodesBefore.filter(hasUID), nodesAfter.filter(hasUID));
    return isSame
      ? undefined
      : "these are two different clusters: they have different UIDs for Service default/kubernetes";
  }
  if (nodesBefore.length === 0 || nodesAfter.length === 0 || shareANode(nodesBefore, nodesAfter)) return undefined;
  return "these seem to be two different clusters: they have no node in common";
}

/** Every cluster has this Service of its own, for as long as it lasts. */
function landmarkUID(cluster: Snapshot): string | undefined {
  return cluster.get(Service, "kubernetes", "default")?.uid;
}

function hasUID({ uid }: Node): boolean {
  return Boolean(uid);
}
