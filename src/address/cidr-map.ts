import type { CIDR } from "./cidr.ts";
import { bitLength, type Family, type IP, toNumber } from "./ip.ts";

/** Values by CIDR. A search costs one step for each prefix length in use, however many CIDRs there are. */
export class CIDRMap<T> {
  readonly #byLength = { IPv4: new Map<number, Map<string, T>>(), IPv6: new Map<number, Map<string, T>>() };

  set(cidr: CIDR, value: T): void {
    const lengths = this.#byLength[cidr.family];
    const blocks = lengths.get(cidr.length) ?? new Map<string, T>();
    lengths.set(cidr.length, blocks.set(prefix(cidr.family, cidr.first, cidr.length), value));
  }

  containing(ip: IP): T[] {
    return this.#byLength[ip.family].size === 0 ? [] : this.#search(ip.family, toNumber(ip), Infinity);
  }

  /** The same for an IP that has been converted already. */
  containingNumber(family: Family, value: bigint): T[] {
    return this.#search(family, value, Infinity);
  }

  /** The larger CIDRs around this one. Two CIDRs that overlap are equal, or one is around the other. */
  around(cidr: CIDR): T[] {
    return this.#search(cidr.family, cidr.first, cidr.length);
  }

  #search(family: Family, value: bigint, belowLength: number): T[] {
    const values: T[] = [];
    for (const [length, blocks] of this.#byLength[family]) {
      const found = length < belowLength ? blocks.get(prefix(family, value, length)) : undefined;
      if (found !== undefined) values.push(found);
    }
    return values;
  }
}

// The key is text, because V8 hashes a BigInt by its low bits alone, which makes many IPv6 prefixes collide.
function prefix(family: Family, value: bigint, length: number): string {
  return (value >> BigInt(bitLength(family) - length)).toString(16);
}
