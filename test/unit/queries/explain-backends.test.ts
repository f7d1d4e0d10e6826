import assert from "node:assert/strict";
import { cliOn, reportOn } from "../../support/cli.ts";
import { backend, condition, flannelNode, NOW, selecting, unreachable } from "../../support/objects.ts";

const notReady = { status: { conditions: [condition("Ready", "False")] } };
const dual = flannelNode("n2", ["10.244.2.0/24", "fd00:2::/64"]);
const single = (options) => flannelNode("n1", ["10.244.1.0/24"], options);
const bothFamilies = selecting({}, {}, ["10.96.0.5", "fd00:96::5"]);
const EXPLAIN = ["explain", "service/web", "--complete"];
const text = async (objects) => (await cliOn(objects, [...EXPLAIN, "--as-of", NOW])).stdout;
const UNRELATED = /No bearing on this Service's traffic.*\n {2}warning node-cidr-family-missing on node n1\n/;

describe("explaining a Service's backends", () => {
  it("names a dead node as the cause, and gives no advice on that node's other finding", async () => {
    const objects = [single(unreachable), dual, bothFamilies, backend("a", ["10.244.1.5"], notReady)];
    const output = await text(objects);
    assert.match(output, /Its one backend is on a dead node[^]*Node n1 is dead or cut off: .* since\s+2025-06-01/);
    assert.match(output, UNRELATED);
    assert.match(output, /inspected: 1 fails, 2 warnings/);
    assert.doesNotMatch(output, /delete|drain|! warning node-cidr/);

    const { backends, findings } = await reportOn(objects, EXPLAIN);
    assert.match(backends[0].nodeTrouble, /^node n1 is dead/);
    assert.deepEqual(
      backends[0].findings.map(({ bearsOnTraffic }, index) => [findings[index].rule, bearsOnTraffic]),
      [
        ["node-down", true],
        ["node-cidr-family-missing", false],
      ],
    );
  });

  it("says of each pod what is wrong with its node, and lists those pods first", async () => {
    const objects = [
      single(unreachable),
      dual,
      flannelNode("n3", ["10.244.3.0/24"], { ready: condition("Ready", "False") }),
      selecting(),
      backend("a", ["10.244.2.5", "fd00:2::5"], { on: "n2" }),
      backend("b", ["10.244.1.5"]),
      backend("c", ["10.244.3.5"], { on: "n3", ...notReady }),
      backend("d", ["10.244.4.5"], { on: "n4" }),
      backend("e", ["10.244.1.6"], { meta: { deletionTimestamp: NOW }, ...notReady }),
    ];
    const { backends } = await reportOn(objects, EXPLAIN);
    assert.deepEqual(
      backends.map(({ pod, nodeTrouble }) => `${pod}: ${nodeTrouble?.replace(/(:| since).*/, "")}`),
      [
        "b: node n1 is dead or cut off",
        "c: node n3 has not been Ready",
        "d: node n4 was not found",
        "e: node n1 is dead or cut off",
        "a: undefined",
      ],
    );
    assert.match(await text(objects), /2 of them are on a dead node/);
  });

  it("explains a missing family only to a Service that has that family", async () => {
    const objects = [single(), dual, backend("a", ["10.244.1.5"])];
    assert.match(await text([...objects, selecting()]), UNRELATED);
    const output = await text([...objects, bothFamilies]);
    assert.match(output, /! warning node-cidr-family-missing on its node[^]*drain node n1/);
    assert.doesNotMatch(output, /No bearing/);
  });

  it("explains a node's finding that bears on only one of its backends", async () => {
    const onHost = backend("z", ["192.0.2.1"], { hostNetwork: true });
    assert.match(await text([single(), dual, bothFamilies, backend("a", ["10.244.1.5"]), onHost]), /drain node n1/);
  });
});
