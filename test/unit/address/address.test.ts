import assert from "node:assert/strict";
import { isIPv6 } from "node:net";
import fc from "fast-check";
import { contains, parseCIDR, parseCIDRList } from "../../../src/address/cidr.ts";
import { fromNumber, isAmbiguous, localScope, parseIP, toAddress, toNumber } from "../../../src/address/ip.ts";
import { holds, ipLikeText } from "../../support/arbitraries.ts";

describe("reading IPs", () => {
  const readings = {
    "010.001.001.001": "IPv4 10.1.1.1",
    "::ffff:1.2.3.4": "IPv4 1.2.3.4",
    "::FFFF:102:304": "IPv4 1.2.3.4",
    "::1.2.3.4": "IPv6 ::102:304",
    "FD00:0:0:0:0:0:0:00005": "IPv6 fd00::5",
    "1:2:3:4:5:6:7::": "IPv6 1:2:3:4:5:6:7:0",
    "1:0:0:2:0:0:0:3": "IPv6 1:0:0:2::3",
    "::": "IPv6 ::",
  };
  for (const [text, expected] of Object.entries(readings)) {
    it(`reads ${text} as ${expected}`, () => assert.equal(Object.values(parseIP(text)).join(" "), expected));
  }

  it("refuses what only other parsers take", () => {
    const lenient = [
      "10.1",
      "0x0a.0.0.1",
      "167772161",
      "fe80::1%eth0",
      "[::1]",
      "10.0.0.1:80",
      "10.0.0.1/24",
      " 10.0.0.1",
      "10.0.0.1\n",
    ];
    const broken = ["", "256.0.0.1", "1::2::3", ":::", ":1::", "1:2:3:4::5:6:7:8", "10000::", "1.2.3.4::", "١.1.1.1"];
    assert.deepEqual([...lenient, ...broken].filter(parseIP), []);
  });

  it("gives a canonical text that reads back as the same IP", () => {
    holds(ipLikeText, (text) => {
      const ip = parseIP(text);
      fc.pre(ip !== undefined);
      assert.deepEqual(parseIP(ip.text), ip);
      assert.deepEqual(fromNumber(ip.family, toNumber(ip)), ip);
    });
  });

  it("spells IPv6 as the URL standard does", () => {
    holds(fc.ipV6(), (text) => {
      const ip = parseIP(text);
      fc.pre(isIPv6(text) && ip?.family !== "IPv4");
      assert.equal(`[${ip.text}]`, new URL(`http://[${text}]`).host);
    });
  });

  it("never throws", () =>
    holds(fc.string({ unit: "binary" }), (text) => assert.doesNotThrow(() => [parseIP(text), parseCIDR(text)])));

  it("calls only IPv4 ambiguous", () => {
    const candidates = ["10.0.0.1", "10.0.0.01", "::ffff:10.0.0.1", "FD00:0::1", "junk"];
    assert.deepEqual(
      candidates.filter((text) => isAmbiguous(toAddress(text))),
      ["10.0.0.01", "::ffff:10.0.0.1"],
    );
  });

  it("knows which IPs never leave a machine or link", () => {
    const scopes = ["127.3.0.1", "::1", "169.254.1.1", "fe80::1", "0.0.0.0", "::", "0.0.0.1", "10.0.0.1"].map((text) =>
      localScope(parseIP(text)),
    );
    assert.deepEqual(scopes, [
      "loopback",
      "loopback",
      "link-local",
      "link-local",
      "unspecified",
      "unspecified",
      undefined,
      undefined,
    ]);
  });
});

describe("reading CIDRs", () => {
  const readings = {
    "10.96.3.7/16": "10.96.0.0/16",
    "010.096.0.0/012": "10.96.0.0/12",
    "FD00:96::1/112": "fd00:96::/112",
    "::ffff:10.1.2.3/120": "10.1.2.0/24",
    "::ffff:10.1.2.3/64": "::/64",
    "1.2.3.4/0": "0.0.0.0/0",
  };
  for (const [text, expected] of Object.entries(readings)) {
    it(`reads ${text} as ${expected}`, () => assert.equal(parseCIDR(text).text, expected));
  }

  it("refuses a missing or impossible length", () => {
    assert.deepEqual(
      ["10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "::/129", "10.0.0.0/-1", "10.0.0.0/8/8", "10/8"].filter(parseCIDR),
      [],
    );
    assert.equal(parseCIDRList("10.0.0.0/8,nonsense"), undefined);
  });

  it("contains the IPs that share its prefix, and no others", () => {
    const value = fc.bigInt({ min: 0n, max: 2n ** 32n - 1n });
    holds(value, fc.integer({ min: 0, max: 32 }), fc.integer({ min: 0, max: 31 }), (member, length, bit) => {
      const cidr = parseCIDR(`${fromNumber("IPv4", member).text}/${length}`);
      assert.ok(contains(cidr, fromNumber("IPv4", member)));
      assert.equal(contains(cidr, fromNumber("IPv4", member ^ (1n << BigInt(bit)))), bit < 32 - length);
      assert.ok(!contains(cidr, fromNumber("IPv6", member)));
    });
  });
});
