import assert from "node:assert/strict";
import fc from "fast-check";
import { parseIP } from "../../../src/address/ip.ts";
import { readAddressTables } from "../../../src/sources/live/exec/address-tables.ts";
import { addressTables } from "../../support/address-tables.ts";
import { holds } from "../../support/arbitraries.ts";

describe("the tables of a pod's addresses", () => {
  const NAMES = ["eth0", "net1", "net2"];
  const host = fc.record({
    name: fc.constantFrom(...NAMES),
    number: fc.integer({ min: 1, max: 254 }),
    isIPv6: fc.boolean(),
  });
  /** Each interface has a subnet of its own, and each subnet lies inside that of the interface before it. */
  const cidrOf = ({ name, number, isIPv6 }) => {
    const index = NAMES.indexOf(name);
    return isIPv6
      ? `fd00:${index}::${number}/64`
      : [`10.1.0.${number}/8`, `10.2.1.${number}/16`, `10.2.2.${number}/24`][index];
  };

  it("give each address once, with its interface, in either byte order", () => {
    holds(fc.uniqueArray(host, { selector: cidrOf }), fc.boolean(), (hosts, isBigEndian) => {
      const interfaces = Object.fromEntries(
        NAMES.map((name) => [name, hosts.filter((each) => each.name === name).map(cidrOf)]),
      );
      const read = readAddressTables(addressTables(interfaces, isBigEndian), isBigEndian);
      assert.deepEqual(
        read
          .map((each) => `${each.ip.text} ${each.interface}`)
          .filter((line) => !/^(127\.0\.0\.1|::1) /.test(line))
          .sort(),
        hosts.map((each) => `${parseIP(cidrOf(each).split("/")[0]).text} ${each.name}`).sort(),
      );
    });
  });

  it("give no address from other text", () => {
    const text = fc.string({ unit: fc.constantFrom("|-- ", "/32 host LOCAL", "\n", "\t", "00000000", "eth0:", "x") });
    holds(text, (junk) => {
      assert.deepEqual(readAddressTables({ fib_trie: junk, route: junk, dev: junk }, false), []);
    });
  });
});
