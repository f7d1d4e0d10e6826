// The rows of the kernel's tables of routes and addresses under /proc/net.
import { type CIDR, cidrAround, parseCIDR } from "../../../address/cidr.ts";
import { fromNumber, type IP, toNumber } from "../../../address/ip.ts";
import { toIP } from "./socket-table.ts";

/** Its columns are the interface, the destination, the gateway, the flags, two counters, the metric and the mask. */
const ROUTE_ROW = /^(\S+)\s+([\dA-F]{8})\s+([\dA-F]{8})\s+([\dA-F]{4})\s+\S+\s+\S+\s+(-?\d+)\s+([\dA-F]{8})\b/;
/** The destination and its length, the same for the source, the gateway, the metric, two counters, the flags and the interface. */
const IPV6_ROUTE_ROW =
  /^([\da-f]{32}) ([\da-f]{2}) [\da-f]{32} 00 ([\da-f]{32}) ([\da-f]{8}) \S+ \S+ ([\da-f]{8}) *(\S*)/;
const IPV6_ADDRESS_ROW = /^([\da-f]{32})(?:[ \t]+\S+){4}[ \t]+(\S+)/;
const REJECT_FLAG = 0x200;
/** The flags of a node's own, anycast and cached addresses. */
const NO_ROUTE_FLAGS = 0x8110_0000;

export interface RouteRow {
  readonly cidr: CIDR;
  /** Absent for a route that leads nowhere. */
  readonly link?: string;
  readonly gateway?: IP;
  readonly metric: number;
  /** Whether the sender is told that it leads nowhere. In IPv6, a blackhole looks the same. */
  readonly isRejecting: boolean;
}

/** A row of /proc/net/route, which holds the main table. */
export function routeRow(line: string, isBigEndian: boolean): RouteRow | undefined {
  const [, link, destination = "", gateway = "", flags = "", metric, mask = ""] = ROUTE_ROW.exec(line) ?? [];
  if (link === undefined) return undefined;
  const length = parseInt(mask, 16).toString(2).replaceAll("0", "").length;
  const first = toIP(destination, isBigEndian);
  return {
    cidr: cidrAround("IPv4", toNumber(first), length, first),
    link: link === "*" ? undefined : link,
    gateway: /[^0]/.test(gateway) ? toIP(gateway, isBigEndian) : undefined,
    metric: Number(metric) >>> 0,
    isRejecting: (parseInt(flags, 16) & REJECT_FLAG) !== 0,
  };
}

/** A row of /proc/net/ipv6_route, which mixes all tables. */
export function ipv6RouteRow(line: string): RouteRow | undefined {
  const [, destination, length = "", gateway = "", metric = "", flags = "", link] = IPV6_ROUTE_ROW.exec(line) ?? [];
  if (destination === undefined || parseInt(length, 16) > 128 || parseInt(flags, 16) & NO_ROUTE_FLAGS) return undefined;
  const isRejecting = (parseInt(flags, 16) & REJECT_FLAG) !== 0;
  return {
    cidr: cidrAround("IPv6", BigInt(`0x${destination}`), parseInt(length, 16)),
    link: isRejecting ? undefined : link,
    gateway: /[^0]/.test(gateway) ? fromNumber("IPv6", BigInt(`0x${gateway}`)) : undefined,
    metric: parseInt(metric, 16),
    isRejecting,
  };
}

/** A row of /proc/net/if_inet6. */
export function ipv6AddressRow(line: string): { ip: IP; interface?: string } | undefined {
  const [, hex, name] = IPV6_ADDRESS_ROW.exec(line) ?? [];
  return hex === undefined ? undefined : { ip: fromNumber("IPv6", BigInt(`0x${hex}`)), interface: name };
}

export interface TrieEntry {
  /** `Main`, `Local` or a number. */
  readonly table: string;
  readonly cidr: CIDR;
  /** Such as `UNICAST`, `LOCAL` or `BLACKHOLE`. */
  readonly type: string;
}

/** Gives a reader of the lines of /proc/net/fib_trie. Each leaf there is an address, and the lines below it are its routes. */
export function trieReader(): (line: string) => TrieEntry | undefined {
  let table = "Main";
  let leaf = "";
  return (line) => {
    const [, heading, address, length, type] = /^(?:Id )?(\w+):$|\|-- (\S+)|^\s*\/(\d+) \S+ (\w+)/.exec(line) ?? [];
    table = heading ?? table;
    leaf = address ?? leaf;
    const cidr = length === undefined ? undefined : parseCIDR(`${leaf}/${length}`);
    return cidr && type !== undefined ? { table, cidr, type } : undefined;
  };
}

/** The address that such an entry gives to an interface, if it does. It is in several tries. */
export function ownAddressIn(entry: TrieEntry | undefined): IP | undefined {
  if (entry?.type !== "LOCAL" || entry.cidr.length < 32) return undefined;
  return { family: "IPv4", text: entry.cidr.text.slice(0, -"/32".length) };
}
