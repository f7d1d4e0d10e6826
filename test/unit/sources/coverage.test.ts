import assert from "node:assert/strict";
import { decode } from "../../../src/resources/decoder.ts";
import { EndpointSlice } from "../../../src/resources/core/endpoint-slice.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { openFiles } from "../../../src/sources/files/index.ts";
import { cliOn, useScratch } from "../../support/cli.ts";
import * as dumps from "../../support/dumps.ts";
import { list, node, pod, service, slice } from "../../support/objects.ts";

const [n1, web] = [node("n1"), pod("shop/web", ["10.244.0.5"])];
const json = (...documents) => documents.map((each) => JSON.stringify(each)).join("\n");
const [nodeList, podList] = [dumps.typedList("Node", [n1]), dumps.typedList("Pod", [web])];
const noPods = dumps.typedList("Pod", []);

describe("what files prove", () => {
  const scratch = useScratch();
  let count = 0;

  /** The namespaces that are covered for each kind, with a `?` if the lists may lack some objects. */
  async function coverage(files, { resources = [Node, Pod], isComplete = false, below = "" } = {}) {
    const source = await openFiles(
      [dumps.writeTree(scratch(String(count++)), files) + below],
      assert.fail,
      decode,
      isComplete,
    );
    const listings = await Promise.all(resources.map((resource) => source.read({ resource })));
    return listings.map(({ covers, mayLackSome }) => `${String(covers) || "none"}${mayLackSome ? "?" : ""}`).join(" ");
  }

  const CASES = {
    "a plain list": [{ "all.json": json(list([n1, web])) }, "all? shop?"],
    "plain lists under the names of a dump": [
      { "nodes.json": json(list([n1])), "shop/pods.json": json(list([web])) },
      "all? shop?",
    ],
    "typed lists that curl saved": [{ a: json(nodeList), b: json(podList) }, "all? shop?"],
    "the output of cluster-info dump": [{ "dump.txt": json(nodeList, podList) }, "all shop"],
    "the directory of cluster-info dump": [
      { "nodes.json": json(nodeList), "shop/pods.json": json(podList), "idle/pods.json": json(noPods) },
      "all shop,idle",
    ],
    "a must-gather": [dumps.mustGather([n1, web]), "all shop"],
    "a folder with a file for each object": [dumps.filePerObject([n1, web]), "all shop"],
    "a support bundle": [dumps.supportBundle([n1, web]), "all shop"],
    "a Rancher bundle": [dumps.rancherBundle([n1, web]), "all shop"],
    "Sonobuoy's results": [dumps.sonobuoyResults([n1, web]), "all shop"],
    "a Cilium sysdump": [dumps.ciliumSysdump([n1, web]), "all all"],
    "an Insights archive": [dumps.insightsArchive([n1, web], ".json"), "all none"],
    "a bundle beside a plain file of the same namespace": [
      { ...dumps.supportBundle([n1, web]), a: json(web) },
      "all shop",
    ],
    "a bundle beside a plain file of another namespace": [
      { ...dumps.supportBundle([n1, web]), z: json(pod("blog/db")) },
      "all shop,blog?",
    ],
  };
  for (const [what, [files, expected]] of Object.entries(CASES))
    it(`for ${what} is: ${expected}`, async () => assert.equal(await coverage(files), expected));

  it("for one node's file from a bundle is not all nodes", async () => {
    const below = "/cluster-scoped-resources/core/nodes/n1.yaml";
    assert.equal(await coverage(dumps.filePerObject([n1]), { below }), "all? none");
  });

  it("is the same in a snapshot of them", async () => {
    for (const [flags, expected] of [
      [[], "all? shop?"],
      [["--complete"], "all all"],
    ]) {
      const { stdout } = await cliOn([n1, web], ["snapshot", ...flags]);
      assert.equal(await coverage({ "snapshot.json": stdout }), expected);
    }
  });

  it("is everything with --complete, except for a kind that is absent or known to be cut off", async () => {
    const options = { isComplete: true };
    assert.equal(await coverage({ a: json(list([n1, web])) }, options), "all all");
    assert.equal(await coverage({ a: json(list([n1])) }, options), "all none");
    assert.equal(await coverage({ a: json(list([n1, web])), "blog/pods.json": "" }, options), "all shop");
  });

  it("for EndpointSlices includes the namespaces of the Services that were listed with them", async () => {
    const [db, slices] = [service("blog/db", ["10.96.0.9"]), [slice("a/x", []), slice("b/x", [])]];
    const options = { resources: [EndpointSlice] };
    assert.equal(await coverage({ a: json(list([db, ...slices])) }, options), "a,b,blog?");
    assert.equal(await coverage({ a: json(list([db])), b: json(list(slices)) }, options), "a,b?");
  });
});
