import { type CIDR, cidrAround, cidrOf, overlaps, parseCIDR } from "./cidr.ts";
import { bitLength, type Family, fromNumber, type IP, parseIP, toNumber } from "./ip.ts";

/** Consecutive addresses, with both ends included. Every CIDR is one, but load balancers take any. */
export interface Span {
  readonly family: Family;
  /** The canonical spelling: a CIDR without host bits, or `FIRST-LAST`. */
  readonly text: string;
  readonly first: bigint;
  readonly last: bigint;
}

export function between(family: Family, first: bigint, last: bigint): Span {
  return { family, first, last, text: `${fromNumber(family, first).text}-${fromNumber(family, last).text}` };
}

/** Reads a CIDR or `FIRST-LAST`. Undefined for a bare IP, for two families, and for ends in the wrong order. */
export function parseSpan(text: string): Span | undefined {
  const ends = text.split("-").map((end) => end.trim());
  if (ends.length !== 2) return parseCIDR(text.trim());
  const [start, end] = ends.map(parseIP);
  if (!start || start.family !== end?.family || toNumber(start) > toNumber(end)) return undefined;
  return between(start.family, toNumber(start), toNumber(end));
}

/** Reads a CIDR, or a bare IP as the CIDR that holds only it. */
export function parseCIDROrIP(text: string): CIDR | undefined {
  const ip = parseIP(text);
  return ip ? cidrOf(ip) : parseCIDR(text);
}

/** Reads an interface's address, which may have a prefix length after it. */
export function parseInterfaceIP(text: string): IP | undefined {
  return parseIP(text.replace(/\/\d{1,3}$/, ""));
}

export function sizeOf({ first, last }: Span): bigint {
  return last - first + 1n;
}

export function totalSize(spans: readonly Span[]): bigint {
  return spans.reduce((sum, span) => sum + sizeOf(span), 0n);
}

export function anyContains(spans: readonly Span[], ip: IP): boolean {
  if (spans.length === 0) return false;
  const value = toNumber(ip);
  return spans.some(({ family, first, last }) => family === ip.family && first <= value && value <= last);
}

export function anyOverlap(some: readonly Span[], others: readonly Span[]): boolean {
  return some.some((span) => others.some((other) => overlaps(span, other)));
}

export function isWithin(inner: Span, outer: Span): boolean {
  return inner.family === outer.family && outer.first <= inner.first && inner.last <= outer.last;
}

/** The parts of a span that lie in none of the holes, in order. */
export function without(span: Span, holes: readonly Span[]): Span[] {
  const inOrder = holes.filter((hole) => overlaps(hole, span)).sort((a, b) => Number(a.first - b.first));
  const parts: Span[] = [];
  let next = span.first;
  for (const hole of inOrder) {
    if (hole.first > next) parts.push(between(span.family, next, hole.first - 1n));
    if (hole.last >= next) next = hole.last + 1n;
  }
  return next <= span.last ? [...parts, between(span.family, next, span.last)] : parts;
}

/** Leaves out the first and the last address, unless there are no others. */
export function withoutEnds(span: Span): Span {
  return sizeOf(span) > 2n ? between(span.family, span.first + 1n, span.last - 1n) : span;
}

/** The smallest CIDR that holds all of a span. */
export function enclosingCIDR({ family, first, last }: Span): CIDR {
  const hostBits = first === last ? 0 : (first ^ last).toString(2).length;
  return cidrAround(family, first, bitLength(family) - hostBits);
}

/** By their first address, and then the wider before the narrower. */
export function compareSpans(a: Span, b: Span): number {
  return a.family.localeCompare(b.family) || Number(a.first - b.first) || Number(b.last - a.last);
}
