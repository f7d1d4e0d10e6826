import assert from "node:assert/strict";
import { waitFor } from "../cluster/processes.ts";
import { brief } from "../support/cli.ts";
import { liveReport } from "../support/live.ts";
import {
  clientOn,
  DIRECTIONS,
  FAMILIES,
  serviceOn,
  skipsOfNodeState,
  urlOn,
  useReadableCluster,
  webServer,
} from "../support/readable-nodes.ts";

const RUNS_UNDER_ROLLOUT = 20;
const RUNS_AT_ONCE = 2;

// Comments, counters and the number of connections are left out, as they change by themselves.
const PRINT_STATE = `
  cat /proc/net/ip_tables_names /proc/net/ip6_tables_names 2>&1 || true
  for program in iptables-nft-save ip6tables-nft-save iptables-legacy-save ip6tables-legacy-save; do
    "$program" | sed '/^#/d; s/ \\[[0-9]*:[0-9]*\\]$//'
  done
  nft --stateless list ruleset
  for family in -4 -6; do ip "$family" route show table all; ip "$family" rule; done
  ip -brief address
  sysctl net 2>/dev/null | grep -v nf_conntrack_count`;

describe("--exec and --probe on healthy nodes", function () {
  this.timeout(300_000);
  let cluster, plane;
  useReadableCluster((shared) => ({ plane } = cluster = shared));

  // This suite comes first, as only the plugin's first run could create a table that is missing.
  describe("at rest", () => {
    let statesBefore;
    const states = () => Promise.all(cluster.nodes.map((node) => node.shell(PRINT_STATE)));

    before(async () => {
      for (const node of cluster.nodes) {
        // kube-proxy can put its rules in another order, and an address gets its routes only once it is settled.
        node.pauseProxy();
        await waitFor("the addresses to settle", async () => (await node.shell("ip address show tentative")) === "");
      }
      statesBefore = await states();
    });
    after(() => cluster.nodes.forEach((node) => node.continueProxy()));

    it("checks every rule on a node's state, and finds nothing", async () => {
      const report = await liveReport(plane, "all", "-A", "--exec");
      assert.deepEqual([report.code, brief(report), skipsOfNodeState(report)], [0, [], []]);
    });

    for (const { from, to } of DIRECTIONS) {
      it(`observes that the client on ${from} reaches the server on ${to}, in both families`, async () => {
        const trace = (family) => cluster.trace(clientOn(from), urlOn(to, family), "--exec", "--probe");
        for (const { code, state, certainty, because } of await Promise.all(FAMILIES.map(trace)))
          assert.deepEqual([code, state, certainty], [0, "reaches", "observed"], because);
      });
    }

    it("observes that a closed port refuses, and does not time out", async () => {
      const { state, because } = await cluster.trace(clientOn("n1"), `deploy/shop/${serviceOn("n2")}:81`, "--probe");
      assert.equal(state, "blocked", because);
      assert.match(because, /at the backend\b.*refuse/);
      assert.doesNotMatch(because, /times? out/);
    });

    it("has left the nodes' rules, routes and sysctls as they were", async () => {
      for (const state of statesBefore)
        for (const part of [/10\.96\.0\.10/, /^default via/m, /ip_forward = 1/]) assert.match(state, part);
      assert.deepEqual(await states(), statesBefore);
    });
  });

  describe("while a Deployment rolls", () => {
    const name = serviceOn("both");
    const kubectl = (words) => plane.kubectl([...words.split(" "), "-n", "shop"]);
    const untilRolledOut = () => kubectl(`rollout status deployment/${name} --timeout=180s`);

    before(async () => {
      await plane.create(...webServer("both", 2, {}));
      await untilRolledOut();
    });
    after(async () => {
      await kubectl(
        `delete deployment/${name} ${FAMILIES.map((family) => `service/${serviceOn("both", family)}`).join(" ")}`,
      );
      await kubectl(`delete pods -l app=${name}`);
    });

    it(`finds nothing in ${RUNS_UNDER_ROLLOUT} runs`, async () => {
      const reports = [];
      let rollouts = 0;
      let isOver = false;
      async function keepRolling() {
        while (!isOver) {
          await kubectl(`set env deployment/${name} REVISION=${++rollouts}`);
          await untilRolledOut();
        }
      }
      async function runInTurn() {
        for (let run = 0; run < RUNS_UNDER_ROLLOUT / RUNS_AT_ONCE; run++)
          reports.push(await liveReport(plane, "nodes", "--exec"));
      }
      const runs = Promise.all(Array.from({ length: RUNS_AT_ONCE }, runInTurn)).finally(() => (isOver = true));
      await Promise.all([keepRolling(), runs]);

      assert.ok(rollouts > 1, "the first rollout has outlasted the runs");
      assert.deepEqual(
        reports.flatMap(({ findings }) => findings.map(({ message }) => message)),
        [],
      );
      assert.deepEqual(reports.flatMap(skipsOfNodeState), []);
    });
  });
});
