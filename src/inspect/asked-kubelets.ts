import type { Snapshot } from "../model/snapshot.ts";
import type { Source } from "../model/source.ts";
import { KubeletAnswer } from "../resources/kubelet/answer.ts";
import { Problem } from "../util/problem.ts";

// `--kubelet` must never pass in silence for a check that did not happen.

export async function requireSavedAnswers(files: Source): Promise<void> {
  const { objects, covers } = await files.read({ resource: KubeletAnswer });
  if (objects.length > 0 || covers === "all") return;
  throw new Problem(
    "--kubelet needs a live cluster, or a snapshot that was taken with it",
    'Leave out --kubelet, or save the cluster with "snapshot --kubelet".',
  );
}

export function unusedFlagNotes(cluster: Snapshot): string[] {
  if (cluster.holdsAny(KubeletAnswer)) return [];
  return [
    "--kubelet asked no kubelet. It serves the rules on Ready nodes, on their pods' IP order and on the DNS Service.",
  ];
}
