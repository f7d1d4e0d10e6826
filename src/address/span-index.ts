import { CIDRIndex } from "./cidr-index.ts";
import { type CIDR, overlaps } from "./cidr.ts";
import { enclosingCIDR, type Span } from "./span.ts";

/** Items that each have a span. It finds those that overlap another span without going through them all. */
export class SpanIndex<T extends { readonly span: Span }> {
  readonly #index: CIDRIndex<{ readonly cidr: CIDR; readonly item: T }>;

  constructor(items: readonly T[]) {
    this.#index = new CIDRIndex(items.map((item) => ({ cidr: enclosingCIDR(item.span), item })));
  }

  overlapping(span: Span): T[] {
    return this.#index.overlapping(span).flatMap(({ item }) => (overlaps(item.span, span) ? [item] : []));
  }
}
