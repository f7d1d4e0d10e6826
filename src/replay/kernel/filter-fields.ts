// What a packet shows to a rule. That depends on where the rule stands, and on what earlier rules have done.
import { bitLength, type Family, type IP, localScope, toNumber } from "../../address/ip.ts";
import { type Field, type Hook, PRIORITIES } from "../../resources/node-state/filter.ts";
import { ADDRESS_TYPES, CT_STATES, CT_STATUSES, FAMILIES, PROTOCOLS, TCP_FLAGS } from "./filter-words.ts";
import type { Packet } from "./packet.ts";

/** The ICMP error by which a node tells some sender that its packet is too large for the next link. */
export interface TooBig extends Partial<Omit<Packet, "protocol">> {
  readonly path: "output";
  readonly protocol: "ICMP";
  readonly family: Family;
}

export type FilteredPacket = Packet | TooBig;

export function familyOf(packet: FilteredPacket): Family {
  return packet.protocol === "ICMP" ? packet.family : packet.destination.family;
}

/** A number of which some bits are unknown. Those are 0 in `value`. */
export interface Bits {
  readonly value: bigint;
  readonly unknown: bigint;
  /** Set if it is known to lie within narrower limits than its bits imply. */
  readonly range?: readonly [bigint, bigint];
}

/** The values that travel with a packet, and that rules can change. */
export interface Marks {
  readonly mark: Bits;
  readonly ctMark: Bits;
  /** It is 1 if the packet is exempt from connection tracking. */
  readonly untracked: Bits;
}

/** A packet at one base chain. */
export interface Place {
  readonly packet: FilteredPacket;
  /** The node's own addresses, if they were read. */
  readonly addresses: readonly IP[] | undefined;
  readonly hook: Hook;
  readonly priority: number;
}

export interface LinkName {
  /** It is empty where the packet has no such interface, and unset if it is unknown. */
  readonly name: string | undefined;
  readonly mayBeLoopback: boolean;
}

/** A match on a field that is `absent` fails, even if it is negated. */
export type Reading = Bits | LinkName | "unknown" | "absent";

/** Linux's default for ip_local_port_range. */
const EPHEMERAL_PORT: Bits = { value: 0n, unknown: 0xffffn, range: [32768n, 60999n] };
const ANY_PORT: Bits = { value: 0n, unknown: 0xffffn, range: [1n, 65535n] };
const DONT_FRAGMENT = 0x4000n;
/** The kernel notes in these bits of a connection's status that it has been through the chains of NAT. */
const NAT_DONE = 0x180n;

export function exactly(value: number | bigint): Bits {
  return { value: BigInt(value), unknown: 0n };
}

export function readField(field: Field, place: Place, marks: Marks): Reading {
  const { packet } = place;
  const family = familyOf(packet);
  const isICMP = packet.protocol === "ICMP";
  const hasPorts = !isICMP && packet.protocol !== "IPIP";
  switch (field) {
    case "family":
      return exactly(family === "IPv4" ? FAMILIES.ipv4 : FAMILIES.ipv6);
    case "protocol":
      return exactly(protocolNumber(packet));
    case "source":
      return address(mayBeMasqueraded(place) ? undefined : packet.source, family);
    case "destination":
      return address(destinationAt(place).ip, family);
    case "sourcePort":
      if (!hasPorts || mayBeMasqueraded(place)) return "unknown";
      return packet.reply ? port(packet.port) : EPHEMERAL_PORT;
    case "port":
      if (!hasPorts) return "unknown";
      return packet.reply ? EPHEMERAL_PORT : port(destinationAt(place).port);
    case "inLink":
    case "outLink":
      return linkAt(field, place);
    case "tcpFlags":
      return exactly(packet.reply ? TCP_FLAGS.syn | TCP_FLAGS.ack : TCP_FLAGS.syn);
    case "icmpType":
      return exactly(family === "IPv4" ? 3 : 2);
    case "icmpCode":
      return exactly(family === "IPv4" ? 4 : 0);
    case "fragment":
      return { value: 0n, unknown: DONT_FRAGMENT };
    case "hasRoutingHeader":
    case "packetType":
      return exactly(0);
    case "isBridged":
      return mayBeBridged(packet) ? "unknown" : exactly(0);
    case "sourceType":
      return addressType(isFromNode(place));
    case "destinationType":
      return addressType(isForNode(place));
    case "destinationTypeOnLink":
      // What was read does not say which interface has an address.
      return isForNode(place) === false ? addressType(false) : "unknown";
    case "hasWayBack":
      // The packet is taken to come in by the interface through which the node would answer it.
      return exactly(1);
    case "mark":
      return marks.mark;
    case "ctState":
    case "ctStateAndNAT":
      return connectionState(field, place, marks);
    case "ctMark":
    case "ctStatus":
    case "ctDirection":
    case "ctDestination":
    case "ctPort":
      if (!isPastConntrack(place) || marks.untracked.value === 1n) return "absent";
      // An ICMP error counts as a part of the connection that it is about.
      if (isICMP || marks.untracked.unknown === 1n) return "unknown";
      return packet.reply ? replyField(field, place) : connectionField(field, place, marks);
    case "other":
      return "unknown";
  }
}

function protocolNumber(packet: FilteredPacket): number {
  if (packet.protocol === "ICMP") return packet.family === "IPv4" ? PROTOCOLS.icmp : PROTOCOLS.icmpv6;
  return { TCP: PROTOCOLS.tcp, UDP: PROTOCOLS.udp, SCTP: PROTOCOLS.sctp, IPIP: PROTOCOLS.ipencap }[packet.protocol];
}

function address(ip: IP | undefined, family: Family): Bits {
  return ip ? exactly(toNumber(ip)) : { value: 0n, unknown: (1n << BigInt(bitLength(family))) - 1n };
}

function port(number: number | undefined): Bits {
  return number === undefined ? ANY_PORT : exactly(number);
}

function isAtFirstHook({ hook }: Place): boolean {
  return hook === "prerouting" || hook === "output";
}

export function isPastConntrack(place: Place): boolean {
  return !isAtFirstHook(place) || place.priority > PRIORITIES.conntrack;
}

/** Whether a Service's address has been replaced by now. At the very priority of NAT, either may come first. */
export function isTranslated(place: Place): boolean | undefined {
  if (!place.packet.translatedFrom) return false;
  if (!isAtFirstHook(place)) return true;
  return place.priority === PRIORITIES.dstnat ? undefined : place.priority > PRIORITIES.dstnat;
}

function mayBeMasqueraded({ hook, priority }: Place): boolean {
  return hook === "postrouting" && priority > PRIORITIES.srcnat;
}

function destinationAt(place: Place): { readonly ip?: IP; readonly port?: number } {
  const { destination, port, translatedFrom } = place.packet;
  const translated = isTranslated(place);
  if (translated === undefined) return {};
  return translatedFrom && !translated ? translatedFrom : { ip: destination, port };
}

function linkAt(field: "inLink" | "outLink", place: Place): LinkName {
  const { packet, hook } = place;
  const hasNone = field === "inLink" ? packet.path === "output" : hook === "prerouting" || hook === "input";
  // The hook `output` still names the interface that was chosen for the Service's address.
  const isOutdated = hook === "output" && packet.translatedFrom !== undefined;
  const staysOnNode = packet.path !== "forward" && isFromNode(place) !== false && isForNode(place) !== false;
  return { name: hasNone ? "" : isOutdated ? undefined : packet[field], mayBeLoopback: staysOnNode };
}

function mayBeBridged({ path, inLink, outLink }: FilteredPacket): boolean {
  return path === "forward" && (inLink === undefined || outLink === undefined || inLink === outLink);
}

function isFromNode(place: Place): boolean | undefined {
  const { path, source, inLink } = place.packet;
  if (path === "output") return true;
  if (path === "forward") return mayBeMasqueraded(place) ? undefined : false;
  return inLink === undefined ? isOwn(source, place) : inLink === "lo";
}

function isForNode(place: Place): boolean | undefined {
  const { packet } = place;
  if (packet.protocol === "ICMP") return false;
  const { ip } = destinationAt(place);
  return ip === packet.destination && packet.path !== "output" ? packet.path === "input" : isOwn(ip, place);
}

function isOwn(ip: IP | undefined, { addresses }: Place): boolean | undefined {
  if (!ip) return undefined;
  return localScope(ip) === "loopback" || addresses?.some(({ text }) => text === ip.text);
}

function addressType(isLocal: boolean | undefined): Bits {
  const { unicast, local } = ADDRESS_TYPES;
  if (isLocal !== undefined) return exactly(isLocal ? local : unicast);
  return { value: 0n, unknown: BigInt(unicast | local), range: [BigInt(unicast), BigInt(local)] };
}

function connectionState(field: "ctState" | "ctStateAndNAT", place: Place, { untracked }: Marks): Bits {
  if (untracked.value === 1n) return exactly(CT_STATES.untracked);
  const isICMP = place.packet.protocol === "ICMP";
  // The kernel ties its own ICMP error to a connection before any chain sees it.
  const ofConnection = place.packet.reply ? CT_STATES.established : CT_STATES.new;
  const state = isICMP ? CT_STATES.related : isPastConntrack(place) ? ofConnection : CT_STATES.invalid;
  const nat = field === "ctState" ? exactly(0) : natBits(place, CT_STATES);
  const tracked = { value: BigInt(state) | nat.value, unknown: nat.unknown };
  return untracked.unknown === 0n ? tracked : either(tracked, exactly(CT_STATES.untracked));
}

function natBits(place: Place, { snat, dnat }: { readonly snat: number; readonly dnat: number }): Bits {
  if (place.packet.protocol === "ICMP") return { value: 0n, unknown: BigInt(snat | dnat) };
  const translated = place.packet.reply?.wasTranslated ?? isTranslated(place);
  const unknown = (translated === undefined ? dnat : 0) | (mayBeMasqueraded(place) ? snat : 0);
  return { value: BigInt(translated ? dnat : 0), unknown: BigInt(unknown) };
}

function connectionField(field: Field, place: Place, marks: Marks): Bits {
  const { packet } = place;
  if (field === "ctMark") return marks.ctMark;
  if (field === "ctDirection") return exactly(0);
  if (field === "ctDestination") return address(packet.translatedFrom?.ip ?? packet.destination, familyOf(packet));
  if (field === "ctPort") return packet.protocol === "IPIP" ? exactly(0) : port((packet.translatedFrom ?? packet).port);
  const { value, unknown } = natBits(place, CT_STATUSES);
  return { value, unknown: unknown | NAT_DONE };
}

/** What the first packet has left in its connection's entry is not carried over. */
function replyField(field: Field, place: Place): Reading {
  if (field === "ctDirection") return exactly(1);
  if (field !== "ctStatus") return "unknown";
  const { value, unknown } = natBits(place, CT_STATUSES);
  return { value: value | BigInt(CT_STATUSES["seen-reply"] | CT_STATUSES.confirmed), unknown: unknown | NAT_DONE };
}

/** What is known of a number that is one of these two. */
export function either(a: Bits, b: Bits): Bits {
  const unknown = a.unknown | b.unknown | (a.value ^ b.value);
  return { value: a.value & ~unknown, unknown };
}
