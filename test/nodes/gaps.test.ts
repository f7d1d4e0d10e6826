import assert from "node:assert/strict";
import {
  addPrograms,
  KUBE_PROXY_AGENT,
  removeProgram,
  startAgent,
  stopAgent,
  withPrograms,
} from "../cluster/node/agent-pod.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief } from "../support/cli.ts";
import { bind, grant, liveReport, shippedRoles } from "../support/live.ts";
import {
  NODE_STATE_RULES,
  problemsOf,
  skipsOfNodeState,
  urlOn,
  useReadableCluster,
} from "../support/readable-nodes.ts";

describe("what --exec and --probe cannot see", function () {
  this.timeout(300_000);
  let cluster, plane;
  useReadableCluster((shared) => ({ plane } = cluster = shared));

  function assertNotChecked(report, rules, reason) {
    assert.deepEqual(brief(report), []);
    // A policy rule that another suite has added and deleted leaves its mark on the node for good.
    const skips = skipsOfNodeState(report).filter(({ reason }) => !reason.startsWith("policy routing"));
    assert.deepEqual([...new Set(skips.map(({ rule }) => rule))].sort(), rules);
    for (const skip of skips) assert.match(skip.reason, reason);
  }

  it("gives the command of kubectl debug for a client without tools", async () => {
    await addPrograms(cluster.node("n1"), "bare", ["sleep"]);
    await plane.create(sleeper("bare", "n1", withPrograms("bare")));
    await untilReady(plane, "bare");
    const answer = await cluster.trace("pod/bare", urlOn("n2"), "--exec", "--probe");
    assert.deepEqual([answer.code, answer.state], [3, "unknown"], answer.because);
    assert.notEqual(answer.certainty, "observed");
    assert.match(
      problemsOf(answer)
        .flatMap(({ commands }) => commands)
        .join("\n"),
      /^kubectl debug bare /m,
    );
  });

  it("does not check the packet rules of a node whose image lacks nft", async () => {
    const node = cluster.node("n2");
    await removeProgram(node, KUBE_PROXY_AGENT.name, "nft");
    try {
      assertNotChecked(await liveReport(plane, "nodes", "--exec"), ["node-firewall", "node-service-rules"], /\bnft\b/);
    } finally {
      await addPrograms(node, KUBE_PROXY_AGENT.name, ["nft"]);
    }
  });

  it("does not check the nodes for a user without pods/exec, and exits 3", async () => {
    await bind(plane, "limited", await shippedRoles(plane));
    const report = await liveReport(plane, "nodes", "--exec", "--context=limited");
    assertNotChecked(report, NODE_STATE_RULES, /pods\/exec/);
    assert.equal(report.code, 3);
  });

  it("still looks into pods for a user who has been refused the nodes", async () => {
    // `grant` waits for the first resource, and kubectl would take `pods/exec` for a pod's name there.
    await grant(
      plane,
      [{ apiGroups: [""], resources: ["limitranges", "pods/exec"], verbs: ["get", "create"] }],
      "default",
    );
    const report = await liveReport(plane, "all", "-n", "default", "--exec", "--context=limited");
    assertNotChecked(report, NODE_STATE_RULES, /pods\/exec/);
    assert.deepEqual(
      report.skipped.filter(({ code }) => code === "failed"),
      [],
    );
  });

  describe("with an agent's pod on only one node", () => {
    async function moveAgentTo(nodes) {
      await stopAgent(plane, KUBE_PROXY_AGENT);
      await startAgent(plane, nodes, KUBE_PROXY_AGENT);
    }
    before(() => moveAgentTo([cluster.node("n1")]));
    after(() => moveAgentTo(cluster.nodes));

    it("does not check the other node", async () => {
      const report = await liveReport(plane, "nodes", "--exec");
      assertNotChecked(report, NODE_STATE_RULES, /no pod of kube-proxy or of the CNI/);
      for (const { objects } of skipsOfNodeState(report)) assert.equal(objects.count, 1);

      assert.equal(report.code, 0);
    });
  });
});
