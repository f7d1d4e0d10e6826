import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";

const podsByNode = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => (pod.nodeName === undefined || isFinished(pod) ? [] : [pod.nodeName])),
);

/** The pods that have been read of a node, apart from those that have finished. */
export function podsOnNode({ name }: Node, cluster: Snapshot): readonly Pod[] {
  return podsByNode(cluster).get(name) ?? [];
}
