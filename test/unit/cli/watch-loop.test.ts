import assert from "node:assert/strict";
import { keepEvaluating } from "../../../src/cli/watch/loop.ts";
import { FindingTracker } from "../../../src/inspect/changes/tracker.ts";
import { fullReport } from "../../../src/queries/report.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { RULES } from "../../../src/rules/index.ts";
import { node, NOW, pod } from "../../support/objects.ts";

describe("the passes of a watch", () => {
  /** Watches until a fault has been told. Gives what was read and which rules ran in each pass. */
  async function passesUntilFault() {
    let objects = [node("n1"), pod("web", ["10.244.1.5"], { hostIPs: ["192.0.2.1"] })];
    const passes = [{ reads: [], rules: [] }];
    const source = {
      origin: { context: "test" },
      known: {},
      now: () => Date.parse(NOW),
      isCurrent: () => true,
      isWhollyCutOff: () => false,
      untilChange: async () => {},
      async startPass() {
        passes.push({ reads: [], rules: [] });
        // This keeps the process busy, as the rules do on a large cluster.
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
      },
      async read({ resource }) {
        passes.at(-1).reads.push(resource.key);
        const ofKind = objects.filter(({ kind }) => kind === resource.kind);
        return { resource, objects: ofKind.map((raw) => resource.decode(raw)), covers: "all" };
      },
    };
    const rules = RULES.filter(({ id }) => ["pod-host-ip", "node-cidr-outside-cluster"].includes(id)).map((rule) => ({
      ...rule,
      unseen: () => void passes.at(-1).rules.push(rule.id),
    }));
    const options = { scope: { resources: [Pod, Node], names: [] }, rules, kubectlFlags: [], supplied: {}, notes: [] };
    const tracker = new FindingTracker(await fullReport(source, options));
    objects = [node("n1"), pod("web", ["10.244.1.5"], { hostIPs: ["192.0.2.9"] })];

    const stopping = new AbortController();
    const update = (_, events) => events.length > 0 && stopping.abort(events);
    const display = { update, updateFindings: update };
    await assert.rejects(keepEvaluating({ source, options, display, signal: stopping.signal }, tracker), {
      name: "AbortError",
    });
    assert.deepEqual(
      stopping.signal.reason.map(({ type, finding }) => `${type} ${finding.rule}`),
      ["ADDED pod-host-ip"],
    );
    return passes.slice(1);
  }

  it("confirm a fault on a large cluster by the same reads, and only the rule that found it", async () => {
    const [first, second] = await passesUntilFault();
    assert.equal(first.rules.length, 2);
    assert.deepEqual(second, { reads: first.reads, rules: ["pod-host-ip"] });
  }).timeout(30_000);
});
