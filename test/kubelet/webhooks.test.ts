import assert from "node:assert/strict";
import { addPrograms, withPrograms } from "../cluster/node/agent-pod.ts";
import { shell } from "../cluster/node/sandbox.ts";
import { issue } from "../cluster/pki.ts";
import { waitFor } from "../cluster/processes.ts";
import { sleeper } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { liveReport, namespace } from "../support/live.ts";
import { useProxiedCluster } from "../support/proxied-cluster.ts";
import { narrowWebhook, tryAdmission, validating } from "../support/webhooks.ts";

const HOOK = { namespace: "hooks", name: "hook" };
const PORT = 8443;

/** It admits every request. It closes each connection, so that no call gets past a firewall on an old one. */
const SERVER = `
  require("https").createServer({ cert: process.env.CERT, key: process.env.KEY }, async (request, response) => {
    const review = JSON.parse((await require("stream/consumers").text(request)) || "{}");
    response.writeHead(200, { "Content-Type": "application/json", Connection: "close" });
    response.end(JSON.stringify({ ...review, request: undefined, response: { uid: review.request?.uid, allowed: true } }));
  }).listen(${PORT})`;

function webhookPod({ cert, key }) {
  const { containers, volumes } = withPrograms("webhook", {
    command: ["/node", "--eval", SERVER],
    env: Object.entries({ CERT: cert, KEY: key }).map(([name, value]) => ({ name, value })),
    ports: [{ name: "webhook", containerPort: PORT }],
  });
  containers[0].volumeMounts.push({ name: "node", mountPath: "/node", readOnly: true });
  volumes.push({ name: "node", hostPath: { path: process.execPath } });
  return sleeper(HOOK.name, "n2", { containers, volumes }, { ...HOOK, labels: { app: "hook" } });
}

describe("a real webhook", function () {
  this.timeout(300_000);
  let cluster, plane, server;
  // This comes first, as a shared cluster can stop with its last suite.
  after(() => plane?.kubectl(["delete", "validatingwebhookconfiguration/guard", "--ignore-not-found"]));
  useProxiedCluster((shared) => (cluster = shared));
  const trace = async (...flags) =>
    parseReport(await plane.plugin(["trace", "apiserver", "service/hooks/hook", "-o", "json", ...flags]));
  const routes = () => liveReport(plane, "routes", "guard", "--rule=webhook-unreachable");
  const untilAdmitted = () => waitFor("the webhook", async () => (await tryAdmission(plane)).code === 0);

  before(async () => {
    plane = cluster.plane;
    server = cluster.nodes[1];
    const keys = await issue(plane.workspace.path("pki"), "webhook", { hosts: "DNS:hook.hooks.svc" });
    await addPrograms(server, "webhook", ["sh"]);
    const spec = { selector: { app: "hook" }, ports: [{ name: "webhook", port: 443, targetPort: PORT }] };
    await plane.create(namespace("hooks"), webhookPod(keys), {
      apiVersion: "v1",
      kind: "Service",
      metadata: HOOK,
      spec,
    });

    // The control plane runs no kube-proxy, so a node translates the ClusterIP for it.
    const { clusterIP } = (await plane.get("service", "hook", "-n", "hooks")).spec;
    await shell(cluster.enterNetwork, 'ip route add "$1" via "$2"', clusterIP, server.addresses.IPv4);
    const clientConfig = { service: HOOK, caBundle: Buffer.from(keys.cert).toString("base64") };
    await plane.create(validating("guard", [narrowWebhook(HOOK, { clientConfig })]));
    await plane.kubectl(["wait", "--for=condition=Ready", "--timeout=180s", "pod/hook", "-n", "hooks"]);
    await untilAdmitted();
  });

  it("raises nothing while it admits requests, and answers the apiserver's probe", async () => {
    const [report, computed, probed] = await Promise.all([routes(), trace(), trace("--probe")]);
    assert.deepEqual([report.code, report.findings], [0, []]);
    assert.deepEqual([computed.state, computed.certainty], ["reaches", "inferred"], computed.because);
    assert.deepEqual([probed.state, probed.certainty], ["reaches", "observed"], probed.because);
  });

  it("finds the firewall that lets 443 through and not 8443", async () => {
    const rule = `FORWARD --protocol tcp --dport ${PORT} --jump DROP`;
    await server.shell(`iptables --insert ${rule}`);
    try {
      const [refusal, { state, certainty, because }] = await Promise.all([tryAdmission(plane), trace("--probe")]);
      assert.match(refusal.stderr, /failed calling webhook/);
      assert.deepEqual([state, certainty], ["blocked", "observed"], because);
      assert.match(because, /port 8443 of .* time out, though port 443 gets through/);
    } finally {
      await server.shell(`iptables --delete ${rule}`);
    }
    await untilAdmitted();
  });

  it("is found once its pod has gone, when requests are refused too", async () => {
    await plane.kubectl(["delete", "pod/hook", "-n", "hooks"]);
    await waitFor("the refusal", async () => /failed calling webhook/.test((await tryAdmission(plane)).stderr));
    const [report, { state }] = await Promise.all([routes(), trace()]);
    assert.deepEqual([brief(report), state], [["error webhook-unreachable guard"], "blocked"]);
    assert.match(report.findings[0].message, /matches no pod/);
  });
});
