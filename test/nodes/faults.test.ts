import assert from "node:assert/strict";
import { CNI_AGENT, startAgent, stopAgent } from "../cluster/node/agent-pod.ts";
import { brief, parseReport } from "../support/cli.ts";
import { liveReport } from "../support/live.ts";
import { DOUBTFUL_FAULTS, during, NETWORK_FAULTS, NODE_FAULTS } from "../support/node-faults.ts";
import {
  clientOn,
  DIRECTIONS,
  findingsOnNodes,
  LARGE_PAGE,
  problemsOf,
  PROXY_MODES,
  serviceOn,
  skipsOfNodeState,
  urlOn,
  useReadableCluster,
} from "../support/readable-nodes.ts";

const [N1_TO_N2, N2_TO_N1] = DIRECTIONS;
const SMALL_PACKETS = /only small packets/;
const between = ({ from, to }) => new RegExp(`between nodes ${from} and ${to}`);

describe("faults that only the nodes or real packets show", function () {
  this.timeout(300_000);
  let cluster, healthySnapshot;
  useReadableCluster((shared) => (cluster = shared));
  before(async () => (healthySnapshot = await cluster.saveSnapshot("healthy")));

  /**
   * Declares the tests of one fault. Each check has a `title`, a function that `asks` the cluster and one that `expects`
   * an answer. Most of the asking is waiting for a timeout, so all checks ask at once.
   */
  function describeFault(title, inject, direction, checks) {
    describe(title, () => {
      let answers;
      before(async () => {
        answers = await during(inject, cluster, direction, () => Promise.allSettled(checks.map(({ asks }) => asks())));
      });
      checks.forEach((check, index) =>
        it(check.title, () => {
          const { status, value, reason } = answers[index];
          if (status === "rejected") throw reason;
          check.expects(value);
        }),
      );
    });
  }

  /** The checks that can be made of a fault on a node, by name. */
  function checksOf({ on, rule, severity = "error", family, page, ends }, direction) {
    const { from, to } = direction;
    const node = on === "client" ? from : to;
    const finding = `${severity} ${rule} ${node}`;
    const trace = (url, ...flags) => cluster.trace(clientOn(from), url, ...flags);
    const assertNamesCause = (answer) => {
      assert.notEqual(answer.state, "reaches", answer.because);
      const causes = problemsOf(answer).filter((problem) => problem.rule === rule);
      assert.ok(
        causes.some(({ because }) => answer.because.includes(because)),
        answer.because,
      );
      for (const { because } of causes) assert.match(because, new RegExp(`\\b${node}\\b`));
    };
    const places = {
      "node-forwarding": new RegExp(`at the backend's node ${to}`),
      "node-firewall": new RegExp(`at the backend's node ${to}`),
      "node-route": between(direction),
      "node-service-rules": new RegExp(`in the Service rules of node ${from}`),
      "node-mtu": SMALL_PACKETS,
    };
    return {
      request: {
        title: `a real request ends as "${ends}"`,
        asks: () => cluster.request(direction, family, page),
        expects: (end) => assert.equal(end, ends),
      },
      nodes: {
        title: `nodes --exec finds ${finding}`,
        asks: () => liveReport(cluster.plane, "nodes", "--exec"),
        expects: (report) => assert.deepEqual(brief(report), [finding]),
      },
      exec: {
        title: "trace --exec names the cause",
        asks: () => trace(urlOn(to, family, page), "--exec"),
        expects: assertNamesCause,
      },
      execAndProbe: {
        title: "trace --exec --probe observes it, and names the cause",
        asks: () => trace(urlOn(to, family, page), "--exec", "--probe"),
        expects(answer) {
          assertNamesCause(answer);
          assert.deepEqual([answer.code, answer.certainty], [1, "observed"], answer.because);
        },
      },
      probe: {
        title: "trace --probe says where and how the connection dies",
        asks: () => trace(cluster.addressOn(to, family, page), "--probe"),
        expects({ code, because }) {
          assert.equal(code, 1, because);
          assert.match(because, places[rule]);
          if (rule !== "node-mtu") assert.equal(/times? out/.test(because), ends === "timed out", because);
        },
      },
      explain: {
        title: "explain --exec does not say that the Service serves",
        asks: () => liveReport(cluster.plane, "explain", `service/${serviceOn(to, family)}`, "-n", "shop", "--exec"),
        expects({ verdict: { state, because, path } }) {
          assert.notEqual(state, "serves", because);
          assert.ok(
            problemsOf({ hops: path }).some((problem) => problem.rule === rule),
            because,
          );
        },
      },
      snapshot: {
        title: "a snapshot keeps it, and diff shows it as added",
        async asks() {
          const path = await cluster.saveSnapshot("faulty");
          const diff = await cluster.plane.plugin(["diff", healthySnapshot, path, "--grace=0", "-o", "json"]);
          return { report: await liveReport(cluster.plane, "all", "-A", "-f", path), diff: parseReport(diff) };
        },
        expects({ report, diff }) {
          assert.deepEqual(findingsOnNodes(report), [finding]);
          assert.deepEqual(findingsOnNodes({ findings: diff.findings.added }), [finding]);
        },
      },
    };
  }

  function describeNodeFault(fault, direction, names) {
    const node = fault.on === "client" ? direction.from : direction.to;
    const checks = checksOf(fault, direction);
    const title = `${fault.title}, on ${node} in ${PROXY_MODES[node]} mode`;
    describeFault(
      title,
      fault.inject,
      direction,
      names.map((name) => checks[name]),
    );
  }

  const USUAL = ["request", "nodes", "exec", "execAndProbe"];
  const { forwardingOff, blackhole, vpnRoute, vpnRule, dropPolicy, rejectingTable } = NODE_FAULTS;
  const { staleProxy, flushedRules, smallUplink, legacyDrop, ipv6ForwardingOff, unreachableRoute } = NODE_FAULTS;

  // The further checks do not depend on the mode, so each fault gets them at most once.
  for (const [fault, direction, ...further] of [
    [forwardingOff, N1_TO_N2, "probe"],
    [forwardingOff, N2_TO_N1, "explain"],
    [blackhole, N1_TO_N2, "probe"],
    [blackhole, N2_TO_N1, "snapshot"],
    [vpnRoute, N1_TO_N2, "explain"],
    [vpnRoute, N2_TO_N1],
    [vpnRule, N1_TO_N2],
    [vpnRule, N2_TO_N1],
    [dropPolicy, N1_TO_N2, "explain"],
    [dropPolicy, N2_TO_N1],
    [rejectingTable, N1_TO_N2, "snapshot"],
    [rejectingTable, N2_TO_N1, "probe"],
    [staleProxy, N1_TO_N2, "probe"],
    [staleProxy, N2_TO_N1, "snapshot"],
    [flushedRules, N1_TO_N2, "explain"],
    [flushedRules, N2_TO_N1, "probe"],
    [smallUplink, N1_TO_N2, "probe"],
    [smallUplink, N2_TO_N1],
    [legacyDrop, N2_TO_N1],
    [ipv6ForwardingOff, N2_TO_N1],
    [unreachableRoute, N2_TO_N1],
    [NODE_FAULTS.uplinkDrop, N1_TO_N2],
  ])
    describeNodeFault(fault, direction, [...USUAL, ...further]);

  for (const [title, inject, { from, to }] of [
    ["iptables redirects a Service's port", DOUBTFUL_FAULTS.redirect, N1_TO_N2],
    ["nftables redirects a Service's port", DOUBTFUL_FAULTS.earlierRedirect, N2_TO_N1],
  ]) {
    const quoting = (expected, ...flags) => ({
      title: `trace ${flags.join(" ")} is ${expected}, and quotes the rule`,
      asks: () => cluster.trace(clientOn(from), urlOn(to), ...flags),
      expects({ state, because }) {
        assert.equal(state, expected, because);
        assert.match(because, new RegExp(`node ${from} .*dport 80 .*3128`));
      },
    });
    describeFault(title, inject, { from, to }, [quoting("unknown", "--exec"), quoting("blocked", "--exec", "--probe")]);
  }

  describeFault(
    "a policy rule turns the packets away, and no image has ip",
    DOUBTFUL_FAULTS.prohibitingRule,
    N1_TO_N2,
    [
      {
        title: "trace --exec does not vouch for the node's routes",
        asks: () => cluster.trace(clientOn("n1"), urlOn("n2"), "--exec"),
        expects({ because, hops }) {
          assert.match(because, /the nodes could not be checked in full/);
          assert.match(hops.find(({ id }) => id === "nodes").values.join("\n"), /not checked on n1: policy routing/);
        },
      },
    ],
  );

  function checksOfNetwork(page, place) {
    const ofDirection = (direction) => [
      {
        title: `a real request from ${direction.from} times out`,
        asks: () => cluster.request(direction, "IPv4", page),
        expects: (end) => assert.equal(end, "timed out"),
      },
      {
        title: `trace --exec --probe from ${direction.from} names the place`,
        asks: () => cluster.trace(clientOn(direction.from), urlOn(direction.to, "IPv4", page), "--exec", "--probe"),
        expects({ code, certainty, because }) {
          assert.deepEqual([code, certainty], [1, "observed"], because);
          assert.match(because, place(direction));
        },
      },
    ];
    const nodes = {
      title: "nodes --exec blames neither node",
      asks: () => liveReport(cluster.plane, "nodes", "--exec"),
      expects: (report) => assert.deepEqual(brief(report), []),
    };
    return [...DIRECTIONS.flatMap(ofDirection), nodes];
  }

  const { dropsPodTraffic, dropsLargePackets } = NETWORK_FAULTS;
  describeFault("the network drops the pods' packets", dropsPodTraffic, N1_TO_N2, checksOfNetwork("/", between));
  describeFault(
    "the network drops large packets",
    dropsLargePackets,
    N1_TO_N2,
    checksOfNetwork(LARGE_PAGE, () => SMALL_PACKETS),
  );

  describe("with a CNI whose image has ip", () => {
    before(() => startAgent(cluster.plane, cluster.nodes, CNI_AGENT));
    after(() => stopAgent(cluster.plane, CNI_AGENT));

    it("finds nothing while the nodes are healthy", async () => {
      const report = await liveReport(cluster.plane, "nodes", "--exec");
      assert.deepEqual([brief(report), skipsOfNodeState(report)], [[], []]);
    });

    describeNodeFault({ ...vpnRule, severity: "error" }, N1_TO_N2, ["nodes", "exec"]);
    describeNodeFault(
      { ...blackhole, title: "a policy rule turns the packets away", inject: DOUBTFUL_FAULTS.prohibitingRule },
      N1_TO_N2,
      ["nodes"],
    );
    describeNodeFault(blackhole, N2_TO_N1, ["nodes"]);
    describeNodeFault(smallUplink, N1_TO_N2, ["nodes"]);
  });
});
