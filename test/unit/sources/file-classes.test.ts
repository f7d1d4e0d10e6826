import assert from "node:assert/strict";
import { cli, parseReport, useScratch } from "../../support/cli.ts";
import { writeTree } from "../../support/dumps.ts";
import { list, node, pod } from "../../support/objects.ts";

const HEALTHY = JSON.stringify(list([node("n1"), pod("web", ["10.244.0.5"])]));

const CONTENTS = {
  empty: "",
  null: "null\n",
  "not structured": "connection refused\n",
  "other data": '{"verb": "get", "objectRef": {"kind": "Pod", "metadata": {}}}',
  "quoted objects": 'created {"kind": "Pod", "metadata": {}}',
  "damaged objects": '{"kind": "Pod", "metadata": {',
  "malformed list": '{"apiVersion": "v1", "items": [{"of": {"kind": "Pod", "metadata": {}}}]}',
};

/** The outcomes are in the order of CONTENTS: an exit code, `note` for 0 with a note, or `-` for silence. */
const CASES = {
  "namespaces/shop/core/pods.yaml": "3 - 3 3 2 2 2",
  "cluster-resources/pods/shop.json": "3 - 3 3 2 2 2",
  "shop/pods.json": "3 - 3 3 2 2 2",
  "pods-shop.json": "3 - 3 - 2 2 2",
  "notes.json": "- - - - 2 2 2",
  "notes.txt": "- - - - - 2 2",
  "configmap_dashboard-nodes.yaml": "- - - - 3 3 3",
  "clusterrole_system-nodes.yaml": "- - - - 2 2 2",
  "configmaps/dashboard-nodes.yaml": "- - - - 3 3 3",
  "shop/events.json": "- - - - note note note",
  "cluster-resources/roles/pods-shop.json": "- - - - - - -",
};

describe("a file without usable objects, beside a healthy dump", () => {
  const scratch = useScratch();
  let count = 0;

  async function outcome(path, text) {
    const folder = writeTree(scratch(String(count++)), { "all.json": HEALTHY, [path]: text });
    const result = await cli(["all", "-ojson", "-f", folder]);
    if (result.code !== 0) return result.code;
    return parseReport(result).notes.length > 0 ? "note" : "-";
  }

  for (const [path, expected] of Object.entries(CASES)) {
    it(`at ${path} gives: ${expected}`, async () => {
      const outcomes = await Promise.all(Object.values(CONTENTS).map((text) => outcome(path, text)));
      assert.equal(outcomes.join(" "), expected);
    });
  }

  it("is refused if the user names it", async () => {
    for (const text of Object.values(CONTENTS))
      assert.equal((await cli(["all", "-f", scratch("all.json", HEALTHY), "-f", scratch("notes.txt", text)])).code, 2);
  });
});
