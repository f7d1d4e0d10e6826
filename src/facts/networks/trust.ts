import { type IP, parsedIPs } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { defaultBridgeOf } from "../../replay/cni/host-local.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { counted } from "../../util/words.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";
import { isLivePod, nodeOf } from "../pods/liveness.ts";
import type { NodeRanges } from "./types.ts";

/** With fewer votes than this, more pods could change the outcome. */
const ENOUGH_VOTES = 20;

export interface Trust {
  /** Whether at least half of the pods fit the plan, or there is no pod to tell by. */
  readonly isBorneOut: boolean;
  readonly wantsMorePods: boolean;
  readonly voteCount: number;
  /** Such as "31 of 32 pods counted fit it". */
  readonly tally: string;
}

export interface AddressedPod {
  readonly pod: Pod;
  readonly ips: readonly IP[];
}

/** The live pods that have an IP from the CNI. */
export const addressedPods = oncePerSnapshot((cluster): AddressedPod[] =>
  cluster
    .all(Pod)
    .filter((pod) => !pod.hostNetwork && isLivePod(pod, cluster))
    .map((pod) => ({ pod, ips: parsedIPs(podAddresses(pod)) }))
    .filter(({ ips }) => ips.length > 0),
);

/** A plan outlives the CNI that wrote it, so it is trusted only as far as the pods bear it out. */
export function trustIn(fits: (pod: Pod, ips: readonly IP[]) => boolean, cluster: Snapshot): Trust {
  let fitCount = 0;
  let voteCount = 0;
  for (const { pod, ips } of addressedPods(cluster)) {
    const isFitting = fits(pod, ips);
    // Windows nodes often run another CNI, and a runtime's default bridge is none.
    if (!isFitting && (nodeOf(pod, cluster)?.isWindows || ips.some(defaultBridgeOf))) continue;
    voteCount++;
    if (isFitting) fitCount++;
  }
  const isBorneOut = fitCount * 2 >= voteCount;
  return {
    isBorneOut,
    voteCount,
    wantsMorePods: !isBorneOut || voteCount < ENOUGH_VOTES,
    tally: voteCount > 0 ? `${fitCount} of ${counted(voteCount, "pod")} counted fit it` : "no pod says otherwise",
  };
}

/** The trust in a plan by which each pod's IPs come from its own node's ranges. */
export function trustInRanges(nodes: ReadonlyMap<string, NodeRanges>, cluster: Snapshot): Trust {
  return trustIn((pod, ips) => {
    const cidrs = nodes.get(pod.nodeName ?? "")?.cidrs ?? [];
    return ips.some((ip) => anyContains(cidrs, ip));
  }, cluster);
}

export function planEvidence(system: string, { tally }: Trust): Evidenced {
  return { certainty: "inferred", source: `the plan of ${system} is in use, as ${tally}` };
}
