import assert from "node:assert/strict";
import fc from "fast-check";
import { overlaps } from "../../../src/address/cidr.ts";
import { isWithin, parseSpan } from "../../../src/address/span.ts";
import { overlapsBetween } from "../../../src/queries/ranges/between-clusters.ts";
import { holds } from "../../support/arbitraries.ts";
import { assertRefused, cliOn, parseReport } from "../../support/cli.ts";
import { calicoCluster, calicoPool, ciliumCluster } from "../../support/networks.ts";
import { dualStackHeadless, flannelNode, node, pod, service, serviceCIDR } from "../../support/objects.ts";

const plan = async (objects, ...args) => parseReport(await cliOn(objects, ["ranges", ...args, "-ojson"]));
const text = async (objects, ...args) => (await cliOn(objects, ["ranges", ...args])).stdout;

describe("ranges --free", () => {
  const FREE = ["--free=/16", "--within=10.0.0.0/8"];

  it("avoids every range, every address in use and the reserved networks", async () => {
    const objects = [
      flannelNode("n1", ["10.0.1.0/24"], { addresses: ["10.1.0.1"] }),
      pod("stray", ["10.3.0.5"]),
      service("web", ["10.4.0.5"], { externalIPs: ["10.5.0.5"] }),
      serviceCIDR(["10.4.0.0/24"]),
    ];
    const { free, unknownRanges } = await plan(
      objects,
      ...FREE,
      "--reserved=vpn=10.6.0.0/15",
      "--cluster-cidr=10.0.0.0/16",
    );
    assert.deepEqual(free, ["10.2.0.0/16", "10.8.0.0/16", "10.9.0.0/16", "10.10.0.0/16", "10.11.0.0/16"]);
    assert.deepEqual(unknownRanges, []);
  });

  it("avoids a pool that serves no pod yet", async () => {
    const objects = [...calicoCluster(), calicoPool("next", "10.0.0.0/16", { disabled: true })];
    assert.equal((await plan(objects, ...FREE, "--allow-partial")).free[0], "10.1.0.0/16");
  });

  it("calls no block free while a range is unknown", async () => {
    const { code, stdout, stderr } = await cliOn([node("n1")], ["ranges", ...FREE]);
    assert.equal(code, 3);
    assert.match(
      stdout,
      /^No \/16 of 10.0.0.0\/8 is known to be free:[^]*holds no pods[^]*Service range is unknown[^]*cluster CIDR is unknown/,
    );
    assert.doesNotMatch(stdout, /\.0\/16/);
    assert.match(stderr, /--allow-partial/);
    assert.deepEqual((await plan([node("n1")], ...FREE)).free, []);
  });

  it("gives the blocks that overlap nothing known with --allow-partial", async () => {
    const { code, stdout } = await cliOn([node("n1")], ["ranges", ...FREE, "--allow-partial"]);
    assert.equal(code, 0);
    assert.match(stdout, /overlap nothing known:\n +10.0.0.0\/16$[^]*Service range is unknown/m);
  });

  it("says so if no block is free", async () => {
    assert.equal(await text([node("n1")], "--free=24", "--within=192.0.2.0/24"), "No /24 is free in 192.0.2.0/24.\n");
  });

  it("adds no field unless it is given", async () => assert.equal("free" in (await plan([node("n1")])), false));

  const REFUSED = {
    "--free=/16": /--free and --within go together/,
    "--within=10.0.0.0/8": /--free and --within go together/,
    "--free=/7 --within=10.0.0.0/8": /holds no \/7\n.*from \/8 to \/32/,
    "--free=/64 --within=10.0.0.0/8": /holds no \/64/,
    "--free=big --within=10.0.0.0/8": /invalid value "big" for --free/,
    "--reserved=10.8.0.0/16": /NAME=CIDR/,
    "--reserved=vpn=10.8.0.0": /NAME=CIDR/,
  };
  for (const [words, message] of Object.entries(REFUSED))
    it(`refuses ${words}`, async () =>
      assertRefused(await cliOn([node("n1")], ["ranges", ...words.split(" ")]), message));
});

describe("ranges --reserved", () => {
  it("marks the widest range that overlaps the network", async () => {
    const objects = [flannelNode("n1", ["10.244.1.0/24"])];
    const marked = async (...args) =>
      (await plan(objects, "--reserved=vpn=10.0.0.0/8", ...args)).ranges.flatMap(({ cidr, overlaps: others }) =>
        others.map(({ type, name }) => `${cidr} ${type} ${name}`),
      );
    assert.deepEqual(await marked(), ["10.244.1.0/24 reserved vpn"]);
    assert.deepEqual(await marked("--cluster-cidr=10.244.0.0/16"), ["10.244.0.0/16 reserved vpn"]);
  });
});

describe("the overlaps between clusters", () => {
  const resultOf = (context, ranges, more = {}) => ({ context, value: { ranges, podCIDRs: "used", ...more } });
  const ofNode = (cidr) => ({ cidr, type: "pod", node: "n1" });
  const shared = (...results) => overlapsBetween(results).map(({ cidr }) => cidr);

  it("puts two ranges of different clusters in one entry exactly if they overlap", () => {
    const range = fc
      .tuple(fc.nat(40), fc.nat(12))
      .map(([first, width]) => ({ addresses: `10.0.0.${first}-10.0.0.${first + width}` }));
    const ranges = fc.uniqueArray(range, { selector: ({ addresses }) => addresses, maxLength: 4 });
    holds(fc.array(ranges, { maxLength: 4 }), (clusters) => {
      const entries = overlapsBetween(clusters.map((each, index) => resultOf(`c${index}`, each)));
      const all = clusters.flatMap((each, index) =>
        each.map((one) => ({ index, one, span: parseSpan(one.addresses) })),
      );
      for (const a of all) {
        for (const b of all.filter(({ index }) => index > a.index)) {
          const together = entries.some((entry) =>
            [a, b].every(({ one }) => entry.ranges.some((member) => member.range === one)),
          );
          assert.equal(together, overlaps(a.span, b.span));
        }
      }
      for (const { cidr, addresses = cidr, ranges: members } of entries) {
        assert.ok(new Set(members.map(({ context }) => context)).size > 1);
        assert.ok(members.every((member) => isWithin(parseSpan(addresses), parseSpan(member.range.addresses))));
      }
    });
  });

  it("goes by a node's range only where the cluster shows no wider one, and the CNI uses it", () => {
    const whole = [{ cidr: "10.244.0.0/16", type: "cluster" }, ofNode("10.244.1.0/24")];
    const managed = [ofNode("10.244.7.0/24")];
    assert.deepEqual(shared(resultOf("a", whole), resultOf("b", whole)), ["10.244.0.0/16"]);
    assert.deepEqual(shared(resultOf("a", whole), resultOf("b", managed)), ["10.244.7.0/24"]);
    assert.deepEqual(shared(resultOf("a", whole), resultOf("b", managed, { podCIDRs: "ignored" })), []);
  });
});

describe("the steps of a conversion to dual stack", () => {
  /** A cluster on which the first `done` steps have been taken. */
  function converted(done) {
    const upTo = (step, pair) => pair.slice(0, done >= step ? 2 : 1);
    const objects = [
      serviceCIDR(upTo(1, ["10.96.0.0/16", "fd00:96::/112"])),
      flannelNode("n1", upTo(4, ["10.244.1.0/24", "fd00:244:0:1::/64"]), {
        addresses: upTo(3, ["192.0.2.1", "2001:db8::1"]),
      }),
      pod("web", upTo(5, ["10.244.1.2", "fd00:244:0:1::2"])),
      pod("proxy", ["192.0.2.1"], { hostNetwork: true }),
      service("web", upTo(6, ["10.96.0.5", "fd00:96::5"])),
      service("kubernetes", ["10.96.0.1"]),
    ];
    return [objects, `--cluster-cidr=${upTo(2, ["10.244.0.0/16", "fd00:244::/56"])}`];
  }
  const STEPS = ["service-range", "cluster-cidr", "node-addresses", "node-ranges", "pods", "services"];
  const states = async (...args) => (await plan(...args)).dualStack.steps.map(({ state }) => state).join(" ");

  for (let done = 0; done <= STEPS.length; done++) {
    it(`has ${STEPS[done] ?? "nothing"} next after ${done} of them`, async () => {
      const { steps, next } = (await plan(...converted(done))).dualStack;
      assert.equal(next, STEPS[done]);
      assert.deepEqual(
        steps.map(({ id, state }) => [id, state]),
        STEPS.map((id, index) => [id, index < done ? "done" : "to-do"]),
      );
    });
  }

  it("are printed once it has begun, or with -o wide", async () => {
    assert.match(
      await text(...converted(2)),
      /steps done: Service range, cluster CIDR\.\nNext: nodes' addresses \(0 of 1\)/,
    );
    assert.match(await text(...converted(6)), /Dual stack: every step is done/);
    assert.match(await text(...converted(0), "-owide"), /steps done: none\.\nNext: Service range/);
    const singleStack = [
      flannelNode("n1", ["10.244.1.0/24"], { addresses: ["192.0.2.1", "2001:db8::1"] }),
      dualStackHeadless("db"),
    ];
    assert.doesNotMatch(await text(singleStack), /Dual stack/);
  });

  it("are unknown where the ranges are hidden, unless later steps prove them", async () => {
    const hidden = (done) => converted(done)[0].filter(({ kind }) => kind !== "ServiceCIDR");
    assert.equal(await states(hidden(3)), "unknown unknown done to-do to-do to-do");
    assert.equal(await states(hidden(6)), "done done done done done done");
    // A CNI can give pods a second family of its own, which says nothing of --cluster-cidr.
    const podsOnly = [flannelNode("n1", ["10.244.1.0/24"]), pod("web", ["10.244.1.2", "fd00:9::2"])];
    assert.equal(await states(podsOnly), "unknown unknown to-do to-do done unknown");
  });

  it("are unknown where the addresses are redacted", async () => {
    const objects = [node("n1", ["***HIDDEN***"]), pod("web", ["***HIDDEN***"]), service("kubernetes", ["10.96.0.1"])];
    assert.equal(await states(objects), "unknown unknown unknown unknown unknown not-needed");
  });

  it("go by the CNI's own plan where it ignores podCIDRs", async () => {
    assert.equal(await states(calicoCluster()), "unknown to-do to-do not-needed to-do unknown");
    assert.match(await states([...calicoCluster(), calicoPool("six", "fd00:244::/56")]), /^unknown done /);
    assert.equal(await states(ciliumCluster()), "unknown to-do to-do to-do to-do unknown");
  });
});
