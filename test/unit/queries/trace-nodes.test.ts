import assert from "node:assert/strict";
import { agentPod, crashing } from "../../support/agents.ts";
import { assertRefused, brief, cli, cliOn, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import { dnsPod, dnsService, dnsSlice } from "../../support/dns.ts";
import { savedTable } from "../../support/node-filter.ts";
import { frontend, serviceRules, serviceTable } from "../../support/node-service-rules.ts";
import { flannelCluster, nodeState, readCluster, unreadNode, withVPN } from "../../support/node-states.ts";
import { list, pod } from "../../support/objects.ts";

const iptables = (...lines) => ({ filter: { iptables: savedTable(lines) } });
const notForwarding = { sysctls: { ipForward: 0 } };
const neighbour = pod("neighbour", ["10.244.2.6"], { on: "n2", hostIPs: ["192.0.2.2"] });
const BY_SERVICE = ["pod/client", "service/web"];
const BY_NODE_PORT = ["192.0.2.200", "192.0.2.1:30080"];

const traceOn = async (objects, operands = BY_SERVICE) =>
  parseReport(await cliOn(objects, ["trace", ...operands, "-n", "default", "--complete", "-ojson"]));

describe("a trace through nodes that were read", () => {
  const CASES = {
    "healthy nodes": [readCluster(), "reaches", /routes and filters blocks it; the network between the nodes was not/],
    "healthy nodes with a tunnel": [flannelCluster(), "reaches", /routes and filters blocks it/],
    "a blackhole at the client's node": [
      readCluster({ n1: { routes: ["blackhole 10.244.2.0/24"] } }),
      "blocked",
      /^node n1 discards/,
    ],
    "one for the replies": [
      readCluster({ n2: { routes: ["blackhole 10.244.1.0/24"] } }),
      "blocked",
      /^the replies are lost, as node n2/,
    ],
    "one for other pods of that node": [
      readCluster({ n1: { routes: ["blackhole 10.244.2.128/25"] } }),
      "reaches",
      /routes and filters blocks it/,
    ],
    "a policy rule for the client's address": [
      readCluster({
        n1: withVPN(["default dev tun0 table 9"], { rules: ["9: from 10.244.1.5 to 10.244.0.0/16 lookup 9"] }),
      }),
      "blocked",
      /into tun0/,
    ],
    "a policy rule for another address": [
      readCluster({
        n1: withVPN(["default dev tun0 table 9"], { rules: ["9: from 10.244.1.77 to 10.244.0.0/16 lookup 9"] }),
      }),
      "reaches",
      /routes and filters blocks it/,
    ],
    "a table that may decide": [
      readCluster({ n1: withVPN(["10.244.2.0/24 dev tun0 table 52"]) }),
      "unknown",
      /n1 may send.*table 52/,
    ],
    "a client's node that does not forward": [
      readCluster({ n1: notForwarding }),
      "blocked",
      /^node n1 forwards no IPv4/,
    ],
    "the same for a client that is the node itself": [
      readCluster({ n1: notForwarding }),
      "reaches",
      /routes and filters blocks it/,
      ["node/n1", "service/web"],
    ],
    "a node in between that does not forward": [
      readCluster({ n1: notForwarding }),
      "blocked",
      /^node n1 forwards no/,
      BY_NODE_PORT,
    ],
    "a rule for the backend's port": [
      readCluster({ n2: iptables("-A FORWARD -p tcp -m tcp --dport 8080 -j REJECT") }),
      "blocked",
      /^node n2 rejects the packets for 10\.244\.2\.5:8080/,
    ],
    "a rule for the Service's port, which the packet no longer has": [
      readCluster({ n1: iptables("-A FORWARD -p tcp -m tcp --dport 80 -j DROP") }),
      "reaches",
      /routes and filters blocks it/,
    ],
    "a rule that drops the replies": [
      readCluster({ n2: iptables("-A FORWARD -s 10.244.2.5/32 -j DROP") }),
      "blocked",
      /^node n2 drops the replies/,
    ],
    "a rule that drops only what the backend opens": [
      readCluster({
        n2: iptables(
          "-A FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT",
          "-A FORWARD -s 10.244.2.5/32 -j DROP",
        ),
      }),
      "reaches",
      /routes and filters blocks it/,
    ],
    "a rule that drops replies by their port": [
      readCluster({ n1: iptables("-A FORWARD -p tcp -m tcp --sport 8080 --tcp-flags SYN,ACK SYN,ACK -j DROP") }),
      "blocked",
      /^node n1 drops the replies from 10\.244\.2\.5:8080/,
    ],
    "a rule on forwarded packets that IPVS passes by": [
      readCluster({ n1: { ...iptables("-A FORWARD -m conntrack --ctstate NEW -j DROP"), ruleset: "ipvs" } }),
      "reaches",
      /routes and filters blocks it/,
    ],
    "a rule that keeps the packet from being translated": [
      readCluster({ n1: { filter: { iptables: savedTable(["-A PREROUTING -p tcp -j NOTRACK"], "raw") } } }),
      "unknown",
      /node n1.*NOTRACK/,
    ],
    "a foreign rule among kube-proxy's": [
      readCluster({
        n1: iptables("-A FORWARD -j KUBE-SERVICES", "-A KUBE-SERVICES -d 10.244.2.0/24 -m comment --comment x -j DROP"),
      }),
      "blocked",
      /^node n1 drops/,
    ],
    "a blackhole for the tunnel's own packets": [
      flannelCluster({ n2: { routes: ["blackhole 192.0.2.1"] } }),
      "blocked",
      /its tunnel to n1/,
    ],
    "a rule that is not understood": [
      readCluster({ n2: iptables("-A FORWARD -m set --match-set bad src -j DROP") }),
      "unknown",
      /what node n2 does with it is unknown.*match-set/,
    ],
    "a closed port of the tunnel": [
      flannelCluster({ n2: iptables("-A INPUT -p udp -m udp --dport 8472 -j DROP") }),
      "blocked",
      /UDP 8472/,
    ],
    "a firewall that Cilium may pass by": [
      readCluster({ cni: "cilium", n2: iptables("-P FORWARD DROP") }),
      "unknown",
      /node n2 drops/,
    ],
    "a bridge that bypasses netfilter, from another node": [
      flannelCluster({ n2: { sysctls: { bridgeCallsIPTables: 0 } } }),
      "reaches",
      /routes and filters blocks it/,
    ],
    "the same from that bridge": [
      flannelCluster({ n2: { sysctls: { bridgeCallsIPTables: 0 } }, more: [neighbour] }),
      "blocked",
      /bridge-nf-call-iptables is 0/,
      ["pod/neighbour", "service/web"],
    ],
    "the same at the pod's own address": [
      flannelCluster({ n2: { sysctls: { bridgeCallsIPTables: 0, ipForward: 0 } }, more: [neighbour] }),
      "reaches",
      /routes and filters blocks it$/,
      ["pod/neighbour", "pod/web"],
    ],
    "a small uplink": [
      readCluster({ n2: { links: { eth0: { mtu: 1400 } } } }),
      "unknown",
      /^large packets do not fit at node n2/,
    ],
    "a rule that redirects the Service's port": [
      readCluster({
        n1: { filter: { legacy: savedTable(["-A PREROUTING -p tcp -m tcp --dport 80 -j REDIRECT"], "nat") } },
      }),
      "unknown",
      /node n1 .*--dport 80 -j REDIRECT" can send packets to another address/,
    ],
    "policy rules that were not shown": [
      readCluster({ n1: { mayHideRules: true } }),
      "reaches",
      /the nodes could not be checked in full/,
    ],
    "a node that may not be entered": [
      readCluster({ n2: unreadNode("n2", { code: "forbidden", reason: "may not use pods/exec" }) }),
      "unknown",
      /node n2.*pods\/exec/,
    ],
    "a node without an agent's pod": [
      readCluster({ n2: unreadNode("n2", { code: "not-applicable", reason: "no pod runs there" }) }),
      "reaches",
      /the nodes could not be checked in full/,
    ],
  };
  for (const [situation, [objects, state, because, operands]] of Object.entries(CASES)) {
    it(`is ${state} for ${situation}`, async () => {
      const trace = await traceOn(objects, operands);
      assert.match(trace.because, because);
      assert.equal(trace.state, state);
    });
  }

  describe("from a file of checks", () => {
    const scratch = useScratch();
    const withoutAgent = readCluster({ n2: unreadNode("n2", { code: "not-applicable", reason: "no pod runs there" }) });
    for (const [objects, basis] of [
      [readCluster(), "What lies beyond the nodes was not looked at."],
      [withoutAgent, "The nodes could not be checked in full."],
      [readCluster().filter(({ kind }) => kind !== "NodeState"), "The nodes were not looked at."],
    ]) {
      it(`ends with "${basis}"`, async () => {
        const checks = scratch("checks.txt", BY_SERVICE.join(" "));
        const { stdout } = await cliOn(objects, ["trace", "--checks", checks, "-n", "default", "--complete"]);
        assert.equal(stdout.trim().split("\n").at(-1), `1 check: 1 as expected. ${basis}`);
      });
    }
  });

  it("says why a node was not checked", async () => {
    const { hops } = await traceOn(
      readCluster({ n2: unreadNode("n2", { code: "not-applicable", reason: "no pod runs there" }) }),
    );
    const { state, values } = hops.find(({ id }) => id === "nodes");
    assert.deepEqual([state, values.at(-1)], ["unknown", "not checked on n2: no pod runs there"]);
  });

  it("explains only once a fault that stops the query for the name too", async () => {
    const dns = [dnsService, dnsPod({ on: "n2" }), dnsSlice()].map((each) =>
      JSON.parse(JSON.stringify(each).replaceAll("10.244.0.", "10.244.2.")),
    );
    const frontends = [
      frontend("10.96.0.10:53/UDP", "10.244.2.53:53"),
      frontend("10.96.0.5:80/TCP", "10.244.2.5:8080"),
    ];
    const n1 = { ...nodeState("n1", notForwarding), services: serviceRules(serviceTable(frontends)) };
    const words = ["trace", "pod/client", "web:80", "-n", "default", "--complete"];
    const { stdout } = await cliOn(readCluster({ n1, more: dns }), words, { columns: 200 });
    assert.match(
      stdout,
      /^blocked: on the way to the DNS server, node n1 forwards no[^]*The connection itself meets the same fault/,
    );
    assert.equal(stdout.match(/sysctl -w/g).length, 1);
  });

  it("quotes the line that an agent has logged", async () => {
    const down = agentPod("flannel", "n2", crashing);
    const line = "Failed to check br_netfilter: no such file";
    const logged = {
      apiVersion: "network-inspect/v1",
      kind: "AgentLog",
      metadata: down.metadata,
      cause: "no-br-netfilter",
      line,
    };
    const objects = readCluster({ more: [down, logged] });
    const [problem] = (await traceOn(objects)).hops.find(({ id }) => id === "nodes").problems;
    assert.deepEqual(problem.details, [`Its log says: ${line}`]);
    const [finding] = (await reportOn(objects, ["nodes"])).findings;
    assert.deepEqual(finding.evidence, [`the log of pod kube-system/flannel-n2 says: ${line}`]);
    for (const fix of [problem.fix, finding.remedy]) assert.match(fix, /modprobe br_netfilter/);
  });
});

describe("a verdict beside nodes that were read", () => {
  const CASES = {
    serves: readCluster(),
    fails: readCluster({ n2: notForwarding }),
    partly: readCluster({ n1: { routes: ["blackhole 10.244.2.0/24"] } }),
    doubtful: readCluster({ n2: { links: { eth0: { mtu: 1400 } } } }),
  };
  for (const [state, objects] of Object.entries(CASES)) {
    it(`is ${state}`, async () => {
      const { verdict } = await reportOn(objects, ["services", "web", "-n", "default", "--complete"]);
      assert.equal(verdict.state, state, verdict.because);
    });
  }
});

describe("a snapshot with nodes that were read", () => {
  const scratch = useScratch();
  const broken = flannelCluster({
    n1: { routes: ["blackhole 10.244.2.0/25"] },
    n2: { ...notForwarding, ...iptables("-P FORWARD DROP") },
  });
  const withoutStates = broken.filter(({ kind }) => kind !== "NodeState");
  const diff = async (before, after) =>
    cli(["diff", scratch("before.json", list(before)), scratch("after.json", list(after)), "--complete", "-ojson"]);

  it("gives the same findings, with and without --exec", async () => {
    const { stdout } = await cliOn(broken, ["snapshot", "--complete"]);
    const expected = ["error node-route n1", "error node-firewall n2", "error node-forwarding n2"];
    for (const flags of [[], ["--exec"]]) {
      const report = parseReport(await cli(["nodes", "-f", "-", "-ojson", ...flags], { stdin: stdout }));
      assert.deepEqual(brief(report).sort(), expected.sort());
    }
  });

  it("is the only kind of file that --exec goes with", async () => {
    for (const words of [["nodes"], ["snapshot"], ["explain", "node/n1"], ["trace", ...BY_SERVICE]])
      assertRefused(
        await cliOn(withoutStates, [...words, "--exec"]),
        /--exec needs a live cluster, or a snapshot that was taken with it/,
      );
  });

  it("does not count a fault as resolved on a side that has not read the nodes", async () => {
    const counts = async (after) =>
      Object.entries(JSON.parse((await diff(broken, after)).stdout).findings).flatMap(([key, found]) =>
        found.length > 0 ? `${found.length} ${key}` : [],
      );
    assert.deepEqual(await counts(flannelCluster()), ["3 resolved"]);
    assert.deepEqual(await counts(withoutStates), ["3 unknown"]);
  });
});
