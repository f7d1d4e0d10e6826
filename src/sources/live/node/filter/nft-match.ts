// Reads one match of a rule of nftables: what it selects from the packet, and what it compares that with.
import { CONCATENATION, type Field } from "../../../../resources/node-state/filter.ts";
import { type Element, elementsOf, printed, type Token, unquoted } from "./nft-tokens.ts";
import { asQuote, hasAny, is, malformed, notUnderstood, type ParsedMatch } from "./parsed.ts";

/** By `@` and their name. A set whose elements are not known is absent, or has none. */
export type Sets = ReadonlyMap<string, readonly Element[] | undefined>;

/** The tokens of a rule, and how far they have been read. */
export class Cursor {
  readonly tokens: readonly Token[];
  position = 0;

  constructor(tokens: readonly Token[]) {
    this.tokens = tokens;
  }

  get isAtEnd(): boolean {
    return this.position >= this.tokens.length;
  }

  /** The next word or a later one. It is empty for a pair of braces, and at the end. */
  peek(ahead = 0): string {
    const token = this.tokens[this.position + ahead];
    return typeof token === "string" ? token : "";
  }

  take(): Token {
    const token = this.tokens[this.position++];
    if (token === undefined) throw malformed();
    return token;
  }

  /** Takes the next word if it is one of these. */
  takeIf(...words: readonly string[]): string | undefined {
    return words.includes(this.peek()) ? printed(this.take()) : undefined;
  }

  textSince(start: number): string {
    return this.tokens.slice(start, this.position).map(printed).join(" ");
  }
}

export interface Selection {
  readonly fields: readonly Field[];
  /** What nft tests without printing it: `tcp dport` matches only TCP, and `ip saddr` only IPv4. */
  readonly implied: readonly ParsedMatch[];
  readonly mask?: string;
}

const SELECTORS = new Map<string, Field>([
  ...spelt("family", "meta nfproto", "meta protocol"),
  ...spelt("protocol", "meta l4proto", "ip protocol", "ip6 nexthdr"),
  ...spelt("source", "ip saddr", "ip6 saddr"),
  ...spelt("destination", "ip daddr", "ip6 daddr"),
  ...spelt("sourcePort", "tcp sport", "udp sport", "sctp sport", "th sport"),
  ...spelt("port", "tcp dport", "udp dport", "sctp dport", "th dport"),
  ...spelt("inLink", "iifname", "iif", "meta iifname", "meta iif"),
  ...spelt("outLink", "oifname", "oif", "meta oifname", "meta oif"),
  ...spelt("tcpFlags", "tcp flags"),
  ...spelt("icmpType", "icmp type", "icmpv6 type"),
  ...spelt("icmpCode", "icmp code", "icmpv6 code"),
  ...spelt("fragment", "ip frag-off"),
  ...spelt("packetType", "meta pkttype", "pkttype"),
  ...spelt("sourceType", "fib saddr type"),
  ...spelt("destinationType", "fib daddr type"),
  ...spelt("destinationTypeOnLink", "fib daddr . iif type"),
  ...spelt("hasWayBack", "fib saddr . iif oif", "fib saddr . mark . iif oif", "fib saddr oif"),
  ...spelt("hasWayBack", "fib saddr . iif check", "fib saddr . mark . iif check", "fib saddr check"),
  ...spelt("hasWayBack", "fib saddr . mark oif", "fib saddr . mark check"),
  ...spelt("mark", "meta mark", "mark"),
  ...spelt("ctMark", "ct mark"),
  ...spelt("ctState", "ct state"),
  ...spelt("ctStatus", "ct status"),
  ...spelt("ctDirection", "ct direction"),
  ...spelt("ctDestination", "ct original ip daddr", "ct original ip6 daddr", "ct original daddr"),
  ...spelt("ctPort", "ct original proto-dst"),
]);
const MAX_SELECTOR_WORDS = 7;

function spelt(field: Field, ...spellings: readonly string[]): [string, Field][] {
  return spellings.map((spelling) => [spelling, field]);
}

/** These are not understood, but it is clear where they end, so that the rest of the rule can be read. */
const OTHER_SELECTOR =
  /^((meta|ip6?|tcp|udp|udplite|dccp|sctp|icmp|icmpv6|igmp|esp|ah|ether|rt|ct) (?!option$|chunk$|original$|reply$|count$|ip6?$)[a-z][\w-]*|ct (original|reply) (ip6? )?(?!ip6?$)[a-z][\w-]*|numgen \w+ mod \d+|@\w+,\d+,\d+|[io]if(group|type))$/;

const PROTOCOL_HEADERS = ["tcp", "udp", "udplite", "dccp", "sctp", "icmp", "icmpv6", "igmp", "esp", "ah"];
const FLAG_FIELDS: readonly Field[] = ["tcpFlags", "ctState", "ctStatus"];

/** It gives nothing, and reads nothing, if no selector that it knows comes next. */
export function takeSelection(cursor: Cursor): Selection | undefined {
  const start = cursor.position;
  const fields: Field[] = [];
  const implied: ParsedMatch[] = [];
  do {
    const words = selectorAt(cursor);
    if (!words) return void (cursor.position = start);
    cursor.position += words.length;
    fields.push(SELECTORS.get(words.join(" ")) ?? "other");
    implied.push(...impliedBy(words));
  } while (cursor.takeIf("."));
  return { fields, implied, mask: cursor.takeIf("&", "and") && printed(cursor.take()) };
}

function selectorAt(cursor: Cursor): string[] | undefined {
  const words: string[] = [];
  while (words.length < MAX_SELECTOR_WORDS) {
    words.push(cursor.peek(words.length));
    const spelling = words.join(" ");
    if (SELECTORS.has(spelling) || OTHER_SELECTOR.test(spelling)) return words;
  }
  return undefined;
}

function impliedBy(words: readonly string[]): ParsedMatch[] {
  const [header = "", second] = words;
  if (words.includes("ip") || words.includes("ip6")) return [is("family", [words.includes("ip") ? "ipv4" : "ipv6"])];
  if (header === "rt" && (second === "type" || second === "seg-left")) return [is("hasRoutingHeader", ["1"])];
  return PROTOCOL_HEADERS.includes(header) ? [is("protocol", [header])] : [];
}

/** Reads what follows a selection that began at `start`. */
export function takeComparison(cursor: Cursor, selection: Selection, start: number, sets: Sets): ParsedMatch {
  const operator = cursor.takeIf("==", "!=", "!", "<", "<=", ">", ">=");
  const isSet = cursor.peek() === "" || cursor.peek().startsWith("@");
  const values = isSet ? takeElements(cursor, sets)?.map(({ key }) => key) : [takeValue(cursor)];
  const mask = cursor.takeIf("/") ? takeValue(cursor) : selection.mask?.replaceAll(",", "|");
  const { fields } = selection;
  const [field = "other"] = fields;
  const text = cursor.textSince(start);
  if (!values || fields.every((each) => each === "other")) return notUnderstood(text);

  const [value = ""] = values;
  const isBareFlags = FLAG_FIELDS.includes(field) && fields.length === 1 && !isSet && mask === undefined;
  if (isBareFlags && (operator === undefined || operator === "!")) return hasAny(field, value, operator === "!");
  if (operator === "!") return notUnderstood(text);
  if (field === "hasWayBack" && !/^(0|missing|exists)$/.test(value)) return notUnderstood(text);
  if (operator !== undefined && /[<>]/.test(operator)) {
    const limit = Number(value) - Number(operator === "<" || operator === ">=");
    if (!Number.isSafeInteger(limit)) return notUnderstood(text);
    return { ...is(field, limit < 0 ? [] : [`0-${limit}`], operator.startsWith(">")), mask };
  }
  const isPartlyUnderstood = fields.includes("other");
  if (isPartlyUnderstood && /(^| )@\w+,/.test(text)) return notUnderstood(text);
  // The element `*` stands for every key.
  if (isSet && values.includes("*")) return is("family", [], operator !== "!=");
  return { fields, values, mask, isNegated: operator === "!=", text: isPartlyUnderstood ? asQuote(text) : undefined };
}

function takeValue(cursor: Cursor): string {
  const parts = [cursor.take()];
  while (cursor.takeIf(".")) parts.push(cursor.take());
  return parts.map((part) => unquoted(printed(part)).replaceAll(",", "|")).join(CONCATENATION);
}

export function takeElements(cursor: Cursor, sets: Sets): readonly Element[] | undefined {
  const token = cursor.take();
  return typeof token === "string" ? sets.get(token) : elementsOf(token);
}
