import { type CIDR, cidrAround } from "./cidr.ts";
import { bitLength } from "./ip.ts";
import { type Span, without } from "./span.ts";

/**
 * The first `count` CIDRs of a prefix length that lie in `within` and overlap nothing that is taken. It steps from gap to
 * gap, so the time does not depend on how many such CIDRs there are.
 */
export function freeBlocks(within: CIDR, length: number, taken: readonly Span[], count: number): CIDR[] {
  const size = 1n << BigInt(bitLength(within.family) - length);
  const blocks: CIDR[] = [];
  for (const gap of without(within, taken)) {
    // A block starts at a multiple of its size.
    let first = ((gap.first + size - 1n) / size) * size;
    for (; first + size - 1n <= gap.last; first += size) {
      if (blocks.length === count) return blocks;
      blocks.push(cidrAround(within.family, first, length));
    }
  }
  return blocks;
}
