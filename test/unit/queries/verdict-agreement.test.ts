import assert from "node:assert/strict";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { reportOn } from "../../support/cli.ts";
import { clustersWithServiceFaults } from "../../support/service-faults.ts";

// The faults that these clusters have. The others need --exec, a load balancer's own objects or a special Service.
const RULES_MET = [
  "node-agent-down",
  "node-down",
  "node-network-unavailable",
  "pod-host-network-ip",
  "pod-ip-duplicate",
  "pod-ip-outside-cidr",
  "service-backend-foreign",
  "service-backend-omitted",
  "service-cluster-ip-duplicate",
  "service-endpoint-missing",
  "service-endpoint-stale",
  "service-endpoint-unheld",
  "service-load-balancer-duplicate",
  "service-load-balancer-pending",
  "service-local-policy",
  "service-no-ready-backend",
  "service-node-port-duplicate",
  "service-selector-unmatched",
  "service-slice-ports",
  "service-target-port",
];

/** A shared pod IP is mended by recreating all its holders. A finding gives one pod's part, after the same first step. */
const commonPart = (rule, fix) => (rule === "pod-ip-duplicate" ? fix.split(" Then ")[0] : fix);

describe("a verdict and the rules", () => {
  it("agree: each fault of a path that names a rule is a finding of that rule, with the same fix", async () => {
    const met = new Set();
    const agree = fc.asyncProperty(clustersWithServiceFaults, async ({ objects }) => {
      const { verdict } = await reportOn(objects, ["services", "web", "--complete"]);
      const problems = verdict.path.flatMap((link) => link.problems).filter(({ rule }) => rule);
      for (const { rule, because, fix } of problems) {
        // The rule runs alone, so that no other finding hides its own.
        const { findings } = await reportOn(objects, ["all", "--complete", "--rule", rule]);
        const own = findings.filter(({ object }) => object.kind !== "Service" || object.name === "web");
        assert.ok(own.length > 0, `${rule} does not report that ${because}`);
        assert.ok(
          own.some(({ remedy }) => remedy.includes(commonPart(rule, fix))),
          `${rule} does not advise: ${fix}`,
        );
        met.add(rule);
      }
    });
    await fc.assert(agree, { seed: SEED, numRuns: 800 });
    assert.deepEqual([...met].sort(), RULES_MET);
  }).timeout(60_000);
});
