import fc from "fast-check";
import assert from "node:assert/strict";
import { cidrAround, contains } from "../../../src/address/cidr.ts";
import { fromNumber, parseIP } from "../../../src/address/ip.ts";
import { RoutingTables } from "../../../src/replay/kernel/routes.ts";
import { NodeState } from "../../../src/resources/node-state/state.ts";
import { nodeState } from "../../support/node-states.ts";

/** Few addresses, so that routes overlap often. */
const address = fc.integer({ min: 0, max: 63 }).map((n) => 0x0a00_0000n + BigInt(n));
const route = fc.record({
  cidr: fc
    .tuple(address, fc.constantFrom(0, 26, 27, 28, 30, 32))
    .map(([first, length]) => cidrAround("IPv4", first, length)),
  type: fc.constantFrom("forward", "discard", "throw"),
  table: fc.constantFrom(undefined, "7"),
  metric: fc.constantFrom(undefined, 5, 9),
});
const rules = (...texts) => ({ IPv4: texts.map((text, priority) => ({ priority, text })), IPv6: [] });

function bestByScan(routes, table, ip) {
  const isBetter = (a, b) =>
    a.cidr.length > b.cidr.length || (a.cidr.length === b.cidr.length && (a.metric ?? 0) < (b.metric ?? 0));
  const best = routes
    .filter((each) => each.table === table && contains(each.cidr, ip))
    .reduce((soFar, each) => (!soFar || isBetter(each, soFar) ? each : soFar), undefined);
  return best?.type === "throw" ? undefined : best;
}

describe("the search for a route", () => {
  const tablesAndAddress = [fc.array(route, { maxLength: 12 }), address.map((value) => fromNumber("IPv4", value))];

  it("takes the longest prefix of the first table that has one", () => {
    const agrees = fc.property(...tablesAndAddress, (routes, ip) => {
      const found = new RoutingTables({ routes, rules: rules("from all lookup 7", "from all lookup main") }).search(ip);
      assert.equal(found.usual.route, bestByScan(routes, "7", ip) ?? bestByScan(routes, undefined, ip));
      assert.deepEqual(found.others, []);
    });
    fc.assert(agrees, { seed: 1, numRuns: 300 });
  });

  it("offers, without the rules, each route that some rules would choose", () => {
    const isOffered = fc.property(...tablesAndAddress, (routes, ip) => {
      const { usual, others } = new RoutingTables({ routes, rules: rules() }).search(ip);
      assert.equal(usual.route, bestByScan(routes, undefined, ip));
      assert.equal(others[0]?.route, bestByScan(routes, "7", ip));
    });
    fc.assert(isOffered, { seed: 1, numRuns: 300 });
  });

  const LINKS_BY_RULES = {
    "9: from 10.244.1.5 lookup 7": ["tun0"],
    "9: not from 10.244.1.5 lookup 7": ["eth0"],
    "9: from all to 198.51.100.0/24 lookup 7": ["eth0"],
    "9: from all iif eth1 lookup 7": ["eth0", "tun0"],
    "9: from 203.0.113.0/24 iif eth1 lookup 7": ["eth0"],
    "9: from all lookup 7 suppress_prefixlength 8": ["eth0"],
    "8: from all goto 10;9: from all lookup 7": ["eth0"],
    "9: from all nop": ["eth0"],
  };
  for (const [lines, links] of Object.entries(LINKS_BY_RULES)) {
    it(`follows ${lines}`, () => {
      const { network } = NodeState.decode(
        nodeState("n1", { routes: ["10.0.0.0/8 dev tun0 table 7"], rules: lines.split(";") }),
      );
      const { usual, others } = new RoutingTables(network).search(parseIP("10.244.2.5"), parseIP("10.244.1.5"));
      assert.deepEqual(
        [usual, ...others].map(({ route }) => route.link),
        links,
      );
    });
  }
});
