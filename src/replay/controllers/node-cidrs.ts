import { type CIDR, overlaps } from "../../address/cidr.ts";
import { bitLength } from "../../address/ip.ts";

/** How many of a range's blocks of this prefix length some CIDRs touch. The allocator counts those as taken. */
export function blockCount(range: CIDR, length: number, taken: readonly CIDR[]): bigint {
  const shift = BigInt(bitLength(range.family) - length);
  const spans = taken
    .filter((cidr) => overlaps(cidr, range))
    .map((cidr) => (cidr.length < range.length ? range : cidr))
    .map(({ first, last }) => [first >> shift, last >> shift] as const)
    .sort(([a], [b]) => Number(a - b));
  let [count, next] = [0n, 0n];
  for (const [first, last] of spans) {
    if (last < next) continue;
    count += last - (first > next ? first : next) + 1n;
    next = last + 1n;
  }
  return count;
}
