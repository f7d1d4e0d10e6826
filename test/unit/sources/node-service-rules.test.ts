import fc from "fast-check";
import assert from "node:assert/strict";
import { NodeState } from "../../../src/resources/node-state/state.ts";
import { serviceRulesReader } from "../../../src/sources/live/node/service-rules/index.ts";
import { NodeShell } from "../../../src/sources/live/node/shell.ts";
import { holds, SEED } from "../../support/arbitraries.ts";
import { savedObjects } from "../../support/cli.ts";
import { stateWithServiceRules } from "../../support/node-service-rules.ts";
import { node } from "../../support/objects.ts";
import { asCilium, asIPTables, asIPVS, asNFTables, socket } from "../../support/service-rule-syntax.ts";

const SINKS = {
  iptables: (reader, family) => reader.iptables("iptables-nft", family),
  nftables: (reader, family) => reader.nftables(family === "IPv4" ? "ip" : "ip6", "kube-proxy"),
  ipvs: (reader) => reader.ipvs(),
  cilium: (reader) => reader.cilium(),
};

const decoded = (services) => NodeState.decode(stateWithServiceRules("n1", services)).services;

function rawResult(syntax, output, family = "IPv4") {
  const reader = serviceRulesReader();
  const sink = SINKS[syntax](reader, family);
  for (const line of output.replace(/\n$/, "").split("\n")) sink.line(line);
  sink.end();
  return reader.result([]);
}

const read = (...args) => decoded(rawResult(...args));

const briefOutcome = ({ to, rest }) => [...to, ...(rest ? [rest] : [])].join(" ");
const brief = ({ tables }) =>
  Object.fromEntries(
    tables
      .flatMap(({ frontends }) => frontends)
      .map((each) => [each.at, briefOutcome(each) + (each.inside ? `; inside ${briefOutcome(each.inside)}` : "")]),
  );

const atOf = ({ ip, port, protocol }) => `${ip ? socket({ ip, port }) : `*:${port}`}/${protocol}`;
const briefOfWritten = (frontends) =>
  Object.fromEntries(frontends.map((each) => [atOf(each), each.backends.map(socket).sort().join(" ") || "rejected"]));

const port = fc.integer({ min: 1, max: 65535 });
const ipOf = (family) =>
  fc.integer({ min: 1, max: 250 }).map((n) => (family === "IPv4" ? `10.${n}.0.${n}` : `fd00:${n}::${n.toString(16)}`));

/** A Service's name stands in comments, and these look like parts of a rule. */
const name = fc.constantFrom("shop/web", 'a" -j DROP', "b -j KUBE-MARK-MASQ", "c, 10.0.0.1 . tcp . 1 : drop }");

const tableOf = (hasNodePorts) =>
  fc.constantFrom("IPv4", "IPv6").chain((family) => {
    const frontend = fc.record({
      ip: hasNodePorts ? fc.option(ipOf(family), { nil: undefined }) : ipOf(family),
      port,
      protocol: fc.constantFrom("TCP", "UDP", "SCTP"),
      backends: fc.uniqueArray(fc.record({ ip: ipOf(family), port }), { selector: socket, maxLength: 4 }),
      hasAffinity: fc.boolean(),
      name,
    });
    const frontends = fc.uniqueArray(frontend, { selector: atOf, minLength: 1, maxLength: 6 });
    return fc.record({ family: fc.constant(family), frontends });
  });

const WRITERS = [
  ["iptables", "iptables", asIPTables],
  ["nftables", "nftables", asNFTables],
  ["nftables with inlined endpoints", "nftables", (all, family) => asNFTables(all, family, { isInlined: true })],
  ["nftables with numbered protocols", "nftables", (all, family) => asNFTables(all, family, { hasNumbers: true })],
  ["IPVS", "ipvs", (all) => asIPVS(all, [{ ip: "10.9.9.9", port: 1 }])],
  ["Cilium", "cilium", asCilium],
];

const A = { ip: "10.244.1.5", port: 8080 };
const B = { ip: "10.244.2.6", port: 8080 };
const WEB = { ip: "10.96.0.5", port: 80, protocol: "TCP", backends: [A, B] };
const AT = "10.96.0.5:80/TCP";
const BOTH = "10.244.1.5:8080 10.244.2.6:8080";

function changed(text, pattern, replacement) {
  const result = text.replace(pattern, replacement);
  assert.notEqual(result, text);
  return result;
}

/** Each row is a change to the healthy output, and what the frontend, the cuts or the reason for not knowing then is. */
function describeChanges(syntax, healthy, rows) {
  for (const [situation, [pattern, replacement, expected]] of Object.entries(rows)) {
    it(`reads ${situation}`, () => {
      const rules = read(syntax, changed(healthy, pattern, replacement));
      if (expected instanceof RegExp) {
        assert.deepEqual(rules.tables, []);
        assert.match(rules.unread[0].gap.reason, expected);
        return;
      }
      const cuts = rules.tables.flatMap((table) => table.cuts.map(({ of, from, to }) => `${of}: ${from} ${to}`));
      assert.deepEqual([brief(rules)[AT], cuts], Array.isArray(expected) ? [BOTH, expected] : [expected, []]);
    });
  }
}

describe("reading a node's rules for Services", () => {
  for (const [title, syntax, write] of WRITERS) {
    describe(title, () => {
      const table = tableOf(syntax !== "ipvs");

      it("reads back what was written, in whichever pieces it comes", async () => {
        const property = fc.asyncProperty(
          table,
          fc.integer({ min: 1, max: 300 }),
          async ({ family, frontends }, size) => {
            const bytes = Buffer.from(write(frontends, family));
            const stream = async (_, __, { onOutput }) => {
              for (let start = 0; start < bytes.length; start += size) onOutput(bytes.subarray(start, start + size));
              return 0;
            };
            const reader = serviceRulesReader();
            await new NodeShell([{ agent: "kube-proxy" }], stream).run(["list"], [SINKS[syntax](reader, family)]);
            const rules = decoded(reader.result([]));
            assert.deepEqual(brief(rules), briefOfWritten(frontends));
            assert.deepEqual(
              [rules.unread, rules.tables.map((each) => [each.family, each.cuts])],
              [[], [[family, []]]],
            );
          },
        );
        await fc.assert(property, { seed: SEED, numRuns: 150 });
      });

      it("gives no table for an output that has broken off", () => {
        const reader = serviceRulesReader();
        const sink = SINKS[syntax](reader, "IPv4");
        for (const line of write([WEB], "IPv4").trimEnd().split("\n")) sink.line(line);
        const { tables, unread } = reader.result([]);
        assert.deepEqual(tables, []);
        assert.match(unread[0].gap.reason, /cut off/);
      });

      it("invents no backend and never throws, whatever is put into the output", () => {
        const output = write([WEB], "IPv4");
        holds(
          fc.nat(output.length),
          fc.nat(40),
          fc.stringMatching(/^[ \t\n{}",:.*#a-z-]{0,20}$/),
          (at, length, text) => {
            const { tables } = read(syntax, output.slice(0, at) + text + output.slice(at + length));
            const backends = tables.flatMap(({ frontends }) => frontends.flatMap(({ to }) => to));
            assert.ok(backends.length <= 2 && backends.every((each) => /^[\d.]+:\d+$/.test(each)), backends.join());
          },
        );
      });
    });
  }

  for (const syntax of Object.keys(SINKS)) {
    it(`takes no garbage for the rules of ${syntax}`, () => {
      holds(fc.array(fc.string({ unit: "binary" })), (lines) => {
        const { tables, unread } = read(syntax, ["garbage", ...lines].join("\n"));
        assert.deepEqual([tables.length, unread.length], [0, 1]);
      });
    });
  }

  describe("iptables", () => {
    const first = (chain, rule) => [new RegExp(`^-A ${chain} `, "m"), `-A ${chain} ${rule}\n$&`];
    const viaExternal = (...rules) => [
      /^(-A KUBE-SERVICES -d .* -j )(KUBE-SVC-\w+)$/m,
      ["$1KUBE-EXT-X", ...rules.map((rule) => `-A ${rule}`)].join("\n"),
    ];
    describeChanges("iptables", asIPTables([WEB]), {
      "a hook without its jump": [/-A PREROUTING .*\n/, "", ["pods: PREROUTING KUBE-SERVICES"]],
      "a hook that accepts everything first": [...first("OUTPUT", "-j ACCEPT"), ["node: OUTPUT KUBE-SERVICES"]],
      "no jump to the node ports": [/.*-j KUBE-NODEPORTS\n/, "", ["node ports: KUBE-SERVICES KUBE-NODEPORTS"]],
      "the chain of another program at a hook": [...first("PREROUTING", "-j cali-PREROUTING"), BOTH],
      "a foreign rule for other addresses": [
        ...first("OUTPUT", "-d 127.0.0.11/32 -j DNAT --to-destination 1.1.1.1:1"),
        BOTH,
      ],
      "a foreign rule that may take it": [...first("PREROUTING", "-p tcp -m tcp --dport 80 -j REDIRECT"), "unknown"],
      "such a rule in the chain of another program": [
        ...first("PREROUTING", "-j ZONE\n-A ZONE -p tcp -m tcp --dport 80 -j REDIRECT"),
        "unknown",
      ],
      "Docker's rule for that port of the node": [
        ...first(
          "PREROUTING",
          "-m addrtype --dst-type LOCAL -j DOCKER\n-A DOCKER -p tcp -m tcp --dport 80 -j DNAT --to-destination 172.17.0.2:80",
        ),
        BOTH,
      ],
      "a rule that lets its address pass": [...first("KUBE-SERVICES", "-d 10.96.0.0/24 -j RETURN"), "lost"],
      "such a rule after its own": [/.*-j KUBE-NODEPORTS\n/, "$&-A KUBE-SERVICES -d 10.96.0.0/24 -j RETURN\n", BOTH],
      "an emptied chain of a Service": [/-A KUBE-SVC.*\n/g, "", "lost"],
      "an emptied chain of its first endpoint": [/.*10\.244\.1\.5:8080\n/, "", "10.244.2.6:8080"],
      "an emptied chain of its last endpoint": [/.*10\.244\.2\.6:8080\n/, "", "10.244.1.5:8080 lost"],
      "an unfamiliar match": ["-m statistic", "-m mark --mark 0x1 -m statistic", "unknown"],
      "a loop": [/-j DNAT .*/g, "-j KUBE-X\n-A KUBE-X -j KUBE-X", "unknown"],
      "the external policy Local without a backend on the node": [
        ...viaExternal("KUBE-EXT-X -s 10.244.0.0/16 -j $2", "KUBE-EXT-X -m addrtype --src-type LOCAL -j $2"),
        `lost; inside ${BOTH}`,
      ],
      "that policy with one": [
        ...viaExternal(
          "KUBE-EXT-X -i cni+ -j $2",
          "KUBE-EXT-X -j KUBE-SVL-X",
          "KUBE-SVL-X -p tcp -j DNAT --to-destination 10.244.1.5:8080",
        ),
        `10.244.1.5:8080; inside ${BOTH}`,
      ],
      "a load balancer's source ranges": [
        ...viaExternal("KUBE-EXT-X -j KUBE-FW-X", "KUBE-FW-X -s 192.0.2.0/24 -j $2", "KUBE-FW-X -j KUBE-MARK-DROP"),
        BOTH,
      ],
      "a jump for only some packets": ["-A OUTPUT -j", "-A OUTPUT -o eth0 -j", /only some packets/],
      "a table that is not committed": [/COMMIT\n$/, "", /cut off/],
      "a table that it cannot show": [/$/, "# Table `nat' is incompatible, use 'nft' tool.\n", /cannot show all/],
      "the rules of the mode IPVS": [
        ...first("KUBE-SERVICES", "-m set --match-set KUBE-CLUSTER-IP dst,dst -j ACCEPT"),
        /uses IPVS/,
      ],
    });

    it("finds no table in a backend that kube-proxy does not use", () => {
      assert.deepEqual(rawResult("iptables", "*nat\n:DOCKER - [0:0]\nCOMMIT\n"), { tables: [], unread: [] });
    });
  });

  describe("nftables", () => {
    describeChanges("nftables", asNFTables([WEB]), {
      "an emptied base chain": [/\t\tjump services\n/, "", ["pods: nat-prerouting @service-ips"]],
      "a base chain that is gone": [/\tchain nat-output [^}]*\}\n/, "", ["node: the hook output @service-ips"]],
      "no lookup of node ports": [/.*vmap @service-nodeports\n/, "", ["node ports: services @service-nodeports"]],
      "a dormant table": [
        /\n/,
        "\n\tflags dormant\n",
        ["pods: the hook prerouting @service-ips", "node: the hook output @service-ips"],
      ],
      "a mark on the way": [
        /\tchain services \{\n/,
        "$&\t\tip daddr @cluster-ips meta mark set meta mark | 0x00004000\n",
        BOTH,
      ],
      "counters and comments": [/dnat to .*/g, 'counter packets 1 bytes 60 $& comment "drop"', BOTH],
      "an emptied chain of an endpoint": [/.*dnat to 10\.244\.1\.5.*\n/, "", "10.244.2.6:8080 lost"],
      "a rule that drops": [/\t\tnumgen/, "\t\tdrop\n$&", "dropped"],
      "a random number without a chain": ["mod 2", "mod 3", "unknown"],
      "the external policy Local": [
        /\t\tnumgen.*(goto \S+),.*/,
        "\t\tfib saddr type local $1",
        "lost; inside 10.244.1.5:8080",
      ],
      "an unfamiliar rule on the way": ["jump services", 'iifname "eth0" jump services', /unfamiliar layout/],
      "an unfamiliar element": ["10.96.0.5 . tcp . 80", "10.96.0.0/24 . tcp . 80", /unfamiliar layout/],
      "maps of other names": [/service-ips/g, "frontends", /unfamiliar layout/],
      "a table without its end": [/\}\n$/, "", /cut off/],
    });
  });

  describe("IPVS", () => {
    describeChanges("ipvs", asIPVS([WEB]), {
      "a backend of weight 0": ["Masq    1", "Masq    0", "10.244.2.6:8080"],
      "a frontend by mark": [/$/, "FWM  00000001 rr \n  -> 0A090909:0050      Route   1      0          0\n", BOTH],
      "a line that is cut off": [/ +0 +\n$/, "", /unfamiliar/],
    });
  });

  describe("Cilium", () => {
    const at = (field, value) => [new RegExp(`("realized"[^]*?"${field}": )"\\w+"`), `$1"${value}"`];
    describeChanges("cilium", asCilium([WEB]), {
      "a backend that is shutting down": [...at("state", "terminating"), "10.244.2.6:8080"],
      "only such backends": [/active/g, "terminating", BOTH],
      "backends in maintenance": [/active/g, "maintenance", "rejected"],
      "a release without states": [/.*"state".*\n/g, "", BOTH],
      "a list on one line": [/\n */g, "", BOTH],
      "a quarantined backend": [...at("state", "quarantined"), "unknown"],
      "a redirect policy": [...at("type", "LocalRedirect"), "unknown"],
      "a backend in another cluster": [/10\.244\.1\.5/g, "10.244.1.5@2", "unknown"],
      "a list without its end": [/\]\n$/, "", /cut off/],
    });

    it("keeps the internal scope beside the external one", () => {
      const internal = (entry) => ({
        ...entry,
        "frontend-address": { ...entry["frontend-address"], scope: "internal" },
      });
      const output = asCilium([WEB, { ...WEB, backends: [A] }], "IPv4", (entry, n) =>
        n === 0 ? internal(entry) : entry,
      );
      assert.deepEqual(brief(read("cilium", output)), { [AT]: `10.244.1.5:8080; inside ${BOTH}` });
    });
  });

  it("keeps equal frontends of two nodes only once", () => {
    const [one, other] = ["iptables", "nftables"].map((syntax, n) => read(syntax, WRITERS[n][2]([WEB])).tables[0]);
    assert.equal(one.frontends[0], other.frontends[0]);
    assert.deepEqual(brief(read("ipvs", asIPVS([{ ...WEB, backends: [A] }]))), { [AT]: "10.244.1.5:8080" });
  });

  it("reads from a snapshot what it has read from the node, and saves no comment", async () => {
    const frontends = [
      { ...WEB, name: "a-remark" },
      { port: 30080, protocol: "UDP", backends: [] },
    ];
    const cutOff = rawResult("iptables", changed(asIPTables(frontends), /-A OUTPUT .*\n|.*10\.244\.2\.6:8080\n/g, ""));
    const services = { tables: cutOff.tables, unread: rawResult("nftables", "garbage").unread };
    const saved = await savedObjects([node("n1"), stateWithServiceRules("n1", services)]);
    assert.deepEqual(decoded(saved.find(({ kind }) => kind === "NodeState").services), decoded(services));
    assert.doesNotMatch(JSON.stringify(saved), /a-remark/);
  });
});
