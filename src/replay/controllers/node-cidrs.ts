import { type CIDR, overlaps } from "../../address/cidr.ts";
import { bitLength } from "../../address/ip.ts";

/**
 * Cuts the range into blocks of this prefix length, and counts those that overlap a CIDR of `taken`.
 * The node CIDR allocator treats such a block as used.
 */
export function blockCount(range: CIDR, length: number, taken: readonly CIDR[]): bigint {
  const shift = BigInt(bitLength(range.family) - length);
  const spans = taken
    .filter((cidr) => overlaps(cidr, range))
    .map((cidr) => (cidr.length < range.length ? range : cidr))
    .map(({ first, last }) => [first >> shift, last >> shift] as const)
    .sort(([a], [b]) => Number(a - b));
  let count = 0n;
  // Spans can overlap, so this is the first block that has not been counted yet.
  let next = 0n;
  for (const [first, last] of spans) {
    if (last < next) continue;
    count += last - (first > next ? first : next) + 1n;
    next = last + 1n;
  }
  return count;
}
