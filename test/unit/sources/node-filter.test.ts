import fc from "fast-check";
import assert from "node:assert/strict";
import { parseIP } from "../../../src/address/ip.ts";
import { walkFilter } from "../../../src/replay/kernel/filter.ts";
import { packetFilter } from "../../../src/resources/node-state/filter.ts";
import { filterReader } from "../../../src/sources/live/node/filter/index.ts";
import { nftTable, nodeFilter, savedTable } from "../../support/node-filter.ts";

const PACKET = { path: "forward", protocol: "TCP", destination: parseIP("10.244.1.7"), port: 80 };

const iptables = (count) =>
  savedTable([
    "-P FORWARD DROP",
    '-A FORWARD -s 10.0.0.0/8 -p tcp -m tcp ! --dport 22 -m comment --comment "a SECRET" -j GUARD',
    "-A FORWARD -m comment --comment SECRET -m mark --mark 0x0/0x1 -j MARK --set-xmark 0x1/0xffffffff",
    '-A GUARD -m string --string "SECRET" --algo bm -j REJECT --reject-with icmp-port-unreachable',
    "-A GUARD -j LOG --log-prefix SECRET",
    `-A GUARD -m quota --quota ${count} -j ACCEPT`,
    "-A UNUSED -s 10.77.77.77/32 -j DROP",
  ]).replaceAll("[0:0]", `[${count}:${count}]`);

const nft = (count) =>
  nftTable(
    "forward",
    [
      `ip saddr @banned counter packets ${count} bytes ${count} log prefix "SECRET" drop comment "SECRET"`,
      `tcp dport vmap { 22 comment "SECRET" : accept, 23 counter packets ${count} bytes 0 : jump other }`,
      `quota over 5 mbytes used ${count} bytes drop`,
      "@th,64,32 0x5ec2e7 accept",
      "meta mark set meta mark & 0x000000ff | 0x00000100",
    ],
    {
      priority: "filter - 5",
      more: `comment "SECRET"
        counter total {
          packets ${count} bytes ${count}
        }
        set banned {
          type ipv4_addr
          elements = { 10.0.0.1 expires ${count}s comment "SECRET",
            10.0.0.2 }
        }
        chain other {
          comment "SECRET"
          ct state new reject
        }
        chain unused {
          ip saddr 10.77.77.77 drop
        }`,
    },
  );

function gapsOf(raw) {
  const { gap, familyGaps } = packetFilter.read(raw);
  return [gap, ...familyGaps.map((each) => each.gap)].filter(Boolean);
}

function assertSavedWhole(raw) {
  const saved = JSON.parse(JSON.stringify(packetFilter.save(raw)));
  assert.deepEqual(packetFilter.read(saved), packetFilter.read(raw));
}

describe("reading a node's filter chains", () => {
  const whole = nodeFilter({ iptables: iptables(1), nft: nft(1) });

  it("keeps no comment, log prefix or payload, and no chain that nothing leads to", () => {
    assert.deepEqual(gapsOf(whole), []);
    assert.equal(whole.tables.length, 2);
    assert.doesNotMatch(JSON.stringify(whole), /SECRET|5ec2e7|10\.77/);
  });

  it("gives the same when only counters have changed", () => {
    assert.deepEqual(nodeFilter({ iptables: iptables(987), nft: nft(987) }), whole);
  });

  it("saves all that it has read", () => assertSavedWhole(whole));

  it("keeps nothing of Services or of policies", () => {
    const outputs = (name) => ({
      iptables:
        savedTable([`-A PREROUTING -d 10.96.0.1/32 -j KUBE-SVC-${name}`], "nat") +
        savedTable([
          "-A FORWARD -j KUBE-SERVICES",
          "-A FORWARD -j KUBE-ROUTER-FORWARD",
          `-A KUBE-SERVICES -m comment --comment "no endpoints" -i ${name} -p tcp -m tcp --dport 80 -j REJECT`,
          `-A KUBE-ROUTER-FORWARD -j KUBE-POD-FW-${name}`,
          `-A KUBE-POD-FW-${name} -j KUBE-NWPLCY-${name}`,
          `-A KUBE-NWPLCY-${name} -j RETURN`,
        ]),
      nft: nftTable("filter-forward", ["jump check"], {
        table: "ip kube-proxy",
        more: `chain check {\niifname "${name}" drop\n}`,
      }).replace("hook filter-", "hook "),
    });
    assert.deepEqual(nodeFilter(outputs("AAAA")), nodeFilter(outputs("BBBB")));
  });

  it("does not keep a huge set, and does not guess what is in it", () => {
    const elements = Array.from({ length: 15_000 }, (_, index) => `10.1.${index >> 8}.${index & 255}`).join(",\n");
    const more = `set huge {\ntype ipv4_addr\nelements = { ${elements} }\n}`;
    const raw = nodeFilter({ nft: nftTable("forward", ["ip daddr @huge drop"], { more }) });
    assert.ok(JSON.stringify(raw).length < 1000);
    assert.equal(walkFilter(packetFilter.read(raw).tables, PACKET, []).doubt.match.text, "ip daddr @huge");
  });

  const flawed = [
    ["a message in place of rules", { iptables: "permission denied" }, /iptables-nft-save is malformed/],
    ["a table without its end", { legacy6: "*nat\n:OUTPUT ACCEPT [0:0]" }, /ip6tables-legacy-save is cut off/],
    ["a table inside another", { iptables: `*nat\n${iptables(1)}` }, /malformed/],
    ["a rule of no chain", { iptables: "*filter\n-A FORWARD -j DROP\nCOMMIT" }, /malformed/],
    ["an open quote", { iptables: savedTable(['-A FORWARD -m comment --comment "a -j DROP']) }, /malformed/],
    ["a jump to no chain", { nft: nftTable("forward", ["jump nowhere"]) }, /nft is malformed/],
    ["an unknown priority", { nft: nftTable("forward", ["drop"], { priority: "soon" }) }, /malformed/],
    ["too many rules", { iptables: savedTable(Array(50_001).fill("-A INPUT -j DROP")) }, /has too many rules/],
  ];
  for (const [name, outputs, reason] of flawed)
    it(`gives a gap for ${name}`, () => {
      const [gap] = gapsOf(nodeFilter(outputs));
      assert.equal(gap.code, "failed");
      assert.match(gap.reason, reason);
    });

  it("gives a gap for an output that breaks off between two tables, and keeps the first", () => {
    const reader = filterReader();
    const sink = reader.iptables("iptables-nft", "IPv4");
    for (const line of iptables(1).split("\n")) sink.line(line);
    assert.match(gapsOf(reader.result([]))[0].reason, /cut off/);
    assert.equal(reader.result([]).tables.length, 1);

    const gap = { code: "forbidden", reason: "no right" };
    assert.deepEqual(gapsOf(reader.result([{ ruleset: "iptables-nft", family: "IPv4", gap }])), [gap]);
  });

  it("gives a gap wherever a table is cut", () => {
    for (const [key, text] of Object.entries({ iptables: iptables(1).trim(), nft: nft(1).trim() }))
      for (let length = "table inet g".length; length < text.length; length++)
        assert.equal(gapsOf(nodeFilter({ [key]: text.slice(0, length) })).length, 1, `${key} at ${length}`);
  });

  describe("on garbage", () => {
    function assertHarmless(outputs) {
      const raw = nodeFilter(outputs);
      assertSavedWhole(raw);
      assert.match(walkFilter(packetFilter.read(raw).tables, PACKET, undefined).kind, /^(passes|stopped|unknown)$/);
    }

    it("takes no arbitrary text for an empty ruleset", () => {
      const lines = fc.string({ unit: "binary", minLength: 1 }).filter((line) => /^[^#\s]/.test(line));
      const property = fc.property(lines, (line) => assert.equal(gapsOf(nodeFilter({ legacy: line })).length, 1));
      fc.assert(property, { seed: 32 });
    });

    it("never throws on damaged rules, and saves what it has made of them", () => {
      const wordsOf = (text) => text.split(/(?<=\s)(?=\S)/);
      const odd = ["constructor ", "__proto__ ", "-1 ", "1e999 ", '"" ', "{ ", "} ", ". ", "! ", "* ", "/ ", "vmap "];
      const word = fc.oneof(fc.constantFrom(...wordsOf(iptables(1) + nft(1))), fc.constantFrom(...odd), fc.string());
      const edits = fc.array(fc.tuple(fc.nat(400), fc.nat(2), word), { maxLength: 3 });
      const damaged = (text, changes) => {
        const words = wordsOf(text);
        for (const [place, count, added] of changes) words.splice(place % words.length, count, added);
        return words.join("");
      };
      const property = fc.property(edits, (changes) =>
        assertHarmless({ iptables: damaged(iptables(1), changes), nft: damaged(nft(1), changes) }),
      );
      fc.assert(property, { seed: 32, numRuns: 1000 });
    });
  });
});
