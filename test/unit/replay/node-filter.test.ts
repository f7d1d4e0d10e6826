import fc from "fast-check";
import assert from "node:assert/strict";
import { parseIP } from "../../../src/address/ip.ts";
import { walkFilter } from "../../../src/replay/kernel/filter.ts";
import { packetFilter } from "../../../src/resources/node-state/filter.ts";
import { nftTable, nodeFilter, savedTable, TO_POD } from "../../support/node-filter.ts";

const NODE = parseIP("192.0.2.12");
const IPV6 = { ...TO_POD, source: parseIP("fd00::5"), destination: parseIP("fd00:1::7") };
const INPUT = { ...TO_POD, path: "input", destination: NODE, outLink: undefined };
const TRANSLATED = { ...TO_POD, translatedFrom: { ip: parseIP("10.96.0.9"), port: 80 }, isMarked: true };

function fateOf(outputs, packet = TO_POD) {
  const { tables, gap, familyGaps } = packetFilter.read(nodeFilter(outputs));
  assert.deepEqual([gap, familyGaps], [undefined, []]);
  return walkFilter(tables, packet, [NODE]).kind;
}

const FATES = new Map([
  [true, "stopped"],
  [false, "passes"],
  [undefined, "unknown"],
]);

describe("the walk through filter chains", () => {
  describe("a match of iptables", () => {
    const cases = [
      ["-s 10.244.0.0/24 ! -d 10.244.0.0/24", true],
      ["-s 10.0.0.0/255.0.255.0", true],
      ["-d 10.0.0.0/255.0.255.0", false],
      ["-m iprange --dst-range 10.244.1.1-10.244.1.7", true],
      ["-i eth+ ! -o eth+", true],
      ["-i eth", false],
      ["-p 6", true],
      ["-p gre", false],
      ["-p ipencap", true, { ...TO_POD, protocol: "IPIP" }],
      ["-p tcp -m tcp --dport 8000:9000 --tcp-flags FIN,SYN,RST,ACK SYN", true],
      ["-p tcp -m tcp --tcp-flags FIN,SYN,RST,PSH,ACK,URG NONE", false],
      ["-p tcp -m tcp --sport 1024:65535", true],
      ["-p tcp -m tcp --sport 40000", undefined],
      ["-p tcp -m multiport ! --dports 22,80:90", true],
      ["-p tcp -m multiport --ports 22,8080", true],
      ["-f", false],
      ["-m state --state NEW", true],
      ["-m conntrack --ctstate DNAT", false],
      ["-m conntrack --ctstate DNAT --ctorigdst 10.96.0.9 --ctorigdstport 80", true, TRANSLATED],
      ["-m addrtype ! --dst-type LOCAL,BROADCAST", true],
      ["-m physdev --physdev-is-bridged", false],
      ["-m comment --comment -j", true],
      ['-m comment --comment "a \\" -j ACCEPT"', true],
      ["-m length --length 1401:65535", undefined],
      ["-m statistic --mode random --probability 0.50000000000", undefined],
      ["-m set --match-set blocked src", undefined],
      ["-p udp -m set --match-set blocked src", false],
    ];
    for (const [match, holds, packet] of cases)
      it(`${match}: ${holds}`, () => {
        assert.equal(fateOf({ legacy: savedTable([`-A FORWARD ${match} -j DROP`]) }, packet), FATES.get(holds));
      });

    it("takes the node's IPv6 addresses for unicast too, unlike its IPv4 addresses", () => {
      const rules = savedTable(["-A INPUT -m addrtype --dst-type UNICAST -j DROP"]);
      assert.equal(fateOf({ ip6tables: rules }, { ...IPV6, path: "input" }), "stopped");
      assert.equal(fateOf({ iptables: rules }, INPUT), "passes");
    });
  });

  describe("a rule of nftables", () => {
    const more = `
      set pods {
        type ipv4_addr
        flags interval
        elements = { 10.1.0.1 comment "a, b }",
          10.244.1.0/24 timeout 5m expires 4m2s }
      }
      set seen {
        type ipv4_addr
        flags dynamic
      }
      map ports {
        type inet_proto . inet_service : verdict
        elements = { 6 . 8080 counter packets 1 bytes 60 : goto refuse, udp . 53 : accept }
      }
      chain refuse {
        add @seen { ip saddr } reject
      }`;
    const cases = [
      ["ip daddr @pods drop", true],
      ["ip saddr @pods drop", false],
      ["ip saddr @seen drop", undefined],
      ["ip saddr != 10.0.0.1 drop", false, IPV6],
      ["ip6 daddr fd00:1::1-fd00:1::9 drop", true, IPV6],
      ["udp dport != 53 drop", false],
      ["tcp dport >= 8080 tcp dport < 8081 drop", true],
      ["tcp dport > 8080 drop", false],
      ["tcp dport http-alt drop", undefined],
      ["ip daddr . tcp dport { 10.244.1.0/24 . 8000-9000 } drop", true],
      ["ether saddr . ip saddr { 02:00:00:00:00:01 . 10.0.0.1 } drop", false],
      ['iifname != { "lo", "cni*" } oif "cni0" drop', true],
      ["tcp flags syn / fin,syn,rst,ack drop", true],
      ["tcp flags & (fin | syn | rst | ack) != syn drop", false],
      ["ct state established,related drop", false],
      ["ct status ! dnat drop", true],
      ["fib daddr type != { local, broadcast } drop", true],
      ["meta l4proto . th dport vmap @ports", true],
      ["ct state vmap { invalid : drop, new : accept }", false],
      ["tcp dport vmap { 22 : accept, * : drop }", true],
      ["tcp dport vmap { 8080 : continue, * : drop }", false],
      ["tcp dport 8080 jump {\nip saddr 10.0.0.1 accept\ndrop\n}", true],
      ["reject with icmpv6 no-route", false],
      ["reject with tcp reset", false, { ...TO_POD, protocol: "UDP" }],
      ['counter packets 3 bytes 9 log prefix "accept " flags tcp sequence drop comment "accept"', true],
      ["tcp flags syn tcp option maxseg size set rt mtu", false],
      ["meta length > 1400 ip daddr 10.0.0.1 drop", false],
      ["ct reply ip saddr 10.0.0.1 drop", undefined],
      ["numgen random mod 10 < 3 drop", undefined],
      ["limit rate over 10 mbytes/second drop", undefined],
      ["queue flags bypass to 3", undefined],
      ['xt match "comment" xt target "REJECT"', true],
      ['xt match "recent" xt target "LOG"', false],
      ["meta mark set meta mark | 0x00000002\nmeta mark & 0x00004002 == 0x00004002 drop", true, TRANSLATED],
      ["ct mark set 0x00000005\nmeta mark set ct mark & 0x00000004\nmeta mark 0x00000004 drop", true],
      ["meta cpu 1 meta mark set 0x00000001\nmeta mark 0x00000002 drop", false],
      ["meta cpu 1 meta mark set 0x00000001\nmeta mark 0x00000001 drop", undefined],
      ["meta cpu 1 drop\nreject", true],
    ];
    for (const [rule, isStopped, packet] of cases)
      it(`${rule.replaceAll("\n", "; ")}: ${FATES.get(isStopped)}`, () => {
        assert.equal(fateOf({ nft: nftTable("forward", [rule], { more }) }, packet), FATES.get(isStopped));
      });
  });

  describe("the place of a chain", () => {
    const cases = [
      ["prerouting", "mangle", "ip daddr 10.96.0.9 tcp dport 80", TRANSLATED, true],
      ["prerouting", "dstnat + 1", "ip daddr 10.96.0.9", TRANSLATED, false],
      ["prerouting", "-100", "ip daddr 10.96.0.9", TRANSLATED, undefined],
      ["prerouting", "mangle", "meta mark 0x00004000", TRANSLATED, false],
      ["prerouting", "raw", "ct state new", TO_POD, false],
      ["prerouting", "raw", 'oifname "cni0"', TO_POD, false],
      ['ingress device "eth0"', "filter", "ip daddr 10.96.0.9", TRANSLATED, true],
      ["ingress devices = { eth1, eth2 }", "filter", "", TO_POD, false],
      ['egress device "cni0"', "filter", "ip daddr 10.244.1.7", TRANSLATED, true],
      ['egress device "eth0"', "filter", "", TO_POD, false],
      ['egress device "cni0"', "filter", "", INPUT, false],
      ["postrouting", "filter", "ip saddr 10.244.0.5", TO_POD, true],
      ["postrouting", "srcnat + 5", "ip saddr 10.244.0.5", TO_POD, undefined],
      ["input", "filter", "", TO_POD, false],
      ["forward", "filter", "", INPUT, false],
      ["output", "filter", "", { ...TO_POD, path: "output" }, true],
    ];
    for (const [hook, priority, match, packet, holds] of cases)
      it(`${hook} at ${priority}, "${match}" for ${packet.path}: ${holds}`, () => {
        const nft = nftTable("forward", [`${match} drop`], { priority }).replace("hook forward", `hook ${hook}`);
        assert.equal(fateOf({ nft }, packet), FATES.get(holds));
      });

    it("lets no accept spare a packet the next chain", () => {
      const outputs = { iptables: savedTable(["-A FORWARD -j ACCEPT"]), nft: nftTable("forward", ["drop"]) };
      assert.equal(fateOf(outputs), "stopped");
    });

    it("passes over a dormant table", () => {
      assert.equal(fateOf({ nft: nftTable("forward", ["drop"], { more: "flags dormant" }) }), "passes");
    });

    it("knows that an untracked packet is not new", () => {
      const filter = savedTable(["-P FORWARD DROP", "-A FORWARD -m conntrack --ctstate NEW -j ACCEPT"]);
      assert.equal(fateOf({ iptables: savedTable(["-A PREROUTING -j CT --notrack"], "raw") + filter }), "stopped");
    });
  });

  it("does not hang on a loop", () => {
    assert.equal(fateOf({ iptables: savedTable(["-A FORWARD -j A", "-A A -j B", "-A B -g A"]) }), "unknown");
  });

  it("does not walk each of 2^100 ways", () => {
    const rules = Array.from({ length: 100 }, (_, index) => `-A C${index} -m limit --limit 1/sec -j C${index + 1}`);
    const lines = ["-A FORWARD -j C0", ...rules, ...rules, "-A C100 -p udp -j DROP"];
    assert.equal(fateOf({ iptables: savedTable(lines) }), "passes");
  });

  describe("on random rulesets", () => {
    /** Each has its spelling for iptables and for nft, and tells whether it holds for a packet with a mark. */
    const MATCHES = [
      ["", "", () => true],
      ["-s 10.244.0.0/24", "ip saddr 10.244.0.0/24", ({ source }) => source.text === "10.244.0.5"],
      ["! -i eth+", 'iifname != "eth*"', ({ inLink }) => inLink !== "eth0"],
      ["-p udp -m udp --dport 53", "udp dport 53", ({ protocol, port }) => protocol === "UDP" && port === 53],
      ["-m mark --mark 0x1/0x1", "meta mark & 0x00000001 == 0x00000001", (_, mark) => mark === 1],
      ["-m statistic --mode random --probability 0.5", "numgen random mod 2 0", () => undefined],
    ];
    const ACTIONS = {
      accept: () => ["-j ACCEPT", "accept"],
      drop: () => ["-j DROP", "drop"],
      return: () => ["-j RETURN", "return"],
      flip: () => ["-j MARK --set-xmark 0x1/0x0", "meta mark set meta mark ^ 0x00000001"],
      jump: (next) => [`-j C${next}`, `jump C${next}`],
      goto: (next) => [`-g C${next}`, `goto C${next}`],
    };
    const rule = fc.record({ match: fc.constantFrom(...MATCHES), action: fc.constantFrom(...Object.keys(ACTIONS)) });
    const ruleset = fc.record({
      chains: fc.array(fc.array(rule, { maxLength: 4 }), { minLength: 3, maxLength: 3 }),
      policy: fc.constantFrom("accept", "drop"),
    });
    const packets = fc
      .record({
        source: fc.constantFrom(TO_POD.source, parseIP("10.9.0.1")),
        inLink: fc.constantFrom("eth0", "cni0"),
        protocol: fc.constantFrom("TCP", "UDP"),
        port: fc.constantFrom(53, 80),
      })
      .map((fields) => ({ ...TO_POD, ...fields }));

    function printed({ chains, policy }) {
      const spelt = (index, dialect) =>
        (chains[index] ?? []).map(({ match, action }) => `${match[dialect]} ${ACTIONS[action](index + 1)[dialect]}`);
      const lines = ["FORWARD", "C1", "C2"].flatMap((name, index) => spelt(index, 0).map((it) => `-A ${name} ${it}`));
      const more = [1, 2, 3].map((index) => [`chain C${index} {`, ...spelt(index, 1), "}"].join("\n")).join("\n");
      return [
        { iptables: savedTable([`-P FORWARD ${policy.toUpperCase()}`, "-N C1", "-N C2", "-N C3", ...lines]) },
        { nft: nftTable("forward", spelt(0, 1), { policy, more }) },
      ];
    }

    /** Follows every way on its own, with a stack of the places to return to. */
    function endings(set, packet, [[chain, position] = [], ...stack] = [[0, 0]], mark = 0) {
      if (chain === undefined) return [set.policy];
      const { match, action } = set.chains[chain]?.[position] ?? { match: MATCHES[0], action: "return" };
      const onward = [[chain, position + 1], ...stack];
      const stacks = {
        return: stack,
        flip: onward,
        jump: [[chain + 1, 0], ...onward],
        goto: [[chain + 1, 0], ...stack],
      };
      const holds = match[2](packet, mark);
      const skipping = holds === true ? [] : endings(set, packet, onward, mark);
      if (holds === false) return skipping;
      const taking = stacks[action] ? endings(set, packet, stacks[action], mark ^ Number(action === "flip")) : [action];
      return [...skipping, ...taking];
    }

    it("agrees with following every way, in both spellings", () => {
      const property = fc.property(ruleset, packets, (set, packet) => {
        const all = new Set(endings(set, packet));
        const expected = all.size > 1 ? "unknown" : FATES.get(all.has("drop"));
        // Merged ways forget how a mark came about, so the walk may doubt more than it has to.
        const rules = set.chains.flat();
        const mayDoubt =
          rules.some(({ action }) => action === "flip") && rules.some(({ match }) => match === MATCHES[5]);
        for (const outputs of printed(set)) {
          const fate = fateOf(outputs, packet);
          if (fate !== "unknown" || !mayDoubt) assert.equal(fate, expected);
        }
      });
      fc.assert(property, { seed: 32, numRuns: 600 });
    });

    it("decides on a packet with unknown fields only as it does on the whole packet", () => {
      const property = fc.property(
        ruleset,
        packets,
        fc.subarray(["source", "inLink", "port"]),
        (set, packet, hidden) => {
          const [outputs] = printed(set);
          const fate = fateOf(outputs, { ...packet, ...Object.fromEntries(hidden.map((field) => [field, undefined])) });
          if (fate !== "unknown") assert.equal(fateOf(outputs, packet), fate);
        },
      );
      fc.assert(property, { seed: 32, numRuns: 300 });
    });
  });
});
