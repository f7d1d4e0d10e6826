import fc from "fast-check";
import assert from "node:assert/strict";
import { cidrAround } from "../../../src/address/cidr.ts";
import { fromNumber } from "../../../src/address/ip.ts";
import { routeText } from "../../../src/connections/nodes/routes.ts";
import { AgentLog, agentLogObject } from "../../../src/resources/agent-log.ts";
import { NodeState } from "../../../src/resources/node-state/state.ts";
import { routeLine } from "../../../src/sources/live/node/ip-output.ts";
import { readNetwork } from "../../../src/sources/live/node/network.ts";
import { NodeShell } from "../../../src/sources/live/node/shell.ts";

const entry = (agent) => ({ agent, namespace: "kube-system", pod: agent, container: "main" });

/** Reads this output of the script, which arrives in pieces of `size` bytes. */
async function read(lines, { size = 4096, isBigEndian = false } = {}) {
  const bytes = Buffer.from(lines.join("\n"));
  const stream = async (_, __, { onOutput }) => {
    for (let start = 0; start < bytes.length; start += size) onOutput(bytes.subarray(start, start + size));
    return 0;
  };
  const reading = await readNetwork(new NodeShell([entry("kube-proxy")], stream), isBigEndian);
  const raw = { metadata: { name: "n1" }, ...reading };
  const state = NodeState.decode(raw);
  assert.deepEqual(NodeState.decode(JSON.parse(JSON.stringify(NodeState.save(raw, state)))), state);
  return state;
}

const LINKS = ["== links", "eth0 1 2 2 0x1003 1500 - 1 0 - -"];
const whole = (...lines) => [...LINKS, "== fib_trie", ...lines, "== end"];

const BITS = { IPv4: 32, IPv6: 128 };
/** An IPv6 address of the form ::ffff:a.b.c.d is read as IPv4, so these stay clear of it. */
const value = (family) => (family === "IPv4" ? fc.bigInt(1n, 2n ** 32n - 1n) : fc.bigInt(2n ** 125n, 2n ** 126n));
const routeOf = (family) =>
  fc
    .tuple(
      value(family),
      fc.integer({ min: 8, max: BITS[family] }),
      fc.option(value(family), { nil: undefined }),
      fc.boolean(),
    )
    .map(([first, length, via, leads]) => ({
      cidr: cidrAround(family, first, length),
      type: leads ? "forward" : "refuse",
      link: leads ? "eth0" : undefined,
      gateway: leads && via !== undefined ? fromNumber(family, via) : undefined,
      via: leads ? (via ?? 0n) : 0n,
    }));
const hex = (number, digits) => number.toString(16).padStart(digits, "0");

function procRow({ cidr, link, via }, isBigEndian) {
  if (cidr.family === "IPv6") {
    const flags = link ? "00000001" : "00200200";
    return `${hex(cidr.first, 32)} ${hex(cidr.length, 2)} ${hex(0, 32)} 00 ${hex(via, 32)} 00000400 00000001 00000000 ${flags} ${(link ?? "lo").padStart(8)}`;
  }
  const word = (number) => {
    const bytes = Buffer.from(hex(number, 8), "hex");
    return (isBigEndian ? bytes : bytes.reverse()).toString("hex").toUpperCase();
  };
  const mask = 2n ** 32n - 1n - (cidr.last - cidr.first);
  return [link ?? "*", word(cidr.first), word(via), link ? "0001" : "0201", 0, 0, 0, word(mask), 0, 0, 0].join("\t");
}

describe("a node's interfaces and routes", () => {
  const routes = [fc.array(routeOf("IPv4")), fc.array(routeOf("IPv6"))];

  it("are read from /proc in either byte order, and in any pieces", async () => {
    const roundTrip = fc.asyncProperty(
      ...routes,
      fc.boolean(),
      fc.integer({ min: 1, max: 300 }),
      async (four, six, isBigEndian, size) => {
        const rows = (some) => some.map((each) => procRow(each, isBigEndian));
        const { network } = await read(whole("== route", ...rows(four), "== ipv6_route", ...rows(six)), {
          size,
          isBigEndian,
        });
        assert.deepEqual(network.routes.map(routeText), [...four, ...six].map(routeText));
      },
    );
    await fc.assert(roundTrip, { seed: 1 });
  });

  it("are read from ip in place of that, if it has listed them all", async () => {
    const roundTrip = fc.asyncProperty(routes[0], fc.boolean(), async (four, isWhole) => {
      const ofIP = [
        "== rules 4",
        "0:\tfrom all lookup main",
        "== routes 4",
        ...four.map(routeText),
        ...(isWhole ? ["== whole 4"] : []),
      ];
      const { network } = await read(whole(...ofIP));
      assert.deepEqual(network.routes.map(routeText), isWhole ? four.map(routeText) : []);
      assert.equal(network.rules.IPv4.length, Number(isWhole));
    });
    await fc.assert(roundTrip, { seed: 1 });
  });

  it("survive any text, and give no routes if the output is cut off", async () => {
    const heading = fc.constantFrom(
      "sysctls",
      "links",
      "fib_trie",
      "route",
      "ipv6_route",
      "if_inet6",
      "rules 4",
      "routes 6",
      "whole 4",
      "tunnels",
    );
    const word = fc.oneof(
      fc.string(),
      fc.constantFrom("default", "via", "dev", "mtu", "metric", "table", "1e999", "-1", "::/0", "/33", "|--"),
    );
    const line = fc.oneof(
      heading.map((name) => `== ${name}`),
      fc.array(word, { maxLength: 12 }).map((words) => words.join(" ")),
    );
    const survives = fc.asyncProperty(fc.array(line, { maxLength: 30 }), async (lines) => {
      assert.ok((await read(whole(...lines))).network);
      assert.equal((await read(whole(...lines).slice(0, -1))).networkGap.code, "failed");
    });
    await fc.assert(survives, { seed: 1, numRuns: 300 });
  });

  it("include the other tables and the node's own addresses, from the trie", async () => {
    const trie = [
      "Id 52:",
      "  |-- 10.244.2.0",
      "     /24 link UNICAST",
      "Main:",
      "  |-- 10.7.0.0",
      "     /16 universe THROW",
    ];
    const local = ["Local:", "  |-- 192.0.2.1", "     /32 host LOCAL", "  |-- 192.0.2.255", "     /32 link BROADCAST"];
    const { network } = await read(
      whole(...trie, ...local, "== route", "*\t0000070A\t00000000\t0001\t0\t0\t0\t0000FFFF"),
    );
    assert.deepEqual(network.routes.map(routeText), ["10.244.2.0/24 table 52", "throw 10.7.0.0/16"]);
    assert.deepEqual(
      network.addresses.map(({ text }) => text),
      ["192.0.2.1"],
    );
  });

  it("may hide policy rules if the kernel has split its first trie, unless ip shows them", async () => {
    const own = ["  |-- 192.0.2.1", "     /32 host LOCAL"];
    const ofIP = ["== rules 4", "0:\tfrom all lookup main", "== routes 4", "== whole 4"];
    const mayHide = async (...lines) => (await read(whole(...lines))).network.mayHideRules;
    assert.equal(await mayHide("Main:", ...own, "Local:", ...own), false);
    assert.equal(await mayHide("Main:", "Local:", ...own), true);
    assert.equal(await mayHide("Main:", "Local:", ...own, ...ofIP), false);
  });

  it("have their types, their bridges and their tunnels' ports", async () => {
    const links = [
      "veth1 1 5 2 0x1003 1450 - 0 1 - cni0",
      "flannel.1 1 7 7 0x1002 1450 - 1 0 vxlan -",
      "tun0 65534 9 9 0x1091 1400 - 1 0 - -",
      "gone - - - - - - - - - -",
    ];
    const { network } = await read(
      whole(
        "== links",
        ...links,
        "== tunnels",
        "7: flannel.1: <UP> mtu 1450 \\ vxlan id 1 srcport 0 0 dstport 4789 ttl auto",
      ),
    );
    assert.deepEqual(
      network.links.map(({ name, type, isDown, bridge, port, forwarding }) => [
        name,
        type,
        isDown,
        bridge ?? port,
        forwarding,
      ]),
      [
        ["eth0", "other", false, undefined, 1],
        ["veth1", "veth", false, "cni0", 0],
        ["flannel.1", "vxlan", true, 4789, 1],
        ["tun0", "tun", false, undefined, 1],
      ],
    );
  });

  it("take the first next hop of a route, and leave out a node's own addresses", () => {
    const line =
      "10.6.0.0/16 metric 20 mtu lock 1400 \\\tnexthop via inet6 fe80::1 dev eth1 weight 1 \\\tnexthop via 192.0.2.9 dev eth2";
    const { link, gateway, mtu, metric } = routeLine(line, "IPv4");
    assert.deepEqual([link, gateway, mtu, metric], ["eth1", "fe80::1", 1400, 20]);
    assert.equal(routeLine("local 192.0.2.1 dev eth0 table local", "IPv4"), undefined);
  });
});

describe("the way into a node", () => {
  async function run(outcomes) {
    const tried = [];
    const lines = [];
    const stream = async ({ agent }, _, { onOutput }) => {
      tried.push(agent);
      const [output, code] = outcomes[agent];
      if (output) onOutput(Buffer.from(output));
      if (code instanceof Error) throw code;
      return code;
    };
    const gap = await new NodeShell(Object.keys(outcomes).map(entry), stream).run(
      ["nft"],
      [{ line: (line) => lines.push(line) }],
    );
    return { tried, lines, gap };
  }

  it("goes on to a container that has the program, and the right to use it", async () => {
    assert.deepEqual(await run({ a: [], b: ["", 1], c: ["x\ny", 0], d: [] }), {
      tried: ["a", "b", "c"],
      lines: ["x", "y"],
      gap: undefined,
    });
  });

  it("says that no container has it", async () => {
    assert.deepEqual((await run({ a: [], b: [] })).gap, {
      code: "not-applicable",
      reason: "no container of a and b has nft",
    });
  });

  it("fails for an output that breaks off, and for a line without an end", async () => {
    for (const outcome of [
      ["x\n", 1],
      ["", new Error("no answer")],
      ["x".repeat(5_000_000), 0],
    ]) {
      const { tried, gap } = await run({ a: outcome, b: ["y\n", 0] });
      assert.deepEqual([tried, gap.code], [["a"], "failed"]);
    }
  });
});

describe("the log of an agent that is down", () => {
  const logged = (log) => {
    const raw = agentLogObject({ namespace: "kube-system", name: "agent" }, Buffer.from(log));
    return raw && AgentLog.decode(raw);
  };

  it("gives the last line that names a known cause, without its prefix", () => {
    const log =
      "E0102 10:00:00.000000 1 main.go:10] pod cidr not assigned\nE0102 10:00:01.000000 1 main.go:20] Failed to check br_netfilter: stat failed\nbye";
    const { cause, line } = logged(log);
    assert.deepEqual([cause, line], ["no-br-netfilter", "Failed to check br_netfilter: stat failed"]);
  });

  it("gives no other line, and no credential", () => {
    const keepsOne = fc.property(fc.string(), (other) => {
      assert.equal(logged(other), undefined);
      const { line } = logged(`${other}\nnftables sync failed token=hunter2hunter2\n${other}`);
      assert.match(line, /^nftables sync failed/);
      assert.doesNotMatch(line, /hunter2/);
    });
    fc.assert(keepsOne, { seed: 1 });
  });
});
