import { contains } from "../../../address/cidr.ts";
import { type IP } from "../../../address/ip.ts";
import type { InterfaceIP } from "../../../resources/pod-view.ts";
import { present, uniqueBy } from "../../../util/collections.ts";
import { ipv6AddressRow, ownAddressIn, routeRow, type RouteRow, trieReader } from "./proc-net.ts";

/** The files under /proc/net that show a network namespace's addresses, and which interface has them. */
export const ADDRESS_TABLES = ["fib_trie", "route", "dev", "if_inet6"] as const;
export type AddressTables = Readonly<Partial<Record<(typeof ADDRESS_TABLES)[number], string>>>;

/** The kernel puts these into every network namespace once their module is loaded. */
const IDLE_TUNNELS = ["tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"];

export function readAddressTables(tables: AddressTables, isBigEndian: boolean): InterfaceIP[] {
  const rows = <T>(table: string | undefined, read: (line: string) => T | undefined): T[] =>
    present((table ?? "").split("\n").map(read));
  // The default route is left out, as it says nothing about where an address is.
  const routes = rows(tables.route, (line) => routeRow(line, isBigEndian)).filter(({ cidr }) => cidr.length > 0);
  const interfaces = interfacesIn(tables.dev ?? "");
  const onlyInterface = interfaces.length === 1 ? interfaces[0] : undefined;
  const own = uniqueBy(present(rows(tables.fib_trie, trieReader()).map(ownAddressIn)), ({ text }) => text);
  // No table names the interface of an IPv4 address, so it is taken from the route to the address's subnet.
  const ofIPv4 = own.map((ip) => ({ ip, interface: narrowestRoute(ip, routes)?.link ?? onlyInterface }));
  return [...ofIPv4, ...rows(tables.if_inet6, ipv6AddressRow)];
}

function narrowestRoute(ip: IP, routes: readonly RouteRow[]): RouteRow | undefined {
  return routes.filter(({ cidr }) => contains(cidr, ip)).sort((a, b) => b.cidr.length - a.cidr.length)[0];
}

function interfacesIn(table: string): string[] {
  const names = [...table.matchAll(/^ *([^\s:|]+):/gm)].map(([, name = ""]) => name);
  return names.filter((name) => name !== "lo" && !IDLE_TUNNELS.includes(name));
}
