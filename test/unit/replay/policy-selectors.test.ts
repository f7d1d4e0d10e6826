import assert from "node:assert/strict";
import fc from "fast-check";
import { matchesSelector } from "../../../src/replay/apiserver/label-selector.ts";
import {
  MAX_SELECTOR_DEPTH,
  parseCalicoSelector,
  SelectorTooDeep,
} from "../../../src/replay/policy/calico-selector.ts";
import { fromLabelSelector, labelsOf, matches, SelectorFault } from "../../../src/replay/policy/selector.ts";
import { SEED } from "../../support/arbitraries.ts";

const RUNS = { seed: SEED, numRuns: 500 };

// Some keys are also words of the language, and some values hold its signs.
const key = fc.constantFrom("a", "in", "has", "all", "not", "contains", "example.com/a_b-c", "constructor");
const value = fc.constantFrom("", "x", "xy", "yx", "it's", '"', "a && b", "})", "\\");
const labels = fc.array(fc.tuple(key, value)).map((entries) => new Map(entries));
const space = fc.constantFrom("", " ", " \t ");

const literal = (text) => (text.includes("'") ? `"${text}"` : `'${text}'`);
const [OR, AND, TERM] = [0, 1, 2];

// An expression is its text, how tightly it binds, and its meaning, which owes nothing to the parser.
const COMPARISONS = {
  "==": (own, text) => own === text,
  "!=": (own, text) => own !== text,
  " contains": (own, text) => own?.includes(text) ?? false,
  " starts with": (own, text) => own?.startsWith(text) ?? false,
  " ends with": (own, text) => own?.endsWith(text) ?? false,
};
const term = fc.oneof(
  fc.constant({ text: "all()", holds: () => true }),
  fc.tuple(key, space).map(([name, gap]) => ({ text: `has(${gap}${name}${gap})`, holds: (all) => all.has(name) })),
  fc.tuple(key, fc.constantFrom(...Object.keys(COMPARISONS)), value, space).map(([name, operator, text, gap]) => ({
    text: [name, operator, literal(text)].join(gap),
    holds: (all) => COMPARISONS[operator](all.get(name), text),
  })),
  fc.tuple(key, fc.boolean(), fc.array(value, { maxLength: 3 }), space).map(([name, isIn, values, gap]) => ({
    text: `${name} ${isIn ? "in" : "not in"}${gap}{${values.map(literal).join(`,${gap}`)}}`,
    holds: (all) => values.includes(all.get(name)) === isIn,
  })),
);
const within = (level, { text, binds = TERM }) => (binds < level ? `(${text})` : text);
const joined = (operand, sign, binds, method) =>
  fc.tuple(fc.array(operand, { minLength: 2, maxLength: 3 }), space).map(([parts, gap]) => ({
    text: parts.map((part) => within(binds, part)).join(gap + sign + gap),
    binds,
    holds: (all) => parts[method]((part) => part.holds(all)),
  }));
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 4 },
    term,
    tie("expression").map((inner) => ({ text: `!${within(TERM, inner)}`, holds: (all) => !inner.holds(all) })),
    tie("expression").map(({ text, holds }) => ({ text: `( ${text} )`, holds })),
    joined(tie("expression"), "&&", AND, "every"),
    joined(tie("expression"), "||", OR, "some"),
  ),
}));

const answer = (text, all) => matches(parseCalicoSelector(text), labelsOf(Object.fromEntries(all)));

describe("Calico's selectors", () => {
  it("mean what they were printed from", () => {
    const property = fc.property(expression, labels, ({ text, holds }, all) => answer(text, all) === holds(all));
    fc.assert(property, RUNS);
  });

  it("bind ! before &&, and && before ||", () => {
    const texts = [
      "has(a) || has(b) && has(c)",
      "(has(a) || has(b)) && has(c)",
      "!has(a) && has(b)",
      "!has(a) || has(a)",
      " ",
    ];
    assert.deepEqual(
      texts.map((text) => answer(text, [["a", ""]])),
      [true, false, false, true, true],
    );
  });

  it("give no sure answer that an unknown label could overturn", () => {
    const doubt = { because: "it was not read" };
    const property = fc.property(expression, labels, key, ({ text, holds }, all, hidden) => {
      const match = matches(parseCalicoSelector(text), (name) => (name === hidden ? doubt : all.get(name)));
      return match === doubt ? text.includes(hidden) : match === holds(all);
    });
    fc.assert(property, RUNS);
  });

  const MALFORMED = ["a", "a = 'x'", "a == x", "a == 'x", "a == 'x' &&", "has(a) & has(b)", "has(a) has(b)", "has()"];
  for (const text of [
    ...MALFORMED,
    "()",
    "(all()",
    "all())",
    "a in 'x'",
    "a in {'x' 'y'}",
    "a in {,}",
    "!",
    "ä == 'x'",
  ]) {
    it(`refuse ${text}`, () => assert.throws(() => parseCalicoSelector(text), SelectorFault));
  }

  it("take keys of up to 512 characters", () => {
    assert.equal(answer(`!has(${"k".repeat(512)})`, []), true);
    assert.throws(() => parseCalicoSelector(`has(${"k".repeat(513)})`), SelectorFault);
  });

  it("are read or refused with a reason, whatever the text", () => {
    const damaged = fc
      .tuple(expression, fc.nat(40), fc.nat(3), fc.string({ maxLength: 2 }))
      .map(([{ text }, at, length, other]) => text.slice(0, at) + other + text.slice(at + length));
    const property = fc.property(fc.oneof(damaged, fc.string({ unit: "binary" })), (text) => {
      try {
        return typeof answer(text, []) === "boolean";
      } catch (error) {
        return error instanceof SelectorFault && error.message.startsWith("lacks ");
      }
    });
    fc.assert(property, RUNS);
  });

  it("are followed only to a certain depth", () => {
    for (const [open, close] of [
      ["(", ")"],
      ["!", ""],
      ["(all() && ", ")"],
    ]) {
      const nested = (depth) => `${open.repeat(depth)}all()${close.repeat(depth)}`;
      assert.equal(answer(nested(MAX_SELECTOR_DEPTH), []), true);
      for (const depth of [MAX_SELECTOR_DEPTH + 1, 1e6])
        assert.throws(() => answer(nested(depth), []), SelectorTooDeep);
    }
  });

  it("are read quickly even if they are as long as an object can be", () => {
    const many = 100_000;
    const started = performance.now();
    assert.equal(answer(`${"has(b) || ".repeat(many)}has(a)`, [["a", ""]]), true);
    assert.equal(answer(`a in {${"'x', ".repeat(many)}'y'}`, [["a", "y"]]), true);
    for (const text of [`a not${" ".repeat(many)}x`, `a == '${"x".repeat(many)}`, "k".repeat(many)]) {
      assert.throws(() => parseCalicoSelector(text), SelectorFault);
    }
    assert.ok(performance.now() - started < 5000);
  });
});

describe("label selectors of policies", () => {
  const plain = fc.constantFrom("", "x", "xy");
  const requirement = fc.oneof(
    fc.record({ key, operator: fc.constantFrom("In", "NotIn"), values: fc.array(plain, { minLength: 1 }) }),
    fc.record({ key, operator: fc.constantFrom("Exists", "DoesNotExist"), values: fc.constant([]) }),
  );
  const selector = fc.record({
    matchLabels: fc.dictionary(key, plain, { maxKeys: 1 }),
    matchExpressions: fc.array(requirement, { maxLength: 2 }),
  });

  it("match what the apiserver's match", () => {
    const property = fc.property(selector, fc.dictionary(key, plain), (written, all) => {
      assert.equal(matches(fromLabelSelector(written), labelsOf(all)), matchesSelector(written, all));
    });
    fc.assert(property, RUNS);
  });
});
