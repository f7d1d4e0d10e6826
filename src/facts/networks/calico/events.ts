import type { SyncProgress } from "../../../replay/kubelet/sandbox-stages.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { podProgress } from "../../pods/events.ts";
import { podsWithoutSandbox } from "../../pods/without-sandbox.ts";

// What the events of pods without a sandbox say of Calico's IPAM.

/** Whether the node has all the blocks that it may have. The pool can still have room. */
export function hitBlockLimit({ event }: SyncProgress): boolean {
  return /per host block limit|limit of \d+ blocks reached/.test(event.message);
}

/** Whether some pod gets no address because no block is free. */
export const isRefusingPods = oncePerSnapshot((cluster): boolean =>
  podsWithoutSandbox(cluster).some((pod) => {
    const progress = podProgress(pod, cluster);
    return (
      progress !== undefined &&
      /no (more )?free (affine )?blocks/i.test(progress.event.message) &&
      !hitBlockLimit(progress)
    );
  }),
);
