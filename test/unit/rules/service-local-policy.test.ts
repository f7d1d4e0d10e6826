import { node, selecting, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { declaring, nodes, sliceOf, targeting } from "../../support/serving.ts";

const local = targeting(8080, { internalTrafficPolicy: "Local" });
const a = declaring("a", 5, [8080]);
const b = declaring("b", 6, [8080], { on: "n2" });

describeRule("service-local-policy", {
  flags: {
    "a node without a backend": [
      [...nodes, local, a, sliceOf([a])],
      { on: "web", severity: "info", says: /clients on n2 get no answer/ },
    ],
    "the same without slices": [
      [...nodes, local, a],
      { on: "web", severity: "info", says: /1 of 2 Ready nodes/, args: ["--complete"] },
    ],
  },
  accepts: {
    "a backend on every node": [...nodes, local, a, b, sliceOf([a, b])],
    "a node that is not Ready": [
      [node("n1"), node("n2", ["192.0.2.2"], unreachable), local, a],
      { besides: ["warning node-down n2"] },
    ],
    "the policy Cluster": [...nodes, targeting(8080), a],
    "a headless Service": [...nodes, selecting({ internalTrafficPolicy: "Local", ports: [] }, {}, ["None"]), a],
  },
  skips: { "without nodes": [[local, a], { code: "not-in-input" }] },
});
