import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { declareDNS } from "../cluster/dns.ts";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { must, waitFor } from "../cluster/processes.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { MISLEADING_LOG } from "../support/dumps.ts";
import { grant, liveReport, namespace } from "../support/live.ts";
import { service } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

describe("what real kubectl saves of a real cluster", function () {
  this.timeout(300_000);
  let cluster, plane, live;
  const read = async (path, input) =>
    parseReport(
      await plane.plugin(["all", "-f", path, "--grace=0", "-ojson"], { input, env: { KUBECONFIG: "absent" } }),
    );

  useReal(async () => (cluster = await startFullCluster()));
  before(async () => {
    plane = cluster.plane;
    await declareDNS(plane);
    await cluster.addNode({ name: "n1", number: 11, cni: ["IPv4", "IPv6"] });
    const command = ["sh", "-c", 'printf %s "$0"; sleep 9999 # hunter2', MISLEADING_LOG.replace("\0", "")];
    const talker = sleeper("talker", "n1", {}, { labels: { app: "talker" } });
    Object.assign(talker.spec.containers[0], { command, env: [{ name: "PASSWORD", value: "hunter2" }] });
    const stuck = sleeper(
      "stuck",
      "n1",
      {},
      { namespace: "shop", annotations: { "kubernetes.io/egress-bandwidth": "3" } },
    );
    await plane.create(namespace("shop"), stuck, service("talker", [], { selector: { app: "talker" } }));
    await plane.kubectl(["apply", "-f", "-"], { input: JSON.stringify(talker) });
    await untilReady(plane, "talker");
    await waitFor("the one fault", async () => {
      live = await liveReport(plane, "all", "-A");
      return brief(live).join() === "error pod-bandwidth shop/stuck" && live.findings[0].evidence.length > 1;
    });
  });

  for (const format of ["json", "yaml"]) {
    it(`with cluster-info dump -o ${format} gives the live findings, from a pipe, a folder and an archive`, async () => {
      const dump = ["cluster-info", "dump", "-A", "-o", format];
      const printed = await plane.kubectl(dump);
      assert.match(printed, /from-a-log.*\n.*==== END logs/);
      await plane.kubectl([...dump, `--output-directory=${format}`]);
      await must(["tar", "czf", `${format}.tar.gz`, format], { cwd: plane.workspace.directory });
      for (const report of [await read("-", printed), await read(format), await read(`${format}.tar.gz`)]) {
        assert.deepEqual([report.findings, report.inspected], [live.findings, live.inspected]);
        assert.equal(report.skipped.find(({ rule }) => rule === "service-endpoint-missing").code, "not-in-input");
      }
    });
  }

  it("with get -o kyaml, get --raw or appended lists gives the live findings", async () => {
    // These files hold no events, so the stuck pod's hidden finding is less severe in them.
    const shown = ({ findings }) => findings.map((finding) => ({ ...finding, explains: undefined }));
    const outputs = (...commands) =>
      Promise.all(
        commands.map((words) => plane.kubectl(["get", ...words.split(" ")], { env: { KUBECTL_KYAML: "true" } })),
      );
    for (const parts of [
      await outputs("nodes,pods -A -o kyaml"),
      await outputs("--raw /api/v1/nodes", "--raw /api/v1/pods"),
      await outputs("nodes -o yaml", "pods -A -o yaml"),
    ])
      assert.deepEqual(shown(await read("-", parts.join(""))), shown(live));
  });

  describe("and a snapshot", () => {
    const withoutSource = (report) => ({
      ...report,
      source: undefined,
      notes: undefined,
      asOf: undefined,
      stderr: undefined,
    });
    const assertReadsBack = async (args, code) => {
      const saved = await plane.plugin(["snapshot", ...args]);
      assert.equal(saved.code, code, saved.stderr);
      assert.doesNotMatch(saved.stdout, /hunter2|last-applied/);
      assert.deepEqual(
        withoutSource(await read("-", saved.stdout)),
        withoutSource(await liveReport(plane, "all", ...args)),
      );
      return saved.stdout;
    };

    it("gives the live report, and is a List to kubectl", async () => {
      await assertReadsBack(["-n", "shop"], 0);
      writeFileSync(plane.workspace.path("snapshot.json"), await assertReadsBack(["-A"], 0));
      assert.match(await plane.kubectl(["get", "-f", "snapshot.json", "-o", "name"]), /^pod\/talker$/m);
    });

    it("records what was forbidden", async () => {
      await grant(plane, [{ apiGroups: [""], resources: ["pods", "services"], verbs: ["list"] }], "default");
      await assertReadsBack(["--token=limited-token"], 3);
    });
  });
});
