import { bitLength, type Family, fromNumber, type IP, parseIP, toNumber } from "./ip.ts";
import type { Span } from "./span.ts";

export interface CIDR extends Span {
  readonly length: number;
}

const MAPPED_PREFIX_LENGTH = 96;

/** Reads a CIDR as Kubernetes does: its lenient IP syntax, a decimal length, and host bits masked away. */
export function parseCIDR(text: string): CIDR | undefined {
  const [, ipText = "", lengthText] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const ip = parseIP(ipText);
  if (!ip) return undefined;
  const length = Number(lengthText);
  const isMapped = ip.family === "IPv4" && ipText.includes(":");
  if (length > (isMapped ? 128 : bitLength(ip.family))) return undefined;
  if (!isMapped) return cidrAround(ip.family, toNumber(ip), length, ip);
  // In an IPv4-mapped CIDR such as ::ffff:10.0.0.0/104, the length counts IPv6 bits. A length under 96 cuts into
  // the ::ffff: prefix, which leaves an IPv6 range.
  return length >= MAPPED_PREFIX_LENGTH
    ? cidrAround("IPv4", toNumber(ip), length - MAPPED_PREFIX_LENGTH)
    : cidrAround("IPv6", 0xffffn << 32n, length);
}

/** `memberIP` saves spelling the first address anew, if that is the member. */
export function cidrAround(family: Family, member: bigint, length: number, memberIP?: IP): CIDR {
  const hostMask = (1n << BigInt(bitLength(family) - length)) - 1n;
  const first = member & ~hostMask;
  const firstIP = memberIP && first === member ? memberIP : fromNumber(family, first);
  return { family, text: `${firstIP.text}/${length}`, length, first, last: first | hostMask };
}

export function cidrOf(ip: IP): CIDR {
  return cidrAround(ip.family, toNumber(ip), bitLength(ip.family), ip);
}

/** Reads a comma-separated flag value. One bad entry makes all of it invalid, as it does for Kubernetes' components. */
export function parseCIDRList(text: string): CIDR[] | undefined {
  const cidrs = text.split(",").map((piece) => parseCIDR(piece.trim()));
  return cidrs.every((cidr) => cidr !== undefined) ? cidrs : undefined;
}

export function contains(cidr: Span, ip: IP): boolean {
  if (cidr.family !== ip.family) return false;
  const value = toNumber(ip);
  return cidr.first <= value && value <= cidr.last;
}

export function overlaps(a: Span, b: Span): boolean {
  return a.family === b.family && a.first <= b.last && b.first <= a.last;
}
