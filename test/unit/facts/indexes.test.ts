import assert from "node:assert/strict";
import fc from "fast-check";
import { AddressIndex } from "../../../src/address/address-index.ts";
import { CIDRMap } from "../../../src/address/cidr-map.ts";
import { contains, overlaps, parseCIDR } from "../../../src/address/cidr.ts";
import { parseIP, texts, toNumber } from "../../../src/address/ip.ts";
import { SpanIndex } from "../../../src/address/span-index.ts";
import { parseSpan } from "../../../src/address/span.ts";
import { overlapsOf } from "../../../src/facts/nodes/pod-cidrs.ts";
import { selectedPods } from "../../../src/facts/services/selection.ts";
import { parseQuantity } from "../../../src/replay/apiserver/quantity.ts";
import { selects } from "../../../src/replay/controllers/endpoints.ts";
import { Node, podCIDRsOf } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { Service } from "../../../src/resources/core/service.ts";
import { holds } from "../../support/arbitraries.ts";
import { node, pod, podCIDRs, service } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const address = fc.tuple(fc.boolean(), fc.nat(63)).map(([v4, n]) => (v4 ? `10.0.0.${n}` : `fd00::${n.toString(16)}`));
const cidrText = fc.tuple(address, fc.nat(7)).map(([ip, bits]) => `${ip}/${(ip.includes(":") ? 128 : 32) - bits}`);

describe("each index agrees with a search of everything", () => {
  it("for the CIDRs that contain an IP", () => {
    holds(fc.array(cidrText.map(parseCIDR)), address.map(parseIP), (cidrs, ip) => {
      const map = new CIDRMap();
      for (const cidr of cidrs) map.set(cidr, cidr.text);
      assert.deepEqual(new Set(map.containing(ip)), new Set(texts(cidrs.filter((cidr) => contains(cidr, ip)))));
    });
  });

  it("for the first span that holds one of some IPs", () => {
    const ends = fc.tuple(fc.nat(40), fc.nat(23)).map(([first, more]) => `10.0.0.${first}-10.0.0.${first + more}`);
    holds(fc.array(fc.oneof(cidrText, ends).map(parseSpan)), fc.array(address.map(parseIP)), (spans, ips) => {
      const items = spans.map((span) => ({ span }));
      const expected = items.find(({ span }) => ips.some((ip) => contains(span, ip)));
      assert.equal(new SpanIndex(items).firstWith(ips), expected);
    });
  });

  it("for the distinct addresses in a range", () => {
    holds(fc.array(address.map(parseIP), { size: "medium" }), cidrText.map(parseCIDR), (ips, cidr) => {
      const items = ips.map((ip, place) => ({ ip, place, family: ip.family, value: toNumber(ip) }));
      const expected = items
        .filter(({ ip, place }) => contains(cidr, ip) && texts(ips).indexOf(ip.text) === place)
        .sort((a, b) => Number(a.value - b.value));
      assert.deepEqual(new AddressIndex(items).within(cidr), expected);
    });
  });

  it("for overlapping podCIDRs", () => {
    holds(fc.array(cidrText), (cidrs) => {
      const cluster = snapshotOf(cidrs.map((cidr, index) => node(`n${index}`, [], { spec: podCIDRs(cidr) })));
      for (const own of cluster.all(Node)) {
        const expected = cluster
          .all(Node)
          .filter((other) => other !== own && overlaps(podCIDRsOf(own)[0], podCIDRsOf(other)[0]));
        const [{ others = [], count = 0 } = {}] = overlapsOf(own, cluster);
        assert.deepEqual([new Set(others), count], [new Set(expected), expected.length]);
      }
    });
  });

  it("for the pods that a Service selects", () => {
    const labels = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("", "1"), { noNullPrototype: true });
    holds(fc.array(labels), fc.array(labels), (podLabels, selectors) => {
      const cluster = snapshotOf([
        ...selectors.map((selector, index) => service(`s${index}`, [], { selector })),
        ...podLabels.map((each, index) => pod(`p${index}`, [], { labels: each })),
      ]);
      const names = (pods) => pods.map(({ name }) => name).sort();
      for (const own of cluster.all(Service))
        assert.deepEqual(
          names(selectedPods(own, cluster)),
          names(cluster.all(Pod).filter((each) => selects(own, each))),
        );
    });
  });
});

describe("a quantity", () => {
  it("has one value however it is written", () => {
    holds(fc.bigInt({ min: 0n, max: 10n ** 12n }), (n) => {
      for (const text of [`${n}k`, `${n}e3`, `${n}E+3`, `${n}000.0`, `+0${n}000000m`])
        assert.equal(parseQuantity(text), n * 1000n);
      assert.equal(parseQuantity(`${n}Ki`), n * 1024n);
      assert.equal(parseQuantity(`-${n}.001`), -n - 1n);
    });
  });

  it("is read from any text without an error", () => {
    holds(fc.string({ unit: fc.constantFrom(..."019.+-eEkKiM ") }), (text) => {
      const isQuantity = /^[-+]?\d*\.?\d*([eE][-+]?\d+|[kME]|[KME]i)?$/.test(text) && text !== "";
      assert.equal(typeof parseQuantity(text), isQuantity ? "bigint" : "undefined");
    });
  });
});
