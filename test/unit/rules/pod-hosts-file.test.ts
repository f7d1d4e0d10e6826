import assert from "node:assert/strict";
import { assertRefused, brief, cliOn, parseReport, reportOn } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { node, pod } from "../../support/objects.ts";

const IPS = ["10.244.0.5", "fd00::5"];
const managed = (...lines) => `# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n${lines.join("\n")}\n`;
const success = (socket, output) => {
  socket.send(Buffer.from(`\x01${output}`));
  socket.send(Buffer.from('\x03{"status":"Success"}'));
};

// Real containers are in test/kubelet/exec.test.ts. These are the answers that they do not give on demand.
describe("pod-hosts-file", () => {
  const against = useFakeServer();
  const looked = async (pods, exec, ...args) => {
    const routes = {
      "/api/v1/namespaces/default/pods": () => page("Pod", pods),
      "/api/v1/nodes": () => page("Node", [node("n1")]),
      exec,
    };
    return parseReport(await against(routes, ["pods", "--exec", "--rule=pod-hosts-file", "-ojson", ...args]));
  };
  const showing = (text) => (socket) => success(socket, text);
  const failing = (message) => (socket) =>
    socket.send(Buffer.from(`\x03${JSON.stringify({ status: "Failure", message })}`));
  const web = pod("web", IPS);

  it("flags a missing family", async function () {
    this.timeout(10_000);
    const report = await looked([web], showing(managed("10.244.0.5\tweb", "fd00::5\twebs # web")));
    assert.deepEqual(
      [brief(report), report.findings[0].reported, report.findings[0].computed],
      [["warning pod-hosts-file web"], [IPS[0]], IPS],
    );
  });

  const long = `${"a".repeat(62)}-b`;
  const accepted = {
    "any order, spelling and further IPs": [web, managed("FD00:0::5 web", "10.9.9.9 web", "10.244.0.5 web")],
    "a hostname with a subdomain": [
      pod("web", [IPS[0]], { spec: { hostname: "db" } }),
      managed("10.244.0.5\tdb.set.default.svc.cluster.local\tdb"),
    ],
    "a name that was cut to 63 characters": [pod(long, [IPS[0]]), managed(`10.244.0.5\t${"a".repeat(62)}`)],
    "a hostNetwork pod": [pod("web", ["192.0.2.1"], { hostNetwork: true }), managed()],
    "a container that mounts the file": [
      pod("web", IPS, { spec: { containers: [{ name: "main", volumeMounts: [{ mountPath: "/etc/hosts" }] }] } }),
      managed(),
    ],
    "a finished pod": [pod("web", IPS, { status: { phase: "Succeeded" } }), managed()],
  };
  for (const [situation, [subject, text]] of Object.entries(accepted)) {
    it(`accepts ${situation}`, async () => {
      const { findings, skipped } = await looked([subject], showing(text));
      assert.deepEqual([findings, skipped], [[], []]);
    });
  }

  const unchecked = {
    "a Windows pod": [pod("web", IPS, { spec: { os: { name: "windows" } } }), assert.fail, "not-applicable", /Windows/],
    "a replaced file": [web, showing("127.0.0.1 localhost\n"), "not-applicable", /replaced/],
    "a command that hangs": [web, () => {}, "failed", /no answer within 1 s/],
    "endless output": [
      web,
      (socket) => Array.from({ length: 9 }, () => socket.send(Buffer.alloc(100_000, 1))),
      "failed",
      /over 256 kB/,
    ],
    "a malformed answer": [web, (socket) => socket.send(Buffer.from("\x03{")), "failed", /malformed/],
    "a tunnel whose socket is missing": [
      web,
      failing("error dialing backend: dial unix /run/tunnel.sock: connect: no such file or directory"),
      "failed",
      /the server answered "error dialing backend/,
    ],
    "a node whose name is not found": [
      web,
      failing("error dialing backend: host not found"),
      "failed",
      /host not found/,
    ],
    "a container that has gone": [
      web,
      failing('unable to upgrade connection: container not found ("main")'),
      "not-applicable",
      /stopped/,
    ],
    "a fault of the runtime, whose words can hold a secret": [
      web,
      failing("error executing command in container: invalid environment variable KEY=hunter2"),
      "failed",
      /: the container runtime could not run the command$/,
    ],
    "a connection that closes": [web, (socket) => socket.close(), "failed", /closed early/],
  };
  for (const [situation, [subject, exec, cause, reason]] of Object.entries(unchecked)) {
    it(`is not checked on ${situation}`, async () => {
      const { code, findings, skipped } = await looked([subject], exec, "--request-timeout=1s");
      // The one pod was not judged, so the run has not shown that all is well.
      assert.deepEqual([code, findings, skipped[0].code], [3, [], cause]);
      assert.match(skipped[0].reason, reason);
    });
  }

  it("looks into at most 8 pods at a time, and gives up on a node that never answers", async function () {
    this.timeout(10_000);
    let started = 0;
    const pods = Array.from({ length: 40 }, (_, n) => pod(`web-${n}`, [`10.244.0.${n + 2}`]));
    const { skipped } = await looked(pods, () => started++, "--request-timeout=1s");
    assert.ok(started >= 8 && started <= 10 && skipped.length === 1, String(started));
  });

  it("runs only when asked, and never on files", async () => {
    const skips = async (...args) =>
      (await reportOn([web], ["pods", ...args])).skipped.filter(({ rule }) => rule === "pod-hosts-file");
    assert.deepEqual(await skips(), []);
    assert.match((await skips("--rule=pod-hosts-file"))[0].reason, /pass --exec/);
    assertRefused(await cliOn([web], ["pods", "--exec"]), /--exec needs a live cluster/);
  });
});
