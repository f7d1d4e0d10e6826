import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import yaml from "js-yaml";
import { JSONSplitter } from "../../../src/sources/files/parse/json-splitter.ts";
import { withoutLogs } from "../../../src/sources/files/parse/text.ts";
import { YAMLSplitter } from "../../../src/sources/files/parse/yaml-splitter.ts";
import { SEED } from "../../support/arbitraries.ts";
import { assertRefused, cli } from "../../support/cli.ts";
import { asYAML, supportBundle, tarOf, zipOf } from "../../support/dumps.ts";
import { list } from "../../support/objects.ts";
import { RICH_OBJECTS } from "../../support/rich-objects.ts";

const piecesOf = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size));

/** The documents of a text that arrives in pieces of this size, with their items put back. */
function rejoined(Splitter, text, size) {
  const documents = [];
  let items;
  const sink = {
    listStart: () => (items = []),
    item: (value) => items.push(value),
    document(value) {
      documents.push(!items ? value : Array.isArray(value) ? items : { ...value, items });
      items = undefined;
    },
  };
  const splitter = new Splitter(sink, 1);
  for (const piece of piecesOf(Buffer.from(text), size)) splitter.write(piece);
  splitter.end();
  return documents;
}

const tricky = fc.string({
  unit: fc.constantFrom(...'"\\{}[],:-#*& \né€😀a', "items", "---", "\n- ", ": fd00::", ": ***HIDDEN***"),
});
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    tricky,
    fc.nat(),
    fc.boolean(),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("object"),
  ),
  object: fc.dictionary(fc.constantFrom("a", "b", "items"), tie("value"), { noNullPrototype: true }),
}));
const object = fc.record({ a: value, z: value }, { noNullPrototype: true });
const items = fc.array(object, { maxLength: 3 });
const documents = fc.array(
  fc.oneof(object, items, fc.record({ a: value, items, z: value }, { noNullPrototype: true })),
  { maxLength: 3 },
);

describe("splitting a stream", () => {
  it("gives the documents that JSON.parse does, wherever the pieces end", () => {
    const property = fc.property(documents, fc.nat(4), fc.integer({ min: 1, max: 40 }), (all, indent, size) => {
      const text = all.map((each) => JSON.stringify(each, undefined, indent)).join(indent === 3 ? "" : "\r\n");
      assert.deepEqual(rejoined(JSONSplitter, text, size), all);
    });
    fc.assert(property, { seed: SEED, numRuns: 500 });
  });

  it("gives the documents that were written as YAML, in any style", () => {
    const style = fc.record({
      noArrayIndent: fc.boolean(),
      indent: fc.constantFrom(2, 4),
      lineWidth: fc.constantFrom(10, -1),
      flowLevel: fc.constantFrom(-1, 0, 2),
    });
    const property = fc.property(documents, style, fc.integer({ min: 1, max: 40 }), (all, options, size) => {
      const text = all.map((each) => `---\n${yaml.dump(each, options)}`).join("");
      // The library cannot read all that it writes in flow style.
      fc.pre(options.flowLevel < 0 || (!text.includes(":,") && !/:[[\]{}]/.test(text)));
      assert.deepEqual(rejoined(YAMLSplitter, text, size), yaml.loadAll(text));
    });
    fc.assert(property, { seed: SEED, numRuns: 500 });
  });

  it("lets an item use the anchors of earlier items", () => {
    const text = "items:\n- a: &x {b: 1}\n- a: &y [*x]\n  c: d, &z e\n- <<: *x\n  a: &x 2\n- [*x, *y]\n";
    assert.deepEqual(rejoined(YAMLSplitter, text, 9), yaml.loadAll(text));
    assert.throws(() => rejoined(YAMLSplitter, `${text}- a: *x\n  b: *z\n`, 9), /at line 9: unidentified alias/);
  });

  it("blanks a log and keeps its lines, wherever the pieces end", async () => {
    const marker = (edge) => `==== ${edge} logs for container a of pod b/c ====\n`;
    const text = `${"a".repeat(600)}\n${marker("START")}${"log\n".repeat(200)}end${marker("END")}${marker("START")}${marker("END")}b\n`;
    for (const size of [1, 7, 100, 513, 9999]) {
      const kept = Buffer.concat(
        await Readable.from(withoutLogs(Readable.from(piecesOf(Buffer.from(text), size)))).toArray(),
      );
      assert.equal(kept.toString(), `${"a".repeat(600)}${"\n".repeat(205)}b\n`);
    }
  });
});

describe("a mutated file", () => {
  const samples = {
    JSON: () => JSON.stringify(list(RICH_OBJECTS), undefined, 1),
    YAML: () => asYAML(list(RICH_OBJECTS)),
    gzip: () => gzipSync(JSON.stringify(RICH_OBJECTS)),
    tar: () => tarOf(supportBundle(RICH_OBJECTS)),
    zip: () => zipOf(supportBundle(RICH_OBJECTS)),
  };
  const inserted = fc.oneof(
    fc.uint8Array({ maxLength: 2 }),
    fc.constantFrom(...'{}[]",:\n\\&*|', "- ", "---\n", "null").map(Buffer.from),
  );
  const edits = fc.array(fc.record({ at: fc.nat(), removed: fc.constantFrom(0, 1, 2, 50, 1e6), inserted }), {
    minLength: 1,
    maxLength: 3,
  });

  for (const [form, make] of Object.entries(samples)) {
    it(`of ${form} gives a report or a clear error`, async function () {
      this.timeout(30_000);
      const sample = Buffer.from(await make());
      const property = fc.asyncProperty(edits, async (all) => {
        const stdin = all.reduce((bytes, { at, removed, inserted }) => {
          const start = at % (bytes.length + 1);
          return Buffer.concat([bytes.subarray(0, start), inserted, bytes.subarray(start + removed)]);
        }, sample);
        for (const [command, output] of [
          ["all", /inspected/],
          ["snapshot", /"kind": "List"/],
        ]) {
          const result = await cli([command, "-f", "-"], { stdin });
          if (result.code === 2) assertRefused(result, /standard input|the input holds no/);
          else assert.match(result.stdout, output);
        }
      });
      await fc.assert(property, { seed: SEED, numRuns: 200, unbiased: true });
    });
  }

  it("of kubectl's that was cut short is never taken for a smaller cluster", async () => {
    for (const text of [samples.JSON(), samples.YAML()])
      for (let end = 1; end < text.length - 1; end += 53)
        assertRefused(await cli(["all", "-f", "-"], { stdin: text.slice(0, end) }), /./);
  });
});
