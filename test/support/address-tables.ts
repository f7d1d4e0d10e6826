import ipaddr from "ipaddr.js";

const hex = (bytes) => Buffer.from(bytes).toString("hex");

/**
 * The kernel's tables for a network namespace, from the CIDRs on each interface. An IPv4 address has a route to its
 * subnet, unless it is a /32.
 */
export function addressTables(interfaces, isBigEndian = false) {
  const all = Object.entries({ lo: ["127.0.0.1/32", "::1/128"], ...interfaces }).flatMap(([name, cidrs]) =>
    cidrs.map((cidr) => ({ name, cidr, ip: ipaddr.parseCIDR(cidr)[0], length: ipaddr.parseCIDR(cidr)[1] })),
  );
  const ipv4 = all.filter(({ ip }) => ip.kind() === "ipv4");
  const word = (ip) => hex(isBigEndian ? ip.toByteArray() : ip.toByteArray().reverse()).toUpperCase();
  const leaves = ipv4.map(
    ({ cidr, ip, length }) =>
      `   |-- ${ipaddr.IPv4.networkAddressFromCIDR(cidr)}\n      /${length} link UNICAST\n` +
      `   |-- ${ip}\n      /32 host LOCAL\n` +
      `   |-- ${ipaddr.IPv4.broadcastAddressFromCIDR(cidr)}\n      /32 link BROADCAST\n`,
  );
  const route = (name, network, mask) => `${name}\t${network}\t00000000\t0001\t0\t0\t0\t${mask}\t0\t0\t0\n`;
  const subnets = ipv4
    .filter(({ length }) => length < 32)
    .map(({ name, cidr, length }) =>
      route(name, word(ipaddr.IPv4.networkAddressFromCIDR(cidr)), word(ipaddr.IPv4.subnetMaskFromPrefixLength(length))),
    );
  return {
    fib_trie: `Main:\n  +-- 0.0.0.0/0 3 0 5\n${leaves.join("")}Local:\n  +-- 0.0.0.0/0 3 0 5\n${leaves.join("")}`,
    route: `Iface\tDestination\tGateway\n${route("eth0", "00000000", "00000000")}${subnets.join("")}`,
    dev: `Inter-|   Receive\n face |bytes\n${["lo", ...Object.keys(interfaces)].map((name) => `  ${name}: 0 0\n`).join("")}`,
    if_inet6: all
      .filter(({ ip }) => ip.kind() === "ipv6")
      .map(({ name, ip }) => `${hex(ip.toByteArray())} 02 40 00 80     ${name}\n`)
      .join(""),
  };
}
