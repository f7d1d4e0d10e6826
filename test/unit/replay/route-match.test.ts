import assert from "node:assert/strict";
import fc from "fast-check";
import { choose, matchesHost, matchesPath } from "../../../src/replay/routes/match.ts";

const SEEDED = { seed: 33, numRuns: 500 };
const segments = fc.array(fc.constantFrom("a", "ab", "A", "b.c"), { maxLength: 4 });
const pathOf = (parts, hasSlash = false) => `/${parts.join("/")}${hasSlash && parts.length > 0 ? "/" : ""}`;
const requestFor = (path) => ({ path, method: "GET", headers: new Map(), query: new Map() });

describe("matching a request", () => {
  it("takes a prefix by whole segments, whatever slash ends either path", () => {
    const property = fc.property(segments, segments, fc.boolean(), fc.boolean(), (own, asked, endsOwn, endsAsked) => {
      const isPrefix = own.every((segment, index) => asked[index] === segment);
      assert.equal(matchesPath({ type: "segments", value: pathOf(own, endsOwn) }, pathOf(asked, endsAsked)), isPrefix);
    });
    fc.assert(property, SEEDED);
  });

  it("lets a wildcard stand for one label or for several, but never for none", () => {
    const labels = fc.array(fc.constantFrom("a", "b-c", "example"), { maxLength: 3 });
    const property = fc.property(labels, (before) => {
      const host = [...before, "example", "com"].join(".");
      assert.equal(matchesHost("*.example.com", host, "one label"), before.length === 1);
      assert.equal(matchesHost("*.example.com", host, "any"), before.length > 0);
    });
    fc.assert(property, SEEDED);
  });

  it("agrees with JavaScript on any pattern that both understand, and never throws", () => {
    const pieces = fc.constantFrom("/", "a", "b", ".", "*", "+", "(", ")", "|", "[ab]", "$", "?");
    const property = fc.property(fc.string({ unit: pieces, maxLength: 8 }), segments, (value, asked) => {
      const answer = matchesPath({ type: "regex", value }, pathOf(asked));
      const theirs = () => new RegExp(`^(?:${new RegExp(value).source})$`).test(pathOf(asked));
      // JavaScript refuses a repeated anchor, and RE2 a repeated repetition.
      if (answer !== "maybe" && !/\$[*+?]|\(\?/.test(value)) assert.equal(answer, theirs(), value);
    });
    fc.assert(property, SEEDED);
  });

  it("leaves a pattern open that would be a huge program", () => {
    for (const value of ["(a{99}){99}", "a{1000}", "a".repeat(501)])
      assert.equal(matchesPath({ type: "regex", value }, "/"), "maybe");
  });

  it("chooses the matching rule of the highest rank in any order, or names a rival of that rank", () => {
    const rule = fc.record({ own: segments, rank: fc.tuple(fc.nat(2), fc.nat(2)) });
    const property = fc.property(fc.array(rule, { maxLength: 6 }), segments, (written, asked) => {
      const rules = written.map(({ own, rank }, name) => ({
        path: { type: "segments", value: pathOf(own) },
        rank,
        backends: [{ name }],
      }));
      const matching = rules.filter((_, index) => written[index].own.every((segment, at) => asked[at] === segment));
      const score = ({ rank: [first, second] }) => first * 3 + second;
      const best = matching.filter((each) => score(each) === Math.max(...matching.map(score)));
      const choice = choose({ rules, breaksTies: false }, requestFor(pathOf(asked)));
      assert.deepEqual([choice.rule, choice.rival], [best[0], best[1]]);
      assert.equal(choose({ rules, breaksTies: true }, requestFor(pathOf(asked))).rival, undefined);
    });
    fc.assert(property, SEEDED);
  });
});
