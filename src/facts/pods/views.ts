// What `--exec` has seen inside pods.
import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { PodView } from "../../resources/pod-view.ts";
import { oncePerSnapshot } from "../fact.ts";

/** Whether this run had `--exec`, or the snapshot that it reads was taken with that flag. */
export const werePodsEntered = oncePerSnapshot(
  (cluster) => cluster.holdsAny(PodView) || cluster.coversAllNamespaces(PodView),
);

export function viewOf({ name, namespace }: Pod, cluster: Snapshot): PodView | undefined {
  return werePodsEntered(cluster) ? cluster.get(PodView, name, namespace) : undefined;
}
