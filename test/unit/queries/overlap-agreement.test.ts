import assert from "node:assert/strict";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { reportOn } from "../../support/cli.ts";
import { answerOn } from "../../support/network-tables.ts";
import {
  advertisement,
  balanced,
  calicoCluster,
  calicoPool,
  ciliumBalancerPool,
  metalLBPool,
  speaker,
} from "../../support/networks.ts";
import { flannelNode, node, serviceCIDR } from "../../support/objects.ts";

// Each object has one range, and all lie so close together that many overlap.
const cidr = fc.tuple(fc.nat(7), fc.constantFrom(21, 22, 23, 24)).map(([third, length]) => {
  const size = 2 ** (24 - length);
  return `10.244.${third - (third % size)}.0/${length}`;
});
const cidrs = fc.uniqueArray(cidr, { maxLength: 2 });
const clusters = fc.record({
  hasCalico: fc.boolean(),
  services: cidrs,
  calico: cidrs,
  metalLB: cidrs,
  cilium: cidrs,
  held: fc.uniqueArray(fc.nat(7), { maxLength: 2 }),
  reserved: cidrs,
});

function objectsOf({ hasCalico, services, calico, metalLB, cilium, held }) {
  const ofCalico = [...calicoCluster(), ...calico.map((range, n) => calicoPool(`calico-${n}`, range))];
  return [
    ...(hasCalico ? ofCalico : [flannelNode("n1", ["10.244.1.0/24"])]),
    speaker(),
    advertisement(),
    ...services.map((range, n) => serviceCIDR([range], `services-${n}`)),
    ...metalLB.map((range, n) => metalLBPool(`metallb-${n}`, [range])),
    ...cilium.map((range, n) => ciliumBalancerPool(`cilium-${n}`, [{ cidr: range }])),
    ...held.map((third) => balanced(`web-${third}`, `10.244.${third}.9`)),
  ];
}

const pair = (one, other) => [one, other].sort().join(" and ");
const sorted = (pairs) => [...new Set(pairs)].sort();

describe("ranges and pools", () => {
  it("accept nested ServiceCIDRs alike", async () => {
    const objects = [node("n1"), serviceCIDR(["10.96.0.0/16"]), serviceCIDR(["10.96.0.0/12"], "wider")];
    const { ranges } = await answerOn(objects, "ranges");
    assert.deepEqual(
      ranges.map(({ overlaps }) => overlaps),
      [[], []],
    );
    assert.deepEqual((await reportOn(objects, ["pools"])).findings, []);
  });

  it("agree on which ranges overlap", async function () {
    this.timeout(60_000);
    let overlapCount = 0;
    const property = fc.asyncProperty(clusters, async (cluster) => {
      const objects = objectsOf(cluster);
      const args = cluster.reserved.map((range, n) => `--reserved=net${n}=${range}`);
      const { ranges } = await answerOn(objects, "ranges", ...args);
      const marked = ranges.flatMap((range) => range.overlaps.map((other) => pair(range.cidr, other.cidr)));

      const reported = [];
      for (const rule of ["pool-overlap", "pool-invalid"]) {
        const { findings } = await reportOn(objects, ["pools", "--rule", rule, ...args]);
        for (const { message } of findings) {
          // A long list is cut short.
          fc.pre(!/\d more/.test(message));
          const [own, ...others] = message.match(/[\d.]+\/\d+/g);
          reported.push(...others.map((other) => pair(own, other)));
        }
      }
      assert.deepEqual(sorted(marked), sorted(reported));
      overlapCount += marked.length;
    });
    await fc.assert(property, { seed: SEED, numRuns: 60 });
    assert.ok(overlapCount > 100);
  });
});
