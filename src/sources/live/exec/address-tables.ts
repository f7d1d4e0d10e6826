import { fromNumber, type IP, parseIP, toNumber } from "../../../address/ip.ts";
import type { InterfaceIP } from "../../../model/pod-view.ts";
import { unique } from "../../../util/collections.ts";
import { toIP } from "./socket-table.ts";

/** The files under /proc/net that show a network namespace's addresses, and which interface has them. */
export const ADDRESS_TABLES = ["fib_trie", "route", "dev", "if_inet6"] as const;
export type AddressTables = Readonly<Partial<Record<(typeof ADDRESS_TABLES)[number], string>>>;

/** The kernel puts these into every network namespace once their module is loaded. */
const IDLE_TUNNELS = ["tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"];

/** A row starts with the interface and the destination. Its eighth column is the mask. */
const ROUTE_ROW = /^(\S+)\s+([\dA-F]{8})\s+(?:\S+\s+){5}([\dA-F]{8})\b/gm;
const IPV6_ROW = /^([\da-f]{32})(?:[ \t]+\S+){4}[ \t]+(\S+)/gm;

interface KernelRoute {
  readonly interface: string;
  readonly network: bigint;
  readonly mask: bigint;
}

export function readAddressTables(tables: AddressTables, isBigEndian: boolean): InterfaceIP[] {
  const routes = routesIn(tables.route ?? "", isBigEndian);
  const interfaces = interfacesIn(tables.dev ?? "");
  const onlyInterface = interfaces.length === 1 ? interfaces[0] : undefined;
  // No table names the interface of an IPv4 address, so it is taken from the route to the address's subnet.
  const ofIPv4 = localIPv4s(tables.fib_trie ?? "").map((ip) => ({
    ip,
    interface: narrowestRoute(ip, routes)?.interface ?? onlyInterface,
  }));
  const ofIPv6 = [...(tables.if_inet6 ?? "").matchAll(IPV6_ROW)].map(([, hex = "", name]) => ({
    ip: fromNumber("IPv6", BigInt(`0x${hex}`)),
    interface: name,
  }));
  return [...ofIPv4, ...ofIPv6];
}

/** Each leaf of the trie is an address, and the lines below it are its routes. An own address is in several tries. */
function localIPv4s(trie: string): IP[] {
  const leaves = trie.split("|-- ").slice(1);
  const own = leaves.filter((leaf) => leaf.includes("/32 host LOCAL")).map((leaf) => leaf.split(/\s/)[0] ?? "");
  return unique(own).flatMap((text) => parseIP(text) ?? []);
}

/** The default route is left out, as it says nothing about where an address is. */
function routesIn(table: string, isBigEndian: boolean): KernelRoute[] {
  const numberOf = (hex: string): bigint => toNumber(toIP(hex, isBigEndian));
  return [...table.matchAll(ROUTE_ROW)]
    .map(([, name = "", network = "", mask = ""]) => ({
      interface: name,
      network: numberOf(network),
      mask: numberOf(mask),
    }))
    .filter(({ mask }) => mask > 0n);
}

function narrowestRoute(ip: IP, routes: readonly KernelRoute[]): KernelRoute | undefined {
  const covering = routes.filter(({ network, mask }) => (toNumber(ip) & mask) === network);
  return covering.sort((a, b) => Number(b.mask - a.mask))[0];
}

function interfacesIn(table: string): string[] {
  const names = [...table.matchAll(/^ *([^\s:|]+):/gm)].map(([, name = ""]) => name);
  return names.filter((name) => name !== "lo" && !IDLE_TUNNELS.includes(name));
}
