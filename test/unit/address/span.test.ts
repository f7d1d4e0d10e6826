import assert from "node:assert/strict";
import fc from "fast-check";
import { parseCIDR } from "../../../src/address/cidr.ts";
import { enclosingCIDR, isWithin, parseSpan, totalSize, without } from "../../../src/address/span.ts";
import { holds } from "../../support/arbitraries.ts";

const span = fc
  .tuple(fc.nat(255), fc.nat(255))
  .map(([a, b]) => parseSpan(`10.0.0.${Math.min(a, b)}-10.0.0.${Math.max(a, b)}`));
const members = ({ first, last }) => Array.from({ length: Number(last - first) + 1 }, (_, n) => first + BigInt(n));

describe("a span of addresses", () => {
  it("is a CIDR or two ends, and no bare IP", () => {
    assert.equal(parseSpan(" 10.0.0.1 - 10.0.0.9 ").text, "10.0.0.1-10.0.0.9");
    assert.equal(parseSpan("FD00::7/120").text, "fd00::/120");
    for (const text of ["10.0.0.1", "10.0.0.9-10.0.0.1", "10.0.0.1-fd00::1", "10.0.0.1-9", "-", ""])
      assert.equal(parseSpan(text), undefined);
  });

  it("without some holes has just the addresses that are in none of them", () => {
    holds(span, fc.array(span, { maxLength: 4 }), (whole, holes) => {
      const taken = new Set(holes.flatMap(members));
      const expected = members(whole).filter((address) => !taken.has(address));
      assert.deepEqual(without(whole, holes).flatMap(members), expected);
      assert.equal(totalSize(without(whole, holes)), BigInt(expected.length));
    });
  });

  it("lies in its enclosing CIDR, and in no smaller one", () => {
    holds(span, (inner) => {
      const cidr = enclosingCIDR(inner);
      const smaller = parseCIDR(`${inner.text.split("-")[0]}/${cidr.length + 1}`);
      assert.ok(isWithin(inner, cidr) && !(smaller && isWithin(inner, smaller)));
    });
  });
});
