import assert from "node:assert/strict";
import fc from "fast-check";
import { overlaps, parseCIDR } from "../../../src/address/cidr.ts";
import { blockCount } from "../../../src/replay/controllers/node-cidrs.ts";
import { SEED } from "../../support/arbitraries.ts";
import { assertRefused, cliOn, nameOf, parseReport } from "../../support/cli.ts";
import {
  endpoint,
  externalName,
  flannelNode,
  ipAddress,
  node,
  pod,
  podCIDRs,
  service,
  serviceCIDR,
  slice,
} from "../../support/objects.ts";

const answer = async (objects, ...args) => parseReport(await cliOn(objects, [...args, "-ojson"]));
const text = async (objects, ...args) => (await cliOn(objects, args, { columns: 80 })).stdout;

const CLUSTER = [
  flannelNode("n1", ["10.244.1.0/29", "fd00:1::/64"], { addresses: ["192.0.2.1", "2001:db8::1"] }),
  flannelNode("n2", ["10.244.2.0/24"]),
  pod("shop/web", ["10.244.1.5", "fd00:1::5"]),
  pod("db", ["10.244.1.6"]),
  pod("job", ["10.244.1.5"], { status: { phase: "Succeeded" } }),
  pod("agent", ["192.0.2.1"], { hostNetwork: true }),
  service(
    "shop/web",
    ["10.96.0.5", "fd00:96::5"],
    { externalIPs: ["192.0.2.1"] },
    { status: { loadBalancer: { ingress: [{ ip: "203.0.113.9" }] } } },
  ),
  externalName("outside"),
  slice("shop/web", [endpoint("10.244.1.5", "web")]),
  ipAddress("10.96.0.5", "shop/web"),
  ipAddress("10.96.0.6", "gone"),
  serviceCIDR(["10.96.0.0/24", "fd00:96::/48"]),
];

describe("ip", () => {
  const found = async (...args) => {
    const { code, holders, formerHolders, endpoints, ranges } = await answer(CLUSTER, "ip", ...args);
    const named = (all) => all.map(({ object, role }) => `${nameOf(object)} ${role}`).join(", ");
    assert.equal(code, 0);
    return [named(holders), named(formerHolders), named(endpoints), ranges.map(({ cidr }) => cidr).join()].join("; ");
  };
  const LOOKUPS = {
    "10.244.1.5": "shop/web pod IP; job pod IP; shop/web ready; 10.244.1.0/29",
    "010.244.001.005": "shop/web pod IP; job pod IP; shop/web ready; 10.244.1.0/29",
    "::ffff:10.244.1.5": "shop/web pod IP; job pod IP; shop/web ready; 10.244.1.0/29",
    "FD00:0001:0::5": "shop/web pod IP; ; ; fd00:1::/64",
    "192.0.2.1": "n1 InternalIP, agent hostNetwork, shop/web external IP; ; ; ",
    "203.0.113.9": "shop/web load balancer; ; ; ",
    "10.96.0.7/24": "shop/web ClusterIP, 10.96.0.6 allocation; ; ; 10.96.0.0/24",
    "10.244.1.5 -n default": "; job pod IP; ; 10.244.1.0/29",
    "8.8.8.8": "; ; ; ",
  };
  for (const [words, expected] of Object.entries(LOOKUPS))
    it(`finds ${words}`, async () => assert.equal(await found(...words.split(" ")), expected));

  it("says what it could not search", async () => {
    assert.match(
      await text([pod("a", ["***HIDDEN***"])], "ip", "10.0.0.1"),
      /^Nothing that was read holds[^]*Not searched: the input holds no nodes[^]*redacted/,
    );
  });

  it("refuses a bad address", async () => {
    for (const bad of ["10.1", "10.0.0.256", "10.0.0.1:65536", "fd00::1::2", "10.0.0.0/33", "web", ""])
      assertRefused(await cliOn(CLUSTER, ["ip", bad]), /is no IP address or CIDR/);
    assertRefused(await cliOn(CLUSTER, ["ip"]), /needs an address/);
  });
});

describe("ranges", () => {
  const usage = ({ ranges }) =>
    ranges.map(
      ({ cidr, used, total, unit, overlaps }) => `${cidr} ${used}/${total} ${unit}${overlaps.length > 0 ? " !" : ""}`,
    );

  it("counts each range exactly, fullest first, and the families", async () => {
    const plan = await answer(
      CLUSTER.toSpliced(1, 0, flannelNode("n3", ["10.244.3.0/24"])),
      "ranges",
      "--cluster-cidr=10.244.0.0/20",
    );
    assert.deepEqual(usage(plan), [
      "10.244.1.0/29 2/5 IPs",
      "10.244.0.0/20 3/16 /24",
      "10.96.0.0/24 1/254 IPs",
      `fd00:1::/64 1/${2n ** 64n - 2n} IPs`,
      `fd00:96::/48 1/${2n ** 80n - 1n} IPs`,
      "10.244.3.0/24 0/253 IPs",
      "10.244.2.0/24 0/253 IPs",
    ]);
    assert.deepEqual(plan.families, {
      nodes: { IPv4: 2, IPv6: 0, both: 1, none: 0 },
      podCIDRs: { IPv4: 2, IPv6: 0, both: 1, none: 0 },
      pods: { IPv4: 2, IPv6: 0, both: 1, none: 0 },
      services: { IPv4: 0, IPv6: 0, both: 1, none: 0 },
    });
    assert.match(await text(CLUSTER, "ranges"), /^10.244.1.0\/29 +\[####\.{6}\] +2\/5 +node n1$[^]*1\/\(2\^64-2\)/m);
  });

  it("marks overlaps, and takes a Service range's blocks out of the cluster CIDR", async () => {
    const objects = [
      flannelNode("n1", ["10.0.1.0/24"]),
      flannelNode("n2", ["10.0.1.0/24"]),
      flannelNode("n3", ["10.0.2.0/24"]),
    ];
    const args = ["ranges", "--cluster-cidr=10.0.0.0/16", "--service-cidr=10.0.128.0/17"];
    assert.deepEqual(usage(await answer(objects, ...args)).sort(), [
      "10.0.0.0/16 2/128 /24 !",
      "10.0.1.0/24 undefined/253 IPs !",
      "10.0.1.0/24 undefined/253 IPs !",
      "10.0.128.0/17 undefined/32766 IPs !",
      "10.0.2.0/24 undefined/253 IPs",
    ]);
    assert.match(await text(objects, ...args), /^! 10.0.1.0\/24 \(node n1\) overlaps 10.0.1.0\/24 \(node n2\)/m);
  });

  it("says when the CNI ignores podCIDRs", async () => {
    const objects = [
      node("n1", undefined, { spec: podCIDRs("10.244.1.0/24"), annotations: { "projectcalico.org/IPv4Address": "" } }),
    ];
    assert.equal((await answer(objects, "ranges")).podCIDRs, "ignored");
    assert.match(await text(objects, "ranges"), /^(?![^]*10\.244)[^]*Calico assigns pod IPs without regard/);
  });

  it("stays one screen on 5,000 nodes, which -o wide lists", async function () {
    this.timeout(30_000);
    const nodes = Array.from({ length: 5000 }, (_, n) =>
      flannelNode(
        `ip-10-0-${n}.eu-central-1.compute.internal`,
        [`10.${128 + (n >> 8)}.${n % 256}.0/24`, `fd00:244:1:${(n + 1).toString(16)}::/64`],
        { addresses: ["192.0.2.1"] },
      ),
    );
    const objects = [...nodes, ...CLUSTER.filter(({ kind }) => kind !== "Node")];
    const args = [
      "ranges",
      "--cluster-cidr=10.128.0.0/9,fd00:244:1::/48",
      "--service-cidr=10.128.0.0/12,fd00:96::/112",
    ];
    const lines = (await text(objects, ...args)).trimEnd().split("\n");
    assert.ok(lines.length <= 23 && lines.every((line) => line.length <= 80), lines.join("\n"));
    assert.match(lines.join("\n"), /node ip-10-0-\d+$/m);
    assert.equal((await text(objects, ...args, "-owide")).match(/^\S+( !)? +\[/gm).length, 10_004);
  });

  it("counts blocks as listing them would", () => {
    const cidr = fc
      .tuple(fc.nat(255), fc.integer({ min: 22, max: 32 }))
      .map(([host, length]) => parseCIDR(`10.0.0.${host}/${length}`));
    const range = parseCIDR("10.0.0.0/25");
    const blocks = Array.from({ length: 16 }, (_, n) => parseCIDR(`10.0.0.${n * 8}/29`));
    const property = fc.property(fc.array(cidr), (taken) => {
      assert.equal(
        Number(blockCount(range, 29, taken)),
        blocks.filter((block) => taken.some((each) => overlaps(each, block))).length,
      );
    });
    fc.assert(property, { seed: SEED });
  });
});
