// How the packets of pods travel from one node to another: in which tunnel, or as they are.
import type { IP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";

/** What the network between two nodes has to pass for `ip`, a pod's address on `to`. It is a noun phrase. */
export function whatMustPass(from: Node, to: Node, ip: IP, cluster: Snapshot): string {
  return cluster.find(from) ? `packets for ${ip.text}` : to.name;
}
