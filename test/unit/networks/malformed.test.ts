import assert from "node:assert/strict";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { cliOn } from "../../support/cli.ts";
import {
  advertisement,
  attachedTo,
  azureOverlay,
  balanced,
  calicoAffinity,
  calicoCluster,
  calicoReservation,
  ciliumBalancerPool,
  ciliumCluster,
  flannelConfig,
  flannelPod,
  metalLBPool,
  nodeNetworkConfig,
  openShiftNetwork,
  ovnCluster,
  speaker,
  whereaboutsNetwork,
  whereaboutsPool,
} from "../../support/networks.ts";
import { flannelNode, node, pod } from "../../support/objects.ts";

const CLUSTERS = [
  [
    ...calicoCluster({ "10.244.0.2": "gone" }),
    calicoAffinity("n1", "10.244.0.0/26"),
    calicoReservation("keep", "10.244.9.0/24"),
  ],
  [...ciliumCluster(), ciliumBalancerPool("lan", [{ cidr: "203.0.113.0/30" }]), balanced("web", undefined)],
  [...ovnCluster(), openShiftNetwork()],
  [node("n1"), nodeNetworkConfig("n1", azureOverlay("10.244.1.0/24")), pod("a", ["10.244.1.5"])],
  [flannelNode("n1", ["10.244.1.0/24"]), flannelPod(), flannelConfig({ Network: "10.244.0.0/16" })],
  [
    whereaboutsNetwork("lan"),
    whereaboutsPool({ 1: "a" }),
    pod("a", ["10.244.1.5"], { annotations: attachedTo("lan", "198.51.100.1") }),
  ],
  [
    speaker(),
    metalLBPool("lan", ["203.0.113.0/30"], { avoidBuggyIPs: true }),
    advertisement(),
    balanced("web", "203.0.113.1", { pool: "lan" }),
  ],
].map((objects) => JSON.stringify(objects));

/** The paths to the values that a network has written: all of its own objects' fields, and the annotations of others. */
function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  // A block has many equal slots.
  const keys = Object.keys(value).slice(0, Array.isArray(value) && path.length > 0 ? 3 : Infinity);
  return keys.flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

const places = CLUSTERS.flatMap((text) => {
  const objects = JSON.parse(text);
  const isOfNetwork = ([index, part, field, key]) =>
    ["Pod", "Node", "Service"].includes(objects[index].kind)
      ? field === "annotations" && key
      : ["spec", "status", "data"].includes(part);
  return pathsIn(objects)
    .filter(isOfNetwork)
    .map((path) => ({ text, path }));
});

const oddText = fc.constantFrom(
  "",
  "{",
  "[]",
  "null",
  '[{"name":1}]',
  "::/0",
  "0.0.0.0/0",
  "10.0.0.1",
  "fd00::/8",
  "-1",
  "1e99",
  "a-b",
);

describe("a network's objects", () => {
  it("never stop a run, whichever value is changed", async function () {
    this.timeout(60_000);
    const oddValue = fc.oneof(oddText, fc.constantFrom(-1, 26.5, 129, 1e21, true, null, [], {}, [null]));
    const property = fc.asyncProperty(fc.constantFrom(...places), oddValue, async ({ text, path }, value) => {
      const objects = JSON.parse(text);
      // An annotation that is not text is refused with the object that has it.
      const written = path[2] === "annotations" && typeof value !== "string" ? JSON.stringify(value) : value;
      path.slice(0, -1).reduce((inner, key) => inner[key], objects)[path.at(-1)] = written;
      for (const argv of [["all"], ["ranges"], ["ip", "0.0.0.0/0"]]) {
        const { code, stdout, stderr } = await cliOn(objects, argv);
        assert.notEqual(code, 2, stderr);
        assert.doesNotMatch(stdout, /undefined|NaN|\[object/);
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: 300 });
  });
});
