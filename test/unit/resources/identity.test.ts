import assert from "node:assert/strict";
import { acceptedFindings } from "../../../src/inspect/evaluate/baseline.ts";
import { refTo } from "../../../src/model/report.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { resourceOfType, RESOURCES, resourceWithKey } from "../../../src/resources/index.ts";
import { briefMetadata, identity } from "../../../src/resources/metadata.ts";
import { resource } from "../../../src/resources/resource.ts";
import { text } from "../../../src/resources/shapes/scalars.ts";
import { object } from "../../../src/resources/shapes/structures.ts";

const poolOf = (group) =>
  resource({
    group,
    versions: ["v1"],
    kind: "IPPool",
    apiName: "ippools",
    isNamespaced: false,
    singular: "IPPool",
    plural: "IPPools",
    shape: object({ metadata: briefMetadata, spec: object({ cidr: text }) }),
    slim: ({ metadata, spec }) => ({ kind: "IPPool", ...identity(metadata), cidr: spec.cidr }),
  });

describe("two resources of one kind in different groups", () => {
  const first = poolOf("first.example.com");
  const second = poolOf("second.example.com");
  const decoded = (pool, cidr) => pool.decode({ metadata: { name: "main" }, spec: { cidr } });
  const listing = (pool, cidr) => ({ resource: pool, objects: [decoded(pool, cidr)], covers: "all" });

  it("are told apart in a file by their group", () => {
    assert.equal(resourceOfType("IPPool", "second.example.com", [first, second]), second);
    assert.equal(resourceOfType("IPPool", "third.example.com", [first, second]), undefined);
    assert.equal(resourceOfType("IPPool", undefined, [first, second]), undefined);
  });

  it("keep their own objects and coverage in a snapshot", () => {
    const one = new Snapshot([listing(first, "10.1.0.0/16")]);
    assert.deepEqual([one.gap(first), one.gap(second).code], [undefined, "not-in-input"]);
    const both = one.with([listing(second, "10.2.0.0/16")]);
    assert.deepEqual([both.get(first, "main").cidr, both.get(second, "main").cidr], ["10.1.0.0/16", "10.2.0.0/16"]);
  });

  it("carry their group in a reference, so that a baseline accepts only the right one", () => {
    const [a, b] = [first, second].map((pool) => ({ rule: "r", severity: "error", object: refTo(decoded(pool)) }));
    assert.deepEqual(a.object, { kind: "IPPool", group: "first.example.com", name: "main" });
    assert.deepEqual([...acceptedFindings([a, b], { findings: [a] })], [a]);
  });
});

describe("the list of resources", () => {
  it("has each key once", () => {
    assert.equal(new Set(RESOURCES.map(({ key }) => key)).size, RESOURCES.length);
  });

  it("refers to Kubernetes' own kinds without a group", () => {
    for (const kind of ["Pod", "Node", "Service", "EndpointSlice", "IPAddress", "ServiceCIDR", "Deployment"]) {
      assert.deepEqual(resourceWithKey(kind).ref, { kind });
    }
  });
});
