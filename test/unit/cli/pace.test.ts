import assert from "node:assert/strict";
import fc from "fast-check";
import { Pace } from "../../../src/cli/watch/pace.ts";

describe("the pace of a watch", () => {
  it("starts a pass every 2 seconds on a small cluster", () => {
    assert.equal(new Pace().pauseAfter(50, false), 1950);
    assert.equal(new Pace().pauseAfter(50, true), 1950);
  });

  it("waits longer on a large cluster, but not to confirm a change", () => {
    assert.equal(new Pace().pauseAfter(800, false), 4800);
    assert.equal(new Pace().pauseAfter(800, true), 1200);
  });

  it("confirms early again once a burst of changes has been made up for", () => {
    const pace = new Pace();
    const burst = Array.from({ length: 20 }, () => pace.pauseAfter(800, true));
    assert.ok(burst.includes(4800));
    for (let pass = 0; pass < 5; pass++) pace.pauseAfter(800, false);
    assert.equal(pace.pauseAfter(800, true), 1200);
  });

  it("works for under a fifth of the time, however often findings change", () => {
    const pass = fc.record({ workMs: fc.integer({ min: 300, max: 3000 }), hasUnconfirmed: fc.boolean() });
    fc.assert(
      fc.property(fc.array(pass, { minLength: 300, maxLength: 300 }), (passes) => {
        const pace = new Pace();
        let [work, time] = [0, 0];
        for (const { workMs, hasUnconfirmed } of passes) {
          work += workMs;
          time += workMs + pace.pauseAfter(workMs, hasUnconfirmed);
        }
        assert.ok(work / time < 0.2);
      }),
    );
  });
});
