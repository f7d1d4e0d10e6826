import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { evaluate } from "../../../src/inspect/evaluate/index.ts";
import { INSPECTED_RESOURCES } from "../../../src/resources/index.ts";
import { usualRules } from "../../../src/rules/index.ts";
import { snapshotOf } from "../../support/snapshots.ts";

describe("evaluate", () => {
  const { items } = JSON.parse(readFileSync("examples/cluster.json", "utf8"));
  const options = {
    scope: { resources: INSPECTED_RESOURCES, names: [], matchesLabels: () => true },
    rules: usualRules(),
    origin: { files: ["cluster.json"] },
    asOf: 0,
    graceMs: 0,
    isTimeInferred: false,
    kubectlFlags: [],
    listsAgreements: true,
  };

  it("gives the same report at once, each time that it is given the same objects", () => {
    const cluster = snapshotOf(items);
    const { report } = evaluate(cluster, options);
    assert.ok(report.findings.length > 0 && report.agreements.length > 0);
    assert.deepEqual(evaluate(cluster, options).report, report);
    assert.deepEqual(evaluate(snapshotOf(items), options).report, report);
  });

  it("gives a report that is plain data, and holds no object of the cluster", () => {
    const { report } = evaluate(snapshotOf(items), options);
    assert.deepEqual(structuredClone(report), report);
    assert.doesNotMatch(JSON.stringify(report), /resourceVersion/);
  });
});
