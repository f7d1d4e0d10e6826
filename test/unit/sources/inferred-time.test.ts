import assert from "node:assert/strict";
import { brief, cli, cliOn, parseReport } from "../../support/cli.ts";
import { event, node, NOW, pod, secondsAgo } from "../../support/objects.ts";

const late = pod("late", ["10.244.0.5"], { created: secondsAgo(30) });
const CLASH = [node("n1"), pod("early", ["10.244.0.5"]), late];
const found = (severity) => ["early", "late"].map((name) => `${severity} pod-ip-duplicate ${name}`);
const findings = async (objects, ...flags) => brief(parseReport(await cliOn(objects, ["pods", "-ojson", ...flags])));
const lease = (renewTime) => ({
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  metadata: {},
  spec: { renewTime },
});

describe("the grace period in files that do not state their time", () => {
  const NO_CLOCK = {
    "nothing else has happened": [],
    "the rest happened before the fault": [pod("other", ["10.244.0.6"], { created: secondsAgo(40) })],
    "only the fault's own pod has a later event": [event(late, "Started", "", secondsAgo(28))],
  };
  for (const [when, more] of Object.entries(NO_CLOCK))
    it(`is not given if ${when}`, async () => assert.deepEqual(await findings([...CLASH, ...more]), found("error")));

  it("is not given in a snapshot of such files either", async () => {
    const { stdout } = await cliOn(CLASH, ["snapshot"]);
    assert.deepEqual(brief(parseReport(await cli(["pods", "-ojson", "-f", "-"], { stdin: stdout }))), found("error"));
  });

  it("is given if another object, or --as-of, shows that the fault is young", async () => {
    assert.deepEqual(await findings([...CLASH, pod("other", ["10.244.0.6"], { created: NOW })]), found("info"));
    assert.deepEqual(await findings([...CLASH, lease(NOW)]), found("info"));
    assert.deepEqual(await findings(CLASH, "--as-of", NOW), found("info"));
  });
});
