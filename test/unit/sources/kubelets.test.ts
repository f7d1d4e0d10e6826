import assert from "node:assert/strict";
import { assertRefused, brief, cli, cliOn, parseReport } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { noRouteTo, routesWithKubelets, sending, sendingStatus } from "../../support/kubelets.ts";
import { condition, LONG_AGO, node, pod, service, unreachable } from "../../support/objects.ts";

const CMDLINE = "/debug/pprof/cmdline";
const nodes = (count) => Array.from({ length: count }, (_, n) => node(`n${n + 1}`, [`192.0.2.${n + 1}`]));
const commandLine = (...words) => ({ [CMDLINE]: sending(words.join("\0")) });
const relayFailure = (error) => ({ "/healthz": sendingStatus(503, `error trying to reach service: ${error}`) });

/** The node of each health check, which is the first request to a kubelet. */
const asked = ({ requests }) =>
  requests.flatMap(({ url }) => /nodes\/(.+)\/proxy\/healthz/.exec(url.pathname)?.[1] ?? []);

// Real kubelets are in test/kubelet/asking.test.ts. These are the numbers and answers that they do not give on demand.
describe("asking kubelets", function () {
  this.timeout(20_000);
  const against = useFakeServer();
  const run = (objects, pagesOf, ...args) => against(routesWithKubelets(objects, pagesOf), args);
  const report = async (objects, pagesOf, ...args) => {
    const result = await run(objects, pagesOf, ...(args.length > 0 ? args : ["nodes"]), "--kubelet", "-ojson");
    return { ...parseReport(result), requests: result.requests };
  };
  const reasonFor = ({ skipped }, id) => skipped.find(({ rule }) => rule === id)?.reason;

  it("happens only with the flag, and only with GET", async () => {
    for (const args of [["all", "-A"], ["explain", "node/n1"], ["snapshot"]]) {
      assert.deepEqual(asked(await run(nodes(1), undefined, ...args)), []);
      const result = await run(nodes(1), undefined, ...args, "--kubelet");
      assert.deepEqual(asked(result), ["n1"]);
      assert.deepEqual(new Set(result.requests.map(({ method }) => method)), new Set(["GET"]));
    }
  });

  it("leaves out nodes that are not Ready, and those that are out of scope", async () => {
    const notReady = node("sick", ["192.0.2.8"], { ready: condition("Ready", "False", LONG_AGO) });
    const objects = [...nodes(3), notReady, node("down", ["192.0.2.9"], unreachable), pod("web", [], { on: "n2" })];
    assert.deepEqual(asked(await report(objects)).sort(), ["n1", "n2", "n3"]);
    assert.deepEqual(asked(await report(objects, undefined, "nodes", "n3")), ["n3"]);
    assert.deepEqual(asked(await report(objects, undefined, "pods")), ["n2"]);
  });

  it("says so if nothing in scope needs a kubelet", async () => {
    const result = await report([...nodes(1), service("web", ["10.96.0.5"])], undefined, "services");
    assert.deepEqual(asked(result), []);
    assert.match(result.notes.join(), /--kubelet asked no kubelet/);
  });

  it("asks 16 at a time", async () => {
    const waiting = [];
    let most = 0;
    const slowly = (_, response) => {
      most = Math.max(most, waiting.push(response));
      // The pause gives a seventeenth request the time to arrive.
      if (waiting.length === 16) setTimeout(() => waiting.splice(0).forEach((each) => each.end("ok")), 100);
    };
    const result = await report(nodes(48), () => ({ "/healthz": slowly }));
    assert.deepEqual([most, asked(result).length, result.code], [16, 48, 0]);
  });

  it("gives up early if none answers", async () => {
    const result = await report(nodes(100), () => ({ "/healthz": () => {} }), "nodes", "--request-timeout=1s");
    assert.deepEqual([asked(result).length, result.code, result.findings], [16, 3, []]);
    assert.match(reasonFor(result, "node-kubelet-unreachable"), /reaches no kubelet.*no complete answer within 1 s/);
  });

  it("goes on if only the first nodes of the list are out of reach", async () => {
    const pagesOf = (name) => (/^n[12]/.test(name) ? relayFailure("dial tcp: i/o timeout") : {});
    const result = await report(nodes(40), pagesOf);
    assert.deepEqual([new Set(asked(result)).size, result.findings.length], [40, 22]);
  });

  it("asks a few others before it blames the one that was named", async () => {
    const pagesOf = (name) => (name === "n1" ? relayFailure("dial tcp: i/o timeout") : {});
    const result = await report(nodes(20), pagesOf, "nodes", "n1");
    assert.deepEqual([new Set(asked(result)).size, ...brief(result)], [17, "error node-kubelet-unreachable n1"]);
  });

  it("passes while a node that has just joined waits for its certificate, or one is being removed", async () => {
    const joined = node("new", ["192.0.2.8"], { ready: condition("Ready", "True", new Date().toISOString()) });
    const taints = [{ key: "ToBeDeletedByClusterAutoscaler", effect: "NoSchedule" }];
    const pages = {
      new: relayFailure("remote error: tls: internal error"),
      old: relayFailure(noRouteTo("192.0.2.9")),
    };
    const result = await report(
      [...nodes(1), joined, node("old", ["192.0.2.9"], { spec: { taints } })],
      (name) => pages[name],
    );
    assert.deepEqual([result.code, ...brief(result)], [0, "info node-kubelet-unreachable new"]);
  });

  it("points from a pod to the command that says why its kubelet is not reached", async () => {
    const objects = [...nodes(1), pod("web", ["10.244.0.5", "fd00::5"])];
    const { code, stderr } = await run(objects, () => relayFailure(noRouteTo("192.0.2.1")), "pods", "--kubelet");
    assert.equal(code, 3);
    assert.match(stderr, /nodes\s+--kubelet"\s+for\s+the\s+cause/);
  });

  it("says why it does not ask a virtual node", async () => {
    const virtual = node("n1", ["192.0.2.1"], { labels: { type: "virtual-kubelet" } });
    const result = await report([virtual], undefined, "explain", "node/n1");
    assert.deepEqual(asked(result), []);
    assert.match(result.steps.find(({ id }) => id === "node-ip").because, /virtual node has no kubelet/);
  });

  it("does not blame a kubelet that was restarting", async () => {
    let tries = 0;
    const failing = relayFailure("dial tcp 192.0.2.1:10250: connect: connection refused")["/healthz"];
    const result = await report(nodes(1), () => ({
      "/healthz": (...args) => (tries++ ? sending("ok") : failing)(...args),
    }));
    assert.deepEqual([tries, result.code, result.findings], [2, 0, []]);
  });

  it("understands the plain text of a 1.20 apiserver, and a kubelet that fails its own checks", async () => {
    const errors = {
      n1: sending(`Error trying to reach service: '${noRouteTo("192.0.2.1")}'`, 503),
      n2: sending("[+]ping ok\n[-]syncloop failed: reason withheld\nhealthz check failed", 500),
    };
    const result = await report(nodes(2), (name) => ({ "/healthz": errors[name] }));
    assert.deepEqual(brief(result), ["error node-kubelet-unreachable n1"]);
  });

  const unchecked = {
    "an endless answer": [{ [CMDLINE]: sending(`kubelet\0${"x".repeat(300_000)}`) }, 3, /over 256 kB/],
    "a redirect": [{ "/healthz": sending("", 302, { location: "/version" }) }, 3, /302/],
    "a gateway's login page": [{ "/healthz": sending("<html>Log in</html>") }, 3, /web page/],
    "a gateway that does not pass the path": [{ "/healthz": sending("", 404) }, 3, /404/],
    "a node that was just deleted": [{ "/healthz": sendingStatus(404, 'nodes "n1" not found') }, 0, /deleted/],
    "the command line of k3s": [commandLine("/usr/local/bin/k3s", "agent"), 0, /built into a program such as k3s/],
  };
  for (const [situation, [pages, code, reason]] of Object.entries(unchecked)) {
    it(`leaves the flag unchecked on ${situation}`, async () => {
      const result = await report(nodes(1), () => pages);
      assert.deepEqual([result.code, result.findings], [code, []]);
      assert.match(reasonFor(result, "node-ip-unmatched"), reason);
    });
  }

  it("prints a planted secret in no format, and saves it in no snapshot", async () => {
    const words = ["--token=hunter2", "--node-ip=2001:db8::9,hunter2", "--cloud-provider=hunter2", "--key", "hunter2"];
    const config = {
      "/configz": () => ({ kubeletconfig: { clusterDNS: ["hunter2"], staticPodURLHeader: "hunter2" } }),
    };
    const pages = {
      n1: { ...config, ...commandLine("kubelet", ...words) },
      n2: { ...config, [CMDLINE]: sending("", 405), "/flagz": sending("node-ip=2001:db8::9\ntoken=hunter2\n") },
      n3: { "/configz": sending('{"kubeletconfig": hunter2'), ...commandLine("k3s", "--token=hunter2") },
      n4: { [CMDLINE]: sending("kubelet\0--token=hunter2", 500) },
    };
    const objects = [
      ...nodes(4),
      pod("web", ["10.244.0.5", "fd00::5"]),
      service("kube-system/kube-dns", ["10.96.0.10"]),
    ];
    const questions = [
      ...["table", "wide", "json", "yaml", "junit", "markdown", "html"].map((format) => ["all", "-A", "-o", format]),
      ...["wide", "json", "yaml"].flatMap((format) =>
        ["node/n1", "node/n2", "pod/web"].map((object) => ["explain", object, "-o", format]),
      ),
      ...["json", "yaml"].map((format) => ["snapshot", "-A", "-o", format]),
    ];
    for (const question of questions) {
      const { stdout, stderr } = await run(objects, (name) => pages[name], ...question, "--kubelet", "-v=9");
      assert.match(stdout, /2001:db8::9/, question.join(" "));
      assert.doesNotMatch(stdout + stderr, /hunter2/, question.join(" "));
    }
  });

  it("is refused for files that do not hold the answers", async () => {
    assertRefused(await cliOn(nodes(1), ["nodes", "--kubelet"]), /needs a live cluster, or a snapshot/);
    const { stdout: stdin } = await run(nodes(1), undefined, "snapshot");
    assertRefused(await cli(["nodes", "--kubelet", "-f", "-"], { stdin }), /needs a live cluster, or a snapshot/);
  });
});
