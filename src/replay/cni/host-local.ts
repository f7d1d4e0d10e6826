import { type CIDR, contains, parseCIDR } from "../../address/cidr.ts";
import type { IP } from "../../address/ip.ts";

/** How many pods host-local IPAM serves from a block: all but its network, gateway and IPv4 broadcast addresses. */
export function addressesServedBy({ family, first, last }: CIDR): bigint {
  const served = last - first - (family === "IPv4" ? 2n : 1n);
  return served > 0n ? served : 0n;
}

const DEFAULT_BRIDGES = { "10.88.0.0/16": "containerd or Podman", "10.85.0.0/16": "CRI-O" };
const BRIDGE_RANGES = Object.entries(DEFAULT_BRIDGES).map(([text, runtime]) => ({ cidr: parseCIDR(text), runtime }));

/** The runtime whose sample CNI configuration hands out this IP, if any. */
export function defaultBridgeOf(ip: IP): string | undefined {
  return BRIDGE_RANGES.find(({ cidr }) => cidr && contains(cidr, ip))?.runtime;
}

/** The IPs that lie outside the podCIDR of their family. An IP is skipped if its family has no podCIDR. */
export function outsidePodCIDRs(ips: readonly IP[], podCIDRs: readonly CIDR[]): IP[] {
  return ips.filter(
    (ip) => podCIDRs.some(({ family }) => family === ip.family) && !podCIDRs.some((cidr) => contains(cidr, ip)),
  );
}
