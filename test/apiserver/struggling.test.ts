import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { ControlPlane } from "../cluster/control-plane.ts";
import { issue } from "../cluster/pki.ts";
import { DEFAULT_RELEASE, RELEASES } from "../cluster/tools.ts";
import { assertRefused, brief, parseReport } from "../support/cli.ts";
import { gateway } from "../support/connections/middlemen.ts";
import { node } from "../support/objects.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";

// The padding makes a page of four nodes large enough to be compressed. Only the last node has a finding.
const annotations = { padding: Array.from({ length: 8000 }, (_, n) => n * 7919).join() };
const NODES = Array.from({ length: 10 }, (_, n) =>
  node(`n${n}`, [n === 9 ? "127.0.0.1" : `192.0.2.${n + 1}`], { annotations }),
);
const ARGS = ["nodes", "--chunk-size=4", "--rule=node-address-invalid", "-ojson"];

for (const release of RELEASES) {
  describe(`a struggling apiserver ${release}`, function () {
    this.timeout(120_000);
    let plane, flags, meddle;
    if (release === DEFAULT_RELEASE) {
      // This release could serve a list's later pages from its cache, and then compacting etcd would expire no token.
      useReal(async () => (plane = await ControlPlane.onLoopback({ apiserverFlags: ["--watch-cache=false"] })));
    } else {
      useSharedControlPlane(release, (shared) => (plane = shared));
    }
    before(async () => {
      await plane.create(...NODES);
      const tls = await issue(plane.workspace.directory, "front", { hosts: "IP:127.0.0.1" });
      const port = await gateway(plane, { tls, meddle: (request, real) => meddle(request, real) });
      flags = [`--server=https://127.0.0.1:${port}`, `--certificate-authority=${tls.certFile}`];
    });

    /** Runs the plugin, and lets `fault` answer in the server's place for up to `times` requests for later pages. */
    const withFault = async (fault, times = 1, args = []) => {
      let count = 0;
      meddle = (request, real) =>
        request.url.searchParams.has("continue") && count++ < times ? fault(request, real) : real();
      const result = await plane.plugin([...ARGS, ...flags, ...args]);
      assert.ok(count > 0, "the fault never came up");
      return { ...result, count };
    };
    const assertWhole = (result) => {
      const report = parseReport(result);
      assert.deepEqual([report.inspected, brief(report)], [{ Node: 10 }, ["error node-address-invalid n9"]]);
    };

    const busy = (status, seconds) => () => ({ status, headers: { "Retry-After": seconds } });
    const partly =
      (end) =>
      async ({ response }, real) => {
        const { headers, body } = await real();
        response.writeHead(200, headers).write(body.subarray(0, body.length / 2), () => end(response));
      };
    const nodeList = (token) => ({
      status: 200,
      body: JSON.stringify({ kind: "NodeList", metadata: { continue: token }, items: [] }),
    });
    const expired = async (_, real) => {
      await plane.etcd.compact();
      const answer = await real();
      assert.equal(answer.status, 410);
      return answer;
    };

    const survivable = {
      "an expired token": [expired],
      "tokens that keep expiring": [expired, Infinity],
      "429 with Retry-After": [busy(429, 1)],
      "ten times 503 with Retry-After": [busy(503, 0), 10],
      "a reset before the answer": [({ response }) => void response.destroy(), 3],
      "a reset in mid-body": [partly((response) => response.destroy())],
      "a compressed body that ends early": [partly((response) => response.end())],
      "a redirect": [({ url }) => ({ status: 307, headers: { Location: url.pathname + url.search } })],
      "JSON in place of protobuf": [(_, real) => real({ accept: "application/json" })],
    };
    for (const [fault, [act, times]] of Object.entries(survivable))
      it(`is read whole despite ${fault}`, async () => assertWhole(await withFault(act, times)));

    it("is read whole despite empty and repeated pages", async () => {
      const asked = [];
      const fault = async ({ url }, real) => {
        const token = url.searchParams.get("continue");
        asked.push(token);
        if (asked.length === 1) return nodeList("empty");
        if (token === "empty")
          return {
            status: 200,
            body: JSON.stringify({ ...JSON.parse(nodeList("again").body), items: NODES.slice(0, 4) }),
          };
        url.searchParams.set("continue", asked[0]);
        return real();
      };
      assertWhole(await withFault(fault, 3));
    });

    let serial = 0;
    const fatal = {
      "429 for ever": [busy(429, 0), /answered 429, still after 10 retries/],
      "a wait of an hour": [busy(503, 3600), /asks to wait for more than 60 s/],
      "resets for ever": [partly((response) => response.destroy()), /connection keeps breaking off/],
      "a stalled body": [partly(() => {}), /within 2 s|stalled for 2 s/, ["--request-timeout=2s"]],
      "no answer": [() => {}, /answer within 2 s/, ["--request-timeout=2s"]],
      "a proxy's error page": [() => ({ status: 502, body: "<html>Bad Gateway</html>" }), /502 with a web page/],
      "a proxy's login page": [() => ({ status: 200, body: "<html>Sign in</html>" }), /its answer is a web page/],
      "a page that was cut short on the way": [
        async (_, real) => ({
          status: 200,
          body: (await real({ "accept-encoding": "identity" })).body.subarray(0, 9000),
        }),
        /ends too early/,
      ],
      "a redirect to another server": [
        () => ({ status: 302, headers: { Location: "https://127.0.0.1:1/login" } }),
        /redirects to https/,
      ],
      "a token that never changes": [() => nodeList("same"), /keeps sending the same page/],
      "tokens that never end": [() => nodeList(`t${serial++}`), /does not end within 10,000 pages/],
      "a revoked token": [(_, real) => real({ authorization: "Bearer revoked" }), /does not accept the credentials/],
    };
    for (const [fault, [act, message, args]] of Object.entries(fatal))
      it(`is an error, with no report, on ${fault}`, async () =>
        assertRefused(await withFault(act, Infinity, args), message));

    it("is not asked again after a 500 that names no wait", async () => {
      assertRefused(await withFault(() => ({ status: 500 })), /could not list nodes: the server answered 500/);
    });

    it("has each of its warnings shown once", async () => {
      const warning = ['299 - "going \\"away\\""', '199 - "not for people"'];
      const result = await withFault(async (_, real) => {
        const answer = await real();
        return { ...answer, headers: { ...answer.headers, warning } };
      }, 2);
      assert.equal(result.stderr, 'Warning: going "away"\n');
    });

    it("is asked for compressed protobuf over connections that are kept", async () => {
      const sockets = new Set();
      const answers = [];
      meddle = async ({ response }, real) => {
        sockets.add(response.socket);
        answers.push(await real());
        return answers.at(-1);
      };
      assertWhole(await plane.plugin([...ARGS, ...flags, "--chunk-size=3"]));
      const { headers } = answers[1];
      assert.deepEqual(
        [answers.length, headers["content-type"], headers["content-encoding"]],
        [5, "application/vnd.kubernetes.protobuf", "gzip"],
      );
      assert.ok(sockets.size <= 2);
      assertWhole(await plane.plugin([...ARGS, ...flags, "--disable-compression"]));
      assert.ok(answers.slice(5).every((answer) => !answer.headers["content-encoding"]));
    });

    describe("with a credential plugin", () => {
      /** Asserts that the report is whole, and gives how often the credential plugin ran. */
      const withLogin = async (expires, fault) => {
        const runs = plane.workspace.path("runs");
        const kubeconfig = plane.workspace.path("with-login");
        writeFileSync(runs, "");
        const script = `fs.appendFileSync("${runs}", "x"); console.error("Open your browser");
          JSON.stringify({ ...JSON.parse(process.env.KUBERNETES_EXEC_INFO), status: { token: "admin-token", expirationTimestamp: "${expires}" } })`;
        const config = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
        config.users[0].user = {
          exec: { apiVersion: "client.authentication.k8s.io/v1beta1", command: "node", args: ["-p", script] },
        };
        writeFileSync(kubeconfig, JSON.stringify(config));
        const result = await withFault(fault ?? ((_, real) => real()), 1, ["--kubeconfig", kubeconfig]);
        assertWhole(result);
        const count = readFileSync(runs, "utf8").length;
        assert.equal(result.stderr, "Open your browser\n".repeat(count));
        return count;
      };
      const LATER = "2099-01-01T00:00:00Z";

      it("runs it once, with its prompt visible", async () => assert.equal(await withLogin(LATER), 1));
      it("runs it again whenever its token has expired", async () =>
        assert.equal(await withLogin("2020-01-01T00:00:00Z"), 4));
      it("runs it again when its token stops working", async () => {
        assert.equal(await withLogin(LATER, (_, real) => real({ authorization: "Bearer revoked" })), 2);
      });
    });

    const started = () => {
      const [[program, ...args], { env }] = plane.invocation(["network-inspect", ...ARGS, ...flags]);
      return spawn(program, args, { env });
    };

    it("can be left with Ctrl-C, without a report", async () => {
      meddle = ({ url }, real) => (url.searchParams.has("continue") ? void child.kill("SIGINT") : real());
      const child = started();
      const outcome = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
      assert.deepEqual(outcome, ["", "", [null, "SIGINT"]]);
    });

    it("keeps its exit code, and says nothing, when the pipe has closed", async () => {
      meddle = (_, real) => real();
      const child = started();
      child.stdout.destroy();
      assert.deepEqual(await Promise.all([text(child.stderr), once(child, "close")]), ["", [1, null]]);
    });
  });
}
