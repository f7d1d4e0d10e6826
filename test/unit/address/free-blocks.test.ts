import assert from "node:assert/strict";
import fc from "fast-check";
import { CIDRIndex } from "../../../src/address/cidr-index.ts";
import { cidrAround, overlaps, parseCIDR } from "../../../src/address/cidr.ts";
import { freeBlocks } from "../../../src/address/free-blocks.ts";
import { bitLength, texts } from "../../../src/address/ip.ts";
import { between } from "../../../src/address/span.ts";
import { holds } from "../../support/arbitraries.ts";

// Each has 64 units, which are small enough to list. The last two end where their family's addresses do.
const RANGES = ["10.0.0.0/26", "fd00::/42", "255.255.255.192/26", "::/0"].map(parseCIDR);
const unitOf = ({ first, last }) => (last - first + 1n) / 64n;

/** A span near or in the range, whose ends are at or just beside the edges of units. */
const spanIn = (range) => {
  const highest = 2n ** BigInt(bitLength(range.family)) - 1n;
  const clamp = (value) => (value < 0n ? 0n : value > highest ? highest : value);
  return fc.tuple(fc.bigInt(-4n, 67n), fc.bigInt(0n, 6n), fc.bigInt(-1n, 1n)).map(([start, width, shift]) => {
    const first = range.first + start * unitOf(range) + shift;
    return between(range.family, clamp(first), clamp(first + width * unitOf(range)));
  });
};

describe("the search for free blocks", () => {
  for (const within of RANGES) {
    it(`finds in ${within.text} what trying every block finds`, () => {
      const taken = fc.array(fc.oneof(spanIn(within), fc.constantFrom(...RANGES.slice(0, 2))));
      holds(taken, fc.nat(6), fc.nat(70), (spans, bits, count) => {
        const length = within.length + bits;
        const size = (64n * unitOf(within)) >> BigInt(bits);
        const all = Array.from({ length: 2 ** bits }, (_, n) =>
          cidrAround(within.family, within.first + BigInt(n) * size, length),
        );
        const free = all.filter((block) => !spans.some((span) => overlaps(span, block)));
        assert.deepEqual(texts(freeBlocks(within, length, spans, count)), texts(free.slice(0, count)));
      });
    });
  }

  it("steps over more blocks than could ever be tried", () => {
    const taken = ["fd00::/9", "fd80::1/128"].map(parseCIDR);
    assert.deepEqual(texts(freeBlocks(parseCIDR("fd00::/8"), 112, taken, 2)), ["fd80::1:0/112", "fd80::2:0/112"]);
  });
});

describe("an index of CIDRs", () => {
  it("finds those that overlap a span, each once", () => {
    const cidr = fc
      .tuple(fc.nat(70), fc.integer({ min: 25, max: 32 }))
      .map(([host, length]) => parseCIDR(`10.0.0.${host}/${length}`));
    holds(fc.array(fc.oneof(cidr, fc.constantFrom(...RANGES))), spanIn(RANGES[0]), (cidrs, span) => {
      const items = cidrs.map((each, id) => ({ cidr: each, id }));
      const found = new CIDRIndex(items).overlapping(span).sort((a, b) => a.id - b.id);
      assert.deepEqual(
        found,
        items.filter((item) => overlaps(item.cidr, span)),
      );
    });
  });
});
