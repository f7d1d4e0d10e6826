import assert from "node:assert/strict";
import fc from "fast-check";
import { parseCIDR } from "../../../src/address/cidr.ts";
import { fromNumber, parseIP, texts, toAddress } from "../../../src/address/ip.ts";
import { hostIPs } from "../../../src/replay/kubelet/host-ips.ts";
import { parseLabelSelector } from "../../../src/replay/apiserver/label-selector.ts";
import { matchNodeIPs, parseNodeIPAnnotation, parseNodeIPFlag } from "../../../src/replay/kubelet/node-ip.ts";
import { sortPodIPs } from "../../../src/replay/kubelet/pod-ips.ts";
import { firstServiceIP, isAllocatable } from "../../../src/replay/apiserver/service-allocation.ts";
import { holds, ip, nodeAddresses } from "../../support/arbitraries.ts";

const addresses = (...entries) =>
  entries.map((entry) => ({ type: entry.split(" ")[0], ...toAddress(entry.split(" ")[1]) }));

describe("host IPs", () => {
  it("takes an InternalIP before an earlier ExternalIP, and an ExternalIP as the second family", () => {
    const node = addresses(
      "ExternalIP 203.0.113.7",
      "InternalIP junk",
      "InternalIP fd00::2",
      "InternalIP fd00::1",
      "Hostname 10.0.0.1",
    );
    assert.deepEqual(texts(hostIPs(node)), ["fd00::2", "203.0.113.7"]);
  });

  it("has one IP of each family that the node has, wherever the types stand", () => {
    holds(nodeAddresses, (all) => {
      const families = new Set(all.flatMap(({ type, ip }) => (ip && type !== "Hostname" ? ip.family : [])));
      assert.deepEqual(
        hostIPs(all)
          .map(({ family }) => family)
          .sort(),
        [...families].sort(),
      );
      assert.deepEqual(hostIPs(all.toSorted((a, b) => a.type.localeCompare(b.type))), hostIPs(all));
    });
  });
});

describe("pod IP sorting", () => {
  it("keeps the first IP of each family, the preferred one ahead, and is then stable", () => {
    holds(fc.array(ip), fc.constantFrom("IPv4", "IPv6"), (ips, preferred) => {
      const sorted = sortPodIPs(ips, preferred);
      const firsts = ips.filter(({ family }, index) => ips.findIndex((other) => other.family === family) === index);
      assert.deepEqual(texts(sorted).sort(), texts(firsts).sort());
      if (sorted.length === 2) assert.equal(sorted[0].family, preferred);
      assert.deepEqual(sortPodIPs(sorted, preferred), sorted);
    });
  });
});

describe("node-ip matching", () => {
  it("forgives spaces and junk in the flag, but not in the annotation", () => {
    assert.deepEqual(texts(parseNodeIPFlag("fd00::1, junk, 10.0.0.1").ips), ["fd00::1", "10.0.0.1"]);
    assert.deepEqual(parseNodeIPAnnotation("fd00::1, 10.0.0.1"), { fault: "unparsable", piece: " 10.0.0.1" });
  });

  it("drops the other family of a type that a single IP matches", () => {
    const cloud = addresses("Hostname n1", "InternalIP fd00::1", "ExternalIP 203.0.113.7", "InternalIP 10.0.0.1");
    assert.deepEqual(texts(matchNodeIPs([parseIP("10.0.0.1")], cloud).addresses), ["10.0.0.1", "n1", "203.0.113.7"]);
  });

  it("leads with the node IP, loses no type, and changes nothing the second time", () => {
    holds(
      fc.uniqueArray(ip, { minLength: 1, maxLength: 2, selector: ({ family }) => family }),
      nodeAddresses,
      (nodeIPs, cloud) => {
        const match = matchNodeIPs(nodeIPs, cloud);
        const absent = nodeIPs.filter(({ text }) => !texts(cloud).includes(text));
        if (absent.length > 0) return assert.deepEqual(match, { unmatched: absent });
        assert.equal(match.addresses[0].text, nodeIPs[0].text);
        assert.deepEqual(new Set(match.addresses.map(({ type }) => type)), new Set(cloud.map(({ type }) => type)));
        assert.deepEqual(matchNodeIPs(nodeIPs, match.addresses), match);
      },
    );
  });
});

describe("Service allocation", () => {
  it("offers all of a range but its network address and, in IPv4, its broadcast address", () => {
    holds(
      fc.constantFrom(["10.96.0.0", 32, 2], ["fd00:96::", 128, 1]),
      fc.integer({ min: 2, max: 5 }),
      ([base, bits, reserved], hostBits) => {
        const range = parseCIDR(`${base}/${bits - hostBits}`);
        const around = Array.from({ length: 40 }, (_, index) =>
          fromNumber(range.family, range.first + BigInt(index - 3)),
        );
        const offered = around.filter((candidate) => isAllocatable(range, candidate));
        assert.equal(offered.length, 2 ** hostBits - reserved);
        assert.deepEqual(offered[0], firstServiceIP(range));
      },
    );
  });
});

describe("label selectors", () => {
  const word = fc.constantFrom("a", "b", "in", "constructor");
  const labels = fc.dictionary(word, word, { noNullPrototype: true });

  it("makes each operator the opposite of its negation", () => {
    holds(word, word, labels, (key, value, held) => {
      const matches = (text) => parseLabelSelector(text)(held);
      assert.equal(matches(key), Object.hasOwn(held, key));
      assert.equal(matches(`${key}=${value}`), held[key] === value);
      assert.notEqual(matches(`${key}==${value}`), matches(`${key} != ${value}`));
      assert.notEqual(matches(`${key} in (${value},z)`), matches(`${key} notin (z, ${value})`));
      assert.equal(matches(`${key},!${key}`), false);
    });
  });
});
