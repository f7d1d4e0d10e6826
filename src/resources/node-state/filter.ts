// The chains of iptables and nftables in which a node can drop a packet.
import { optionalGap } from "../shapes/gap.ts";
import type { Value } from "../shapes/shape.ts";
import { object } from "../shapes/structures.ts";

export const packetFilter = object({
  /** Why the node may have chains that are not here. */
  gap: optionalGap,
});
export type PacketFilter = Value<typeof packetFilter>;
