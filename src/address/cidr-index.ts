import { CIDRMap } from "./cidr-map.ts";
import type { CIDR } from "./cidr.ts";
import type { Family } from "./ip.ts";
import type { Span } from "./span.ts";

/** Items that each have a CIDR. It finds those that touch an address or a span without going through them all. */
export class CIDRIndex<T extends { readonly cidr: CIDR }> {
  readonly #byCIDR = new CIDRMap<T[]>();
  readonly #inOrder: Record<Family, T[]>;

  constructor(items: readonly T[]) {
    const groups = new Map<string, T[]>();
    for (const item of items) {
      const group = groups.get(item.cidr.text) ?? [];
      group.push(item);
      groups.set(item.cidr.text, group);
      this.#byCIDR.set(item.cidr, group);
    }
    const sorted = items.toSorted((a, b) => Number(a.cidr.first - b.cidr.first));
    this.#inOrder = {
      IPv4: sorted.filter(({ cidr }) => cidr.family === "IPv4"),
      IPv6: sorted.filter(({ cidr }) => cidr.family === "IPv6"),
    };
  }

  containing(family: Family, value: bigint): T[] {
    return this.#byCIDR.containingNumber(family, value).flat();
  }

  /** Those are the ones that hold the span's first address, and the ones that start later within it. */
  overlapping({ family, first, last }: Span): T[] {
    const startingWithin = this.#inOrder[family].slice(this.#countUpTo(family, first), this.#countUpTo(family, last));
    return [...this.containing(family, first), ...startingWithin];
  }

  /** How many items start at or before this address, by binary search. */
  #countUpTo(family: Family, value: bigint): number {
    const items = this.#inOrder[family];
    let low = 0;
    let high = items.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if ((items[middle]?.cidr.first ?? 0n) <= value) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
