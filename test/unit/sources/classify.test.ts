import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { ShapeError } from "../../../src/resources/shapes/shape.ts";
import { Collection } from "../../../src/sources/files/collection.ts";
import { readMember } from "../../../src/sources/files/read-member.ts";
import { peek } from "../../../src/sources/files/unpack/bytes.ts";
import { SyntaxFault } from "../../../src/util/syntax.ts";

const CONTENTS = {
  empty: "",
  null: "null\n",
  "not structured": "connection refused\n",
  "other data": '{"verb": "get", "objectRef": {"kind": "Pod", "metadata": {}}}',
  "quoted objects": 'created {"kind": "Pod", "metadata": {}}',
  "damaged objects": '{"kind": "Pod", "metadata": {',
  "malformed list": '{"apiVersion": "v1", "items": [{"of": {"kind": "Pod", "metadata": {}}}]}',
};

/** The outcomes are in the order of CONTENTS. */
const CASES = [
  ["/notes.json", true, "fail fail fail fail fail fail fail"],
  ["/namespaces/shop/core/pods.yaml", false, "fail fail fail fail fail fail fail"],
  ["/cluster-resources/pods/shop.json", false, "note skip fail fail fail fail fail"],
  ["/pods.json", false, "note skip fail fail fail fail fail"],
  ["/pods-shop.json", false, "note skip note skip fail fail fail"],
  ["/notes.json", false, "skip skip skip skip fail fail fail"],
  ["/notes.txt", false, "skip skip skip skip note fail fail"],
  ["/shop/events.json", false, "skip skip skip skip note note note"],
  ["/namespaces/shop/core/configmaps.yaml", false, "skip skip skip skip note note note"],
  ["/cluster-resources/roles/pods-shop.json", false, "skip skip skip skip note note skip"],
  ["/cluster-resources/roles/shop.json", false, "skip skip skip skip skip skip skip"],
];

async function outcome(path, isNamed, text) {
  const collection = new Collection(() => assert.fail("there is no object to decode"));
  try {
    await readMember(
      { name: path, path, innerPath: path, isNamed },
      await peek(Readable.from([Buffer.from(text)])),
      collection,
    );
  } catch (error) {
    if (error instanceof SyntaxFault || error instanceof ShapeError) return "fail";
    throw error;
  }
  return collection.allOmissions().length > 0 ? "note" : "skip";
}

describe("a file without usable objects", () => {
  for (const [path, isNamed, expected] of CASES) {
    it(`${isNamed ? "named as" : "found at"} ${path} gives: ${expected}`, async () => {
      const outcomes = await Promise.all(Object.values(CONTENTS).map((text) => outcome(path, isNamed, text)));
      assert.equal(outcomes.join(" "), expected);
    });
  }
});
