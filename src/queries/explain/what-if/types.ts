import type { IP } from "../../../address/ip.ts";
import type { NodeAddress } from "../../../resources/core/node.ts";
import type { WhatIf } from "../types.ts";

export interface Proposal {
  /** The new `--node-ip`. If absent, the kubelet keeps its present flag. An empty list removes the flag. */
  readonly nodeIP?: readonly IP[];
  readonly cloudAddresses: readonly NodeAddress[];
}

/** What becomes of the node's own addresses. */
export interface NodeResult extends Pick<WhatIf, "outcome" | "because"> {
  readonly addresses?: readonly NodeAddress[];
  /** Set if the kubelet exits at once, so that it changes no pod either. */
  readonly stopsKubelet?: true;
  readonly notes?: readonly string[];
}
