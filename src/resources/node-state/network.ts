// A node's interfaces, routes and sysctls.
import { cidrText, ipText } from "../shapes/addresses.ts";
import { optional } from "../shapes/modifiers.ts";
import { choice, flag, number, requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import { type Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

/** Unlike for `number`, 0 is a value of its own. */
const setting = optional(requiredNumber);

export const LINK_TYPES = [
  "loopback",
  "bridge",
  "vxlan",
  "geneve",
  "wireguard",
  "ipip",
  "tun",
  "veth",
  "other",
] as const;

const link = object({
  name: requiredText,
  type: choice(LINK_TYPES, "a type of interface"),
  mtu: requiredNumber,
  isDown: flag,
  /** The bridge of which it is a port. */
  bridge: text,
  /** Set for a bridge that passes its packets through netfilter, whatever the node's sysctl says. */
  callsIPTables: flag,
  /** The UDP port of a tunnel, if the image has `ip`. */
  port: number,
  /** Its IPv4 sysctls. */
  forwarding: setting,
  rpFilter: setting,
});
export type Link = Value<typeof link>;

/** `discard` is a blackhole, `refuse` is unreachable or prohibit, and `throw` leaves the packet to the next table. */
export const ROUTE_TYPES = ["forward", "discard", "refuse", "throw"] as const;

const route = object({
  cidr: cidrText,
  type: choice(ROUTE_TYPES, "a type of route"),
  /** It is unset for the main table. Without `ip`, a route of another table shows no interface and no gateway. */
  table: text,
  link: text,
  gateway: optional(ipText),
  metric: number,
  mtu: number,
});
export type KernelRoute = Value<typeof route>;

const policyRule = object({
  priority: requiredNumber,
  /** As `ip rule` prints it after the priority. */
  text: requiredText,
});
export type PolicyRule = Value<typeof policyRule>;

export const nodeNetwork = object({
  links: list(link),
  /** The addresses that its interfaces have. */
  addresses: list(ipText),
  routes: list(route),
  /** They choose the table for a packet. Only `ip` shows them, and an empty list means that it was not there. */
  rules: object({ IPv4: list(policyRule), IPv6: list(policyRule) }),
  /** Set if it has had IPv4 rules other than the usual three, and `ip` was not there to show them. */
  mayHideRules: flag,
  /** Set if IPv6 routes of other tables may stand among the main table's. Without `ip`, nothing tells them apart. */
  mayMixIPv6Tables: flag,
  sysctls: object({
    ipForward: setting,
    ipv6Forwarding: setting,
    rpFilter: setting,
    /** These two are unset while br_netfilter is not loaded. */
    bridgeCallsIPTables: setting,
    bridgeCallsIP6Tables: setting,
    conntrackCount: setting,
    conntrackMax: setting,
  }),
});
export type NodeNetwork = Value<typeof nodeNetwork>;
