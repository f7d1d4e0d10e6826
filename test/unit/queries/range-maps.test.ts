import assert from "node:assert/strict";
import fc from "fast-check";
import { parseCIDROrIP, parseSpan } from "../../../src/address/span.ts";
import { planOfEvaluation } from "../../../src/queries/ranges/index.ts";
import { withMaps } from "../../../src/queries/ranges/maps/index.ts";
import { holds } from "../../support/arbitraries.ts";
import { assertRefused, cli, cliOn } from "../../support/cli.ts";
import { faultyCluster, fullCalicoPool } from "../../support/faulty-clusters.ts";
import { balanced, metalLBPool, speaker } from "../../support/networks.ts";
import { flannelNode, node, NOW, pod, service, serviceCIDR } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

/** A file is judged as of its newest timestamp, so this object makes the others old. */
const clock = { apiVersion: "v1", kind: "Namespace", metadata: { name: "clock", creationTimestamp: NOW } };

/** Each cell of a page's maps, as its classes and its details. */
async function cellsIn(objects, ...argv) {
  const { stdout } = await cliOn([...objects, clock], [...argv, "-o", "html"]);
  return [...stdout.matchAll(/<i class="([^"]*)" role="img" aria-label="([^"]*)"/g)].map(
    ([, classes, details]) => `${classes}: ${details}`,
  );
}
const inUse = (cells) => cells.filter((cell) => !cell.startsWith("free:"));

describe("the maps of an address plan", () => {
  for (const command of ["all", "ranges"]) {
    it(`mark overlaps and faulty nodes in ${command}`, async () => {
      assert.deepEqual(inUse(await cellsIn(faultyCluster(), command, "--cluster-cidr=10.244.0.0/16")), [
        "u3: 10.244.1.0/24, node n1: 151 of 253 used",
        "u0 overlap: 10.244.2.0/24, node n2: 0 of 253 used; overlaps 10.244.2.0/24 (node n3); has node-cidr-overlap",
        "u0 overlap: 10.244.2.0/24, node n3: 0 of 253 used; overlaps 10.244.2.0/24 (node n2); has node-cidr-overlap",
        "u0 fault: 10.244.4.0/24, node n4: 0 of 253 used; has node-ip-unmatched",
        "held: 10.96.0.5: service shop/web",
      ]);
    });
  }

  it("mark leaked addresses, and the blocks of a node that is gone", async () => {
    const cells = await cellsIn(fullCalicoPool(), "ranges", "--complete");
    assert.deepEqual([cells.length, cells[0]], [16, "u5: 10.244.0.0/26, node n1: 64 of 64 used"]);
    assert.deepEqual(
      cells.filter((cell) => cell.includes(" leak:")),
      [
        "u4 leak: 10.244.0.128/26, node n2: 60 of 64 used; 31 leaked",
        "u5 leak: 10.244.2.64/26, node n5: 64 of 64 used; 18 leaked",
        "u1 leak: 10.244.3.128/26, node n8: 1 of 64 used; the node is gone; 1 leaked",
        "u1 leak: 10.244.3.192/26, node n8: 1 of 64 used; the node is gone; 1 leaked",
      ],
    );
  });

  it("mark the free cells that a reserved network overlaps", async () => {
    const flags = ["--cluster-cidr=10.244.0.0/22", "--reserved=vpn=10.244.2.0/24"];
    assert.deepEqual(await cellsIn([flannelNode("n1", ["10.244.1.0/24"])], "ranges", ...flags), [
      "free: 10.244.0.0/24: free",
      "uncounted: 10.244.1.0/24, node n1: not counted",
      "free overlap: 10.244.2.0/24: free; overlaps 10.244.2.0/24 (reserved for vpn)",
      "free: 10.244.3.0/24: free",
    ]);
  });

  it("draw free cells in a row as one, in a range that has very many", async () => {
    const objects = [flannelNode("n1", ["fd00:244:0:1::/64"]), pod("a", ["fd00:244:0:1::5"])];
    assert.deepEqual(await cellsIn(objects, "ranges", "--cluster-cidr=fd00:244::/48"), [
      "free: fd00:244::/64: free",
      "u1: fd00:244:0:1::/64, node n1: 1 of (2^64-2) used",
      "gap: fd00:244:0:2::-fd00:244:0:ffff:ffff:ffff:ffff:ffff: 65,534 free cells",
    ]);
  });

  it("draw the nodes' ranges even if the cluster CIDR is unknown", async () => {
    const objects = [
      flannelNode("n2", ["10.244.9.0/24"]),
      flannelNode("n1", ["10.244.1.0/24"]),
      pod("a", ["10.244.1.5"]),
    ];
    assert.deepEqual(await cellsIn(objects, "ranges"), [
      "u1: 10.244.1.0/24, node n1: 1 of 253 used",
      "u0: 10.244.9.0/24, node n2: 0 of 253 used",
    ]);
  });

  it("draw a load balancer's pool that is no CIDR, address by address", async () => {
    const objects = [
      node("n1"),
      speaker(),
      metalLBPool("lan", ["192.0.2.239-192.0.2.241"]),
      balanced("door", "192.0.2.240"),
    ];
    assert.deepEqual(await cellsIn(objects, "pools"), [
      "free: 192.0.2.239: free",
      "held: 192.0.2.240: service default/door",
      "free: 192.0.2.241: free",
    ]);
  });

  it("do not draw a range as free if what uses it was not read", async () => {
    assert.deepEqual(await cellsIn([node("n1")], "ranges", "--service-cidr=10.96.0.0/24"), []);
  });

  it("cover each range without holes, and count each of its addresses once", () => {
    const octets = fc.uniqueArray(fc.integer({ min: 1, max: 254 }), { maxLength: 8 });
    holds(fc.integer({ min: 8, max: 24 }), octets, octets, (length, hosts, blocks) => {
      const cluster = snapshotOf([
        serviceCIDR([`10.0.0.0/${length}`]),
        service("headless", ["None"]),
        ...hosts.map((host) => service(`s${host}`, [`10.0.0.${host}`])),
        ...blocks.map((block) => flannelNode(`n${block}`, [`11.0.${block}.0/${24 + (block % 3)}`])),
      ]).replacing([], { clusterCIDRs: [parseCIDROrIP(`11.0.0.0/${Math.min(length, 16)}`)] });
      const report = { origin: { files: [] }, asOf: 0 };
      const { maps } = withMaps(planOfEvaluation({ report, cluster }), cluster);
      for (const { range, cells } of maps.filter((map) => map.cells.length > 0)) {
        let next = parseSpan(range.cidr).first;
        for (const { addresses } of cells) {
          const { first, last } = parseSpan(addresses) ?? parseCIDROrIP(addresses);
          assert.equal(first, next);
          next = last + 1n;
        }
        assert.equal(next, parseSpan(range.cidr).last + 1n);
      }
      const { cells } = maps.find(({ range }) => range.type === "service");
      assert.equal(
        cells.reduce((sum, { used }) => sum + used, 0n),
        BigInt(hosts.length),
      );
    });
  });

  it("are not drawn for --free", async () => {
    assertRefused(
      await cli(["ranges", "--free=/16", "--within=10.0.0.0/8", "-o", "html"]),
      /--free does not go with -o html/,
    );
  });
});

describe("the HTML page of an input that shows little", () => {
  const pageOf = async (objects, command) => (await cliOn([...objects, clock], [command, "-o", "html"])).stdout;
  const bannerIn = (page) => /<p class="banner (\w+)"><span.*?span>(.*?)<\/p>/.exec(page).slice(1).join(": ");

  it("has no tick if nothing was judged", async () => {
    const page = await pageOf([serviceCIDR(["10.96.0.0/24"]), service("web", ["10.96.0.5"])], "ranges");
    assert.match(bannerIn(page), /^partial: No objects inspected: nothing was judged\./);
  });

  it("has no tick if a whole kind of rule was not checked", async () => {
    assert.match(bannerIn(await pageOf([node("n1")], "nodes")), /^ok: /);
    assert.match(bannerIn(await pageOf([node("n1")], "all")), /^partial: .* The pod-\* and service-\* rules lacked/);
  });

  it("has a map for each family of the nodes' ranges", async () => {
    const page = await pageOf(
      [node("n1", undefined, { spec: { podCIDRs: ["10.244.1.0/24", "fd00:244::/64"] } })],
      "ranges",
    );
    assert.deepEqual(page.match(/Nodes' IPv. ranges/g), ["Nodes' IPv4 ranges", "Nodes' IPv6 ranges"]);
  });
});
