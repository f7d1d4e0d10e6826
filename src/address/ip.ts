import ipaddr from "ipaddr.js";

export type Family = "IPv4" | "IPv6";

export interface IP {
  readonly family: Family;
  /** The canonical spelling, so two IPs are equal exactly when their texts are. */
  readonly text: string;
}

/** Text from a field that should hold an IP. `ip` is absent where Kubernetes could not read it. */
export interface Address {
  readonly text: string;
  readonly ip: IP | undefined;
}

const DOTTED_QUAD = /^(\d+)\.(\d+)\.(\d+)\.(\d+)$/;
const CANONICAL_IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;
/** Matches groups that are not zero around one `::`, or before it. With few enough groups, that is the canonical spelling. */
const CANONICAL_IPV6 = /^(?:[1-9a-f][0-9a-f]{0,3}:)+(?:(?::[1-9a-f][0-9a-f]{0,3})+|:)$/;
const [ZERO, NINE, LOWER_A] = [0x30, 0x39, 0x61];
const HEX_GROUPS = /^[0-9a-f:]+$/i;

/**
 * Reads an IP as Kubernetes does: leading zeros are decimal and an IPv4-mapped address is IPv4.
 * ipaddr.js alone would also take octal, hex, `10.1` and zones.
 */
export function parseIP(text: string): IP | undefined {
  // A large cluster has 100,000 addresses. Nearly all are canonical already, and can skip the slower parser.
  if (CANONICAL_IPV4.test(text)) return { family: "IPv4", text };
  if (CANONICAL_IPV6.test(text) && text.split(":").length <= 7) return { family: "IPv6", text };
  const parsed = text.includes(":") ? parseIPv6Syntax(text) : parseIPv4Syntax(text);
  const ip = parsed && fromLibrary(parsed);
  // Reusing the caller's string saves keeping an equal copy in memory.
  return ip?.text === text ? { family: ip.family, text } : ip;
}

function parseIPv4Syntax(text: string): ipaddr.IPv4 | undefined {
  const octets = DOTTED_QUAD.exec(text)?.slice(1).map(Number);
  return octets?.every((octet) => octet <= 255) ? new ipaddr.IPv4(octets) : undefined;
}

function parseIPv6Syntax(text: string): ipaddr.IPv6 | undefined {
  const hex = withHexTail(text);
  if (hex === undefined || !HEX_GROUPS.test(hex)) return undefined;
  const halves = hex
    .split("::")
    .map((half) => (half === "" ? [] : half.split(":").map((group) => parseInt(group, 16))));
  const [head = [], tail] = halves;
  const elided = 8 - head.length - (tail?.length ?? 0);
  if (halves.length > 2 || (tail ? elided < 1 : elided !== 0)) return undefined;
  const groups = [...head, ...Array<number>(elided).fill(0), ...(tail ?? [])];
  return groups.every((group) => group <= 0xffff) ? new ipaddr.IPv6(groups) : undefined;
}

/** Rewrites a dotted ending as two groups. ipaddr.js would take `::1.2.3.4` for a mapped address. */
function withHexTail(text: string): string | undefined {
  if (!text.includes(".")) return text;
  const tailStart = text.lastIndexOf(":") + 1;
  const groups = parseIPv4Syntax(text.slice(tailStart))?.toIPv4MappedAddress().parts.slice(6);
  return groups && text.slice(0, tailStart) + groups.map((group) => group.toString(16)).join(":");
}

function fromLibrary(parsed: ipaddr.IPv4 | ipaddr.IPv6): IP {
  if (parsed instanceof ipaddr.IPv4) return { family: "IPv4", text: parsed.toString() };
  if (parsed.isIPv4MappedAddress()) return fromLibrary(parsed.toIPv4Address());
  return { family: "IPv6", text: parsed.toRFC5952String() };
}

export function toAddress(text: string): Address {
  return { text, ip: parseIP(text) };
}

class CanonicalAddress implements Address, IP {
  readonly family: Family;
  readonly text: string;

  constructor({ family, text }: IP) {
    this.family = family;
    this.text = text;
  }

  get ip(): IP {
    return this;
  }
}

/**
 * The same in half the memory, for the addresses that a cluster has by the hundred thousand. One in its canonical
 * spelling is its own IP, so it must not be copied with `...`.
 */
export function toCompactAddress(text: string): Address {
  const ip = parseIP(text);
  return ip?.text === text ? new CanonicalAddress(ip) : { text, ip };
}

export function parsedIPs(addresses: readonly Address[]): IP[] {
  return addresses.map((address) => address.ip).filter((ip) => ip !== undefined);
}

export function texts(values: readonly { readonly text: string }[]): string[] {
  return values.map((value) => value.text);
}

/** Compares two addresses as IPs. One that could not be parsed is compared by its text. */
export function sameAddress(a: Address, b: Address): boolean {
  return (a.ip ?? a).text === (b.ip ?? b).text;
}

export function holdsIP(addresses: readonly Address[], ip: IP): boolean {
  return addresses.some((address) => address.ip?.text === ip.text);
}

export function otherFamily(family: Family): Family {
  return family === "IPv4" ? "IPv6" : "IPv4";
}

/**
 * Whether other programs may read this address differently from Kubernetes. C libraries take leading zeros for
 * octal, and most programs take an IPv4-mapped address for IPv6.
 */
export function isAmbiguous({ text, ip }: Address): boolean {
  return ip?.family === "IPv4" && text !== ip.text;
}

export type LocalScope = "loopback" | "link-local" | "unspecified";

const LOCAL_SCOPES: Partial<Record<string, LocalScope>> = {
  loopback: "loopback",
  linkLocal: "link-local",
  unspecified: "unspecified",
};

/** How the canonical spellings in those ranges start. That spares nearly every address the slow parser. */
const MAY_BE_LOCAL = /^(0\.|127\.|169\.254\.|::|fe)/;

/** Why no other machine can reach this IP, if that is so. */
export function localScope(ip: IP): LocalScope | undefined {
  if (!MAY_BE_LOCAL.test(ip.text)) return undefined;
  const scope = LOCAL_SCOPES[ipaddr.parse(ip.text).range()];
  // ipaddr.js calls all of 0.0.0.0/8 unspecified.
  return scope === "unspecified" && toNumber(ip) !== 0n ? undefined : scope;
}

/** Whether it is of a range that the internet does not route. */
export function isPrivate(ip: IP): boolean {
  return ["private", "carrierGradeNat", "uniqueLocal"].includes(ipaddr.parse(ip.text).range());
}

export function isMulticast(ip: IP): boolean {
  return ipaddr.parse(ip.text).range() === "multicast";
}

/** The text is canonical, so it needs no checks. This runs for each pod of a large cluster, and so cuts no strings. */
export function toNumber({ family, text }: IP): bigint {
  return family === "IPv4" ? BigInt(ipv4Value(text)) : ipv6Value(text);
}

function ipv4Value(text: string): number {
  let value = 0;
  let octet = 0;
  for (const character of text) {
    if (character === ".") value = (value + octet) * 256;
    octet = character === "." ? 0 : octet * 10 + digitValue(character);
  }
  return value + octet;
}

const ipv6Bytes = new DataView(new ArrayBuffer(16));

function ipv6Value(text: string): bigint {
  let colonCount = 0;
  for (const character of text) if (character === ":") colonCount++;
  ipv6Bytes.setBigUint64(0, 0n);
  ipv6Bytes.setBigUint64(8, 0n);
  let offset = 0;
  let previous = "";
  for (const character of text) {
    if (character !== ":") ipv6Bytes.setUint16(offset, ipv6Bytes.getUint16(offset) * 16 + digitValue(character));
    // The second colon of `::` also passes over the groups that are left out.
    else offset += previous === ":" ? 2 * (8 - colonCount) : 2;
    previous = character;
  }
  return (ipv6Bytes.getBigUint64(0) << 64n) | ipv6Bytes.getBigUint64(8);
}

function digitValue(digit: string): number {
  const code = digit.charCodeAt(0);
  return code <= NINE ? code - ZERO : code - LOWER_A + 10;
}

export function bitLength(family: Family): number {
  return family === "IPv4" ? 32 : 128;
}

export function fromNumber(family: Family, value: bigint): IP {
  const length = bitLength(family) / 8;
  const bytes = Array.from({ length }, (_, index) => Number((value >> BigInt(8 * (length - 1 - index))) & 0xffn));
  return fromLibrary(ipaddr.fromByteArray(bytes));
}

/** Such as `10.0.0.1:80` or `[fd00::1]:80`. */
export function socketText({ family, text }: IP, port: number): string {
  return family === "IPv4" ? `${text}:${port}` : `[${text}]:${port}`;
}
