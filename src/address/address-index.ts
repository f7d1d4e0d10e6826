import type { Family } from "./ip.ts";
import type { Span } from "./span.ts";

interface Numbered {
  readonly family: Family;
  readonly value: bigint;
}

/** Items that each have an address. Of those with the same address, it keeps the first. */
export class AddressIndex<T extends Numbered> {
  readonly #inOrder: Record<Family, T[]>;

  constructor(items: readonly T[]) {
    const inOrder = (wanted: Family): T[] =>
      items
        .filter(({ family }) => family === wanted)
        .sort((a, b) => Number(a.value - b.value))
        .filter(({ value }, place, sorted) => value !== sorted[place - 1]?.value);
    this.#inOrder = { IPv4: inOrder("IPv4"), IPv6: inOrder("IPv6") };
  }

  /** Those that lie in a span, in the order of their addresses. */
  within({ family, first, last }: Span): T[] {
    return sortedWithin(this.#inOrder[family], { first, last });
  }
}

/** The same for items of one family that are in order already. */
export function sortedWithin<T extends Numbered>(
  items: readonly T[],
  { first, last }: Pick<Span, "first" | "last">,
): T[] {
  return items.slice(countBelow(items, first), countBelow(items, last + 1n));
}

function countBelow(items: readonly Numbered[], limit: bigint): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if ((items[middle]?.value ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
