import assert from "node:assert/strict";
import fc from "fast-check";
import yaml from "js-yaml";
import { formatJSON, formatJSONInParts } from "../../../src/output/formats/json.ts";
import { formatYAMLInParts } from "../../../src/output/formats/yaml.ts";

const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("a\nb\n\n", "\n  ]\n}\n", "\u202e", "---"));
const record = fc.record({ name: text, values: fc.array(text) }, { noNullPrototype: true });
const batches = fc.array(fc.array(record, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 });

describe("a long list that is printed in parts", () => {
  it("is the same JSON as in one piece", () => {
    fc.assert(
      fc.property(record, batches, (head, items) => {
        const printed = [...formatJSONInParts(head, "items", items)].join("");
        assert.equal(printed, formatJSON({ ...head, items: items.flat() }));
      }),
    );
  });

  it("is one YAML document with every item", () => {
    fc.assert(
      fc.property(record, batches, (head, items) => {
        const printed = [...formatYAMLInParts(head, "items", items)].join("");
        assert.deepEqual(yaml.loadAll(printed), [{ ...head, items: items.flat() }]);
      }),
    );
  });
});
