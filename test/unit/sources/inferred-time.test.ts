import assert from "node:assert/strict";
import { brief, cli, cliOn, parseReport } from "../../support/cli.ts";
import { calicoCluster, heldByPod } from "../../support/networks.ts";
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

  it("is given in a snapshot as in its source, although the timestamp that showed the time is not saved", async () => {
    const { stdout } = await cliOn([...CLASH, lease(NOW)], ["snapshot"]);
    assert.deepEqual(brief(parseReport(await cli(["pods", "-ojson", "-f", "-"], { stdin: stdout }))), found("info"));
  });

  it("does not hide a leak whose entry is much newer than every timestamp", async () => {
    const leaksWith = async (since) => {
      const objects = calicoCluster({ "10.244.0.2": heldByPod("gone", { since }) });
      return brief(parseReport(await cliOn(objects, ["pools", "--complete", "-ojson"])));
    };
    assert.deepEqual(await leaksWith(NOW), ["info pool-leak default"]);
    assert.deepEqual(await leaksWith("2025-06-01T00:00:20Z"), []);
  });

  it("is given if another object, or --as-of, shows that the fault is young", async () => {
    assert.deepEqual(await findings([...CLASH, pod("other", ["10.244.0.6"], { created: NOW })]), found("info"));
    assert.deepEqual(await findings([...CLASH, lease(NOW)]), found("info"));
    assert.deepEqual(await findings(CLASH, "--as-of", NOW), found("info"));
  });
});
