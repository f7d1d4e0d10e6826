import assert from "node:assert/strict";
import fc from "fast-check";
import { shouldRunOn } from "../../../src/replay/controllers/daemon-set.ts";
import { daemonPodSpec } from "../../../src/resources/apps/daemon-set.ts";
import { SEED } from "../../support/arbitraries.ts";

const runs = (spec, { labels = {}, taints = [] } = {}) =>
  shouldRunOn(daemonPodSpec.read(spec), { name: "n1", labels, taints });
const requiring = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

const word = fc.constantFrom("a", "b");
const taint = fc.record({ key: word, value: word, effect: fc.constantFrom("NoSchedule", "NoExecute") });
const holds = (property) => fc.assert(property, { seed: SEED, numRuns: 200 });

describe("the nodes of a DaemonSet", () => {
  it("need one term of the affinity, and an empty one does not count", () => {
    const labels = { pool: "a" };
    assert.equal(runs(requiring(where("pool", "In", "b"), where("pool", "Exists")), { labels }), true);
    assert.equal(runs(requiring(where("pool", "NotIn", "a"), {}), { labels }), false);
    assert.equal(runs(requiring(), { labels }), false);
  });

  it("are compared by number under Gt and Lt", () => {
    holds(
      fc.property(fc.integer(), fc.integer(), (value, bound) => {
        const meets = (operator) => runs(requiring(where("n", operator, `${bound}`)), { labels: { n: `${value}` } });
        assert.deepEqual([meets("Gt"), meets("Lt")], [value > bound, value < bound]);
      }),
    );
    assert.equal(runs(requiring(where("n", "Lt", "5"))), false);
  });

  it("may have only taints that a toleration repeats, or that one without a key covers", () => {
    holds(
      fc.property(fc.array(taint), fc.array(taint), (taints, tolerations) => {
        const repeated = new Set(tolerations.map((each) => JSON.stringify(each)));
        assert.equal(
          runs({ tolerations }, { taints }),
          taints.every((each) => repeated.has(JSON.stringify(each))),
        );
        assert.equal(runs({ tolerations: [...tolerations, { operator: "Exists" }] }, { taints }), true);
      }),
    );
  });

  it("may have a taint that is only a preference, and one for the network if the pods have hostNetwork", () => {
    assert.equal(runs({}, { taints: [{ key: "a", value: "", effect: "PreferNoSchedule" }] }), true);
    const taints = [{ key: "node.kubernetes.io/network-unavailable", value: "", effect: "NoSchedule" }];
    assert.deepEqual([runs({ hostNetwork: true }, { taints }), runs({}, { taints })], [true, false]);
  });
});
