// The chains of iptables and nftables in which a node can drop or divert a packet, in one form for both.
import { ipText } from "../shapes/addresses.ts";
import { gapFields, optionalGap } from "../shapes/gap.ts";
import { optional } from "../shapes/modifiers.ts";
import { choice, flag, number, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

/** What a rule can ask about a packet. `other` is anything that is not understood. */
const FIELDS = [
  "family",
  "protocol",
  "source",
  "destination",
  "sourcePort",
  "port",
  "inLink",
  "outLink",
  "tcpFlags",
  "icmpType",
  "icmpCode",
  "fragment",
  "hasRoutingHeader",
  "packetType",
  "isBridged",
  "sourceType",
  "destinationType",
  "destinationTypeOnLink",
  "hasWayBack",
  "mark",
  "ctMark",
  "ctState",
  "ctStateAndNAT",
  "ctStatus",
  "ctDirection",
  "ctDestination",
  "ctPort",
  "other",
] as const;
export type Field = (typeof FIELDS)[number];

/** Stands between the parts of a value that is compared with several fields at once. */
export const CONCATENATION = " . ";

const match = object({
  fields: list(choice(FIELDS, "a field of a packet")),
  /** It matches if one of these does. They are spelt as by nft: `tcp`, `80-89`, `10.0.0.0/8`, `eth*` or `syn|ack`. */
  values: list(requiredText),
  /** Only these bits of the field are compared. */
  mask: text,
  isNegated: flag,
  /** As its program prints it. It is set only if a field is `other`. */
  text,
});
export type Match = Value<typeof match>;

/** Sets a value that travels with the packet to `(itself & keep) ^ (the other mark & copy) ^ flip`. */
const change = object({
  of: choice(["mark", "ctMark", "untracked"], "a mark"),
  keep: number,
  copy: number,
  flip: number,
  /** The bits that are unknown afterwards. */
  blur: number,
});
export type Change = Value<typeof change>;

/**
 * - `policy` is a drop by the engine of network policies, which is not the firewall's doing.
 * - `services` is kube-proxy's turn among the rules of NAT.
 * - `redirect` gives a packet another destination, and is no rule of the cluster's own programs.
 */
const ACTIONS = [
  "continue",
  "accept",
  "drop",
  "reject",
  "return",
  "jump",
  "goto",
  "policy",
  "services",
  "redirect",
  "unknown",
] as const;
export type Action = (typeof ACTIONS)[number];

const rule = object({
  /** As its program prints it, without comments, counters and the text that it logs or searches for. */
  text: requiredText,
  matches: list(match),
  changes: list(change),
  action: choice(ACTIONS, "an action"),
  /** The chain of a `jump` or a `goto`. */
  target: text,
  /** The address that an `accept` gives a packet as its source, if the rule names one. */
  newSource: optional(ipText),
});
export type FilterRule = Value<typeof rule>;

export const HOOKS = ["prerouting", "input", "forward", "output", "postrouting"] as const;
export type Hook = (typeof HOOKS)[number];

/** Where the kernel's own steps and the tables of iptables stand at a hook. The lowest comes first. */
export const PRIORITIES = {
  raw: -300,
  conntrack: -200,
  mangle: -150,
  dstnat: -100,
  filter: 0,
  security: 50,
  srcnat: 100,
} as const;

const chain = object({
  name: requiredText,
  /** Set for a base chain, which the kernel calls itself. */
  hook: optional(choice(HOOKS, "a hook")),
  priority: number,
  isNAT: flag,
  dropsByDefault: flag,
  rules: list(rule),
});
export type FilterChain = Value<typeof chain>;

/** It is unset where both families are meant. */
const family = optional(choice(["IPv4", "IPv6"], "an IP family"));

const table = object({
  ruleset: choice(["iptables-nft", "iptables-legacy", "nftables"], "a ruleset"),
  family,
  name: requiredText,
  /** Set for the family `netdev` of nftables, whose chains belong to interfaces. */
  isOfLinks: flag,
  /** Only those that a hook leads to. */
  chains: list(chain),
});
export type FilterTable = Value<typeof table>;

export const packetFilter = object({
  tables: list(table),
  /** Why the node may have chains that are not here. */
  gap: optionalGap,
  /** The same, for one family only. */
  familyGaps: list(object({ family, gap: gapFields })),
});
export type PacketFilter = Value<typeof packetFilter>;
