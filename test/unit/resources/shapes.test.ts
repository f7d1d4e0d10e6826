import assert from "node:assert/strict";
import fc from "fast-check";
import { RESOURCES } from "../../../src/resources/index.ts";
import { unchecked } from "../../../src/resources/shapes/modifiers.ts";
import { number, requiredText, text } from "../../../src/resources/shapes/scalars.ts";
import { parse, ShapeError } from "../../../src/resources/shapes/shape.ts";
import { list, message, object } from "../../../src/resources/shapes/structures.ts";
import { readMessage } from "../../../src/resources/shapes/wire.ts";
import { holds } from "../../support/arbitraries.ts";
import { RICH_OBJECTS } from "../../support/rich-objects.ts";
import { resourceOfRaw } from "../../support/snapshots.ts";

const viaJSON = (value) => JSON.parse(JSON.stringify(value));

describe("a shape", () => {
  const shape = message({ name: [1, requiredText], ports: [2, list(message({ port: [3, number] }))] });

  it("reads only its fields, and takes null, empty and absent for unset", () => {
    assert.deepEqual(parse(shape, { name: "a", other: 1, ports: [{ port: 80 }, null] }), {
      name: "a",
      ports: [{ port: 80 }, { port: undefined }],
    });
    for (const ports of [null, undefined, []]) assert.deepEqual(parse(shape, { name: "a", ports }).ports, []);
  });

  it("names the wrong field, and never its value", () => {
    const refusal = (raw, message) => assert.throws(() => parse(shape, raw), { message });
    refusal({ name: "a", ports: [{}, { port: "hunter2" }] }, "ports[1].port should be a number");
    refusal({ name: "a", ports: {} }, "ports should be a list");
    refusal({}, "name is missing");
    refusal([], "the document should be an object");
  });

  it("reads the same fields from protobuf", () => {
    // Field 1 is "a". Field 2 holds a message with field 3, and field 4 is unknown.
    const bytes = Buffer.from([0x0a, 1, 0x61, 0x12, 2, 0x18, 80, 0x22, 1, 0x7a]);
    assert.deepEqual(parse(shape, readMessage(shape.wire, bytes)), { name: "a", ports: [{ port: 80 }] });
  });

  it("saves only its fields, and no object in place of a plain value", () => {
    assert.deepEqual(shape.save({ name: "a", other: 1, ports: [{ port: 80, other: 1 }] }), {
      name: "a",
      ports: [{ port: 80 }],
    });
    assert.deepEqual(object({ name: unchecked(text) }).save({ name: { secret: "hunter2" } }), {});
  });

  it("cannot be part of a message without a protobuf form", () => {
    assert.throws(() => message({ inner: [1, object({})] }), /inner of a message has no protobuf form/);
  });
});

/** The path to every value inside an object. */
function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

for (const resource of RESOURCES) {
  describe(`the declaration of ${resource.key}`, () => {
    const fixtures = RICH_OBJECTS.filter((raw) => resourceOfRaw(raw) === resource).map(viaJSON);
    const savedAndRead = (raw) => resource.decode(viaJSON(resource.save(raw, resource.decode(raw))));

    it("saves all that it reads", () => {
      assert.ok(fixtures.length > 0, "add an object of this kind to test/support/rich-objects.ts");
      for (const raw of fixtures) assert.deepEqual(savedAndRead(raw), resource.decode(raw));
    });

    it("reads or refuses an object whichever field is changed, and can save what it reads", () => {
      const places = fixtures.flatMap((raw) => pathsIn(raw).map((path) => ({ raw, path })));
      holds(fc.constantFrom(...places), fc.jsonValue({ maxDepth: 2 }), ({ raw, path }, value) => {
        const changed = viaJSON(raw);
        path.slice(0, -1).reduce((inner, key) => inner[key], changed)[path.at(-1)] = value;
        let decoded;
        try {
          decoded = resource.decode(changed);
        } catch (error) {
          assert.ok(error instanceof ShapeError, error.stack);
          return;
        }
        assert.equal(resource.save(changed, decoded).kind, resource.kind);
      });
    });
  });
}
