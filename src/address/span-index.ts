import { CIDRIndex } from "./cidr-index.ts";
import { type CIDR, contains, overlaps } from "./cidr.ts";
import { type IP, toNumber } from "./ip.ts";
import { enclosingCIDR, type Span } from "./span.ts";

/** Items that each have a span. It finds those that overlap another span without going through them all. */
export class SpanIndex<T extends { readonly span: Span }> {
  readonly #index: CIDRIndex<{ readonly cidr: CIDR; readonly item: T; readonly place: number }>;

  constructor(items: readonly T[]) {
    this.#index = new CIDRIndex(items.map((item, place) => ({ cidr: enclosingCIDR(item.span), item, place })));
  }

  overlapping(span: Span): T[] {
    return this.#index.overlapping(span).flatMap(({ item }) => (overlaps(item.span, span) ? [item] : []));
  }

  /** Of the items that hold any of these IPs, the one that was given first. */
  firstWith(ips: readonly IP[]): T | undefined {
    const holding = ips.flatMap((ip) =>
      this.#index.containing(ip.family, toNumber(ip)).filter(({ item }) => contains(item.span, ip)),
    );
    return holding.sort((a, b) => a.place - b.place)[0]?.item;
  }
}
