// The numbers behind the words in a rule. Whether a program prints a word or its number depends on its release.
import { type Family, parseIP, toNumber } from "../../address/ip.ts";
import { parseCIDROrIP, parseSpan } from "../../address/span.ts";
import type { Field } from "../../resources/node-state/filter.ts";

export const FAMILIES = { ipv4: 2, ip: 2, ipv6: 10, ip6: 10 };
export const PROTOCOLS = { icmp: 1, ipencap: 4, ipv4: 4, tcp: 6, udp: 17, icmpv6: 58, "ipv6-icmp": 58, sctp: 132 };
export const TCP_FLAGS = { none: 0, fin: 1, syn: 2, rst: 4, psh: 8, ack: 16, urg: 32, ecn: 64, cwr: 128, all: 63 };
export const ADDRESS_TYPES = { unicast: 1, local: 2 };
/** The last two are states only to iptables. */
export const CT_STATES = { invalid: 1, established: 2, related: 4, new: 8, untracked: 64, snat: 128, dnat: 256 };
export const CT_STATUSES = {
  none: 0,
  expected: 1,
  "seen-reply": 2,
  assured: 4,
  confirmed: 8,
  snat: 16,
  dnat: 32,
  dying: 512,
};

type Words = Readonly<Record<string, number>>;

/** These list only the words for what a walked packet can be. Any other word names something else. */
const NAMES: Partial<Record<Field, Words>> = {
  family: FAMILIES,
  protocol: PROTOCOLS,
  icmpType: { "destination-unreachable": 3, "packet-too-big": 2 },
  icmpCode: { "frag-needed": 4, "no-route": 0 },
  packetType: { host: 0, unicast: 0 },
  sourceType: ADDRESS_TYPES,
  destinationType: ADDRESS_TYPES,
  destinationTypeOnLink: ADDRESS_TYPES,
  hasWayBack: { missing: 0, exists: 1 },
  ctDirection: { original: 0, reply: 1 },
};

const FLAGS: Partial<Record<Field, Words>> = {
  tcpFlags: TCP_FLAGS,
  ctState: CT_STATES,
  ctStateAndNAT: CT_STATES,
  ctStatus: CT_STATUSES,
};

const ADDRESS_FIELDS: readonly Field[] = ["source", "destination", "ctDestination"];

/** Both ends are included. */
export interface Range {
  readonly first: bigint;
  readonly last: bigint;
  /** Set for addresses. */
  readonly family?: Family;
}

const NOTHING: Range = { first: -1n, last: -1n };

/** The numbers that a value stands for, unless it is not understood. */
export function rangeOf(field: Field, value: string): Range | undefined {
  if (ADDRESS_FIELDS.includes(field)) return parseCIDROrIP(value) ?? parseSpan(value);
  const single = numberOf(field, value);
  if (single !== undefined) return { first: single, last: single };
  const ends = value.split("-").map((end) => numberOf(field, end));
  const [first, last] = ends;
  if (ends.length === 2 && first !== undefined && last !== undefined) return { first, last };
  const isOtherName = field in NAMES && /^[a-z][a-z\d-]*$/.test(value) && ends.every((end) => end === undefined);
  // These have a part that is a word of its own, but are no range.
  return isOtherName || /^(ipv6-[a-z]+|host-[a-z]+|mpls-in-ip)$/.test(value) ? NOTHING : undefined;
}

export function numberOf(field: Field, word: string): bigint | undefined {
  if (ADDRESS_FIELDS.includes(field)) {
    const ip = parseIP(word);
    return ip && toNumber(ip);
  }
  if (/^(0x[\da-f]{1,16}|\d{1,20})$/i.test(word)) return BigInt(word);
  const words = FLAGS[field] ?? NAMES[field] ?? {};
  let bits = 0;
  for (const part of word.split("|")) {
    if (!Object.hasOwn(words, part)) return undefined;
    bits |= words[part] ?? 0;
  }
  return BigInt(bits);
}
