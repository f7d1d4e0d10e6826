import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { optionalGap } from "../shapes/gap.ts";
import { optional } from "../shapes/modifiers.ts";
import { object } from "../shapes/structures.ts";
import { packetFilter } from "./filter.ts";
import { nodeNetwork } from "./network.ts";
import { serviceRules } from "./service-rules.ts";

/**
 * What `--exec` has read on one node. This is no kind of Kubernetes, but it is read and saved as one, so that a snapshot
 * keeps it. It has the name of its node.
 */
export type NodeState = ObjectOf<typeof NodeState>;
export const NodeState = resource({
  group: "network-inspect",
  versions: ["v1"],
  kind: "NodeState",
  apiName: "nodestates",
  isNamespaced: false,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "node's state",
  plural: "nodes' states",
  shape: object({
    metadata: briefMetadata,
    /** Why nothing at all was read. */
    gap: optionalGap,
    network: optional(nodeNetwork),
    networkGap: optionalGap,
    filter: packetFilter,
    services: serviceRules,
  }),
  slim: ({ metadata, ...read }) => ({ kind: "NodeState", ...identity(metadata), ...read }),
});
