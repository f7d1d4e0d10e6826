import { Pod } from "../../resources/core/pod.ts";
import { oncePerSnapshot } from "../fact.ts";
import { showsNoSandbox } from "./events.ts";
import { isLivePod } from "./liveness.ts";

/** The live pods that may be waiting for an address. */
export const podsWithoutSandbox = oncePerSnapshot((cluster): Pod[] =>
  cluster.all(Pod).filter((pod) => !pod.hostNetwork && showsNoSandbox(pod) && isLivePod(pod, cluster)),
);
