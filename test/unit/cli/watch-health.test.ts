import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { balanced, metalLBPool } from "../../support/networks.ts";
import { node, pod, unreachable } from "../../support/objects.ts";
import { WatchOutput } from "../../support/watch.ts";

const NODES = "/api/v1/nodes";
const PODS = "/api/v1/pods";
const POOLS = "/apis/metallb.io/v1beta1/ipaddresspools";

/** A list that can be watched. `put` replaces its one object, and tells the watches. */
function watchable(kind, ...items) {
  const watches = [];
  const route = (query, response) => {
    if (!query.has("watch")) return { kind: `${kind}List`, metadata: { resourceVersion: "1" }, items };
    watches.push(response);
    response.flushHeaders();
  };
  route.put = (changed) => {
    items = [{ ...changed, metadata: { ...changed.metadata, resourceVersion: "2" } }];
    for (const watch of watches) watch.write(`${JSON.stringify({ type: "MODIFIED", object: items[0] })}\n`);
  };
  return route;
}

describe("the health of a watch", function () {
  this.timeout(120_000);
  const against = useFakeServer();
  const argv = ["all", "-A", "-ojson", "--rule=pod-host-ip,node-address-invalid,pool-invalid"];
  const cluster = () => ({
    "/apis": () => ({ groups: [{ name: "metallb.io", versions: [{ version: "v1beta1" }] }] }),
    [NODES]: watchable("Node", node("n1")),
    [PODS]: watchable("Pod", pod("web", ["10.244.1.5"], { hostIPs: ["192.0.2.1"] })),
    "/api/v1/namespaces/kube-system/pods": watchable("Pod"),
    "/api/v1/services": watchable("Service", balanced("till", "203.0.113.1")),
    [POOLS]: watchable("IPAddressPool", metalLBPool("main", ["203.0.113.0/28"])),
  });

  async function watching(routes, use) {
    const output = new WatchOutput();
    const stopping = new AbortController();
    const flags = ["-w", "--metrics-address=127.0.0.1:0"];
    const running = against(routes, [...argv, ...flags], { written: output, signal: stopping.signal });
    try {
      await use(output);
    } finally {
      stopping.abort();
      await running;
    }
  }

  async function health(watch) {
    const [, up] = /^network_inspect_up\S* (\d)$/m.exec((await watch.get("/metrics")).body);
    return [Number(up), (await watch.get("/healthz")).status];
  }

  for (const [status, code, expected] of [
    [200, 0, [1, 200]],
    [403, 3, [0, 503]],
    [500, 3, [0, 503]],
  ]) {
    it(`agrees with the exit code ${code} of a single run, if a list of pools gives ${status}`, async () => {
      const routes = cluster();
      if (status !== 200) routes[POOLS] = (_, response) => response.writeHead(status).end();
      routes["/apis/metallb.io/v1beta1"] = () => ({ resources: [{ name: "ipaddresspools" }] });
      assert.equal((await against(routes, argv)).code, code);
      await watching(routes, async (watch) => assert.deepEqual(await health(watch), expected));
    });
  }

  it("loses only the rules that need a malformed custom resource, until that is repaired", async () => {
    const routes = cluster();
    await watching(routes, async (watch) => {
      await watch.untilSaid(/Watching for changes/);
      routes[POOLS].put(metalLBPool("main", 5));
      await watch.untilSaid(/Z {2}Not checked: pool-invalid.*malformed/);
      assert.deepEqual(await health(watch), [0, 503]);
      routes[NODES].put(node("n1", ["192.0.2.1", "bad"]));
      await watch.untilChange("ADDED node-address-invalid n1");
      routes[POOLS].put(metalLBPool("main", ["203.0.113.0/28"]));
      await watch.until("its health", async () => (await health(watch))[0] === 1);
      assert.doesNotMatch(watch.stderr, /cut off/);
    });
  });

  it("goes on counting the error of a pod whose node has died, and says that it is unknown", async () => {
    const pods = watchable("Pod", pod("web", ["10.244.1.5"], { hostIPs: ["192.0.2.9"] }));
    const routes = { ...cluster(), [PODS]: pods, "/api/v1/namespaces/default/pods": pods };
    await watching(routes, async (watch) => {
      await watch.untilSaid(/Watching for changes/);
      routes[NODES].put(node("n1", ["192.0.2.1"], unreachable));
      await watch.untilSaid(/Now unknown.*pod-host-ip on default\/web.*node unreachable/);
      // Long enough for the second pass, which would clear the finding.
      await sleep(3000);
      assert.deepEqual(watch.changes, ["ADDED pod-host-ip web"]);
      assert.match((await watch.get("/metrics")).body, /^network_inspect_findings.*pod-host-ip.* 1$/m);
    });
  });
});

describe("a watch whose output nobody reads", () => {
  const scratch = useScratch();

  it("ends on SIGTERM", async () => {
    const nodes = watchable("Node", ...Array.from({ length: 3000 }, (_, index) => node(`n${index}`, ["bad"])));
    const server = createServer((request, response) => {
      const { pathname, searchParams } = new URL(request.url, "http://localhost");
      const body = pathname === NODES ? nodes(searchParams, response) : void response.writeHead(404).end();
      if (body) response.end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const kubeconfig = scratch("kubeconfig", {
      "current-context": "fake",
      contexts: [{ name: "fake", context: { cluster: "fake" } }],
      clusters: [{ name: "fake", cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
    });
    const args = ["nodes", "-w", "-ojson", "--rule=node-address-invalid", "--kubeconfig", kubeconfig];
    const child = spawn(process.execPath, ["bin/kubectl-network-inspect", ...args], { env: {} });
    const output = new WatchOutput();
    child.stderr.on("data", (text) => (output.stderr += text));
    try {
      await output.untilSaid(/Watching for changes/);
      child.kill("SIGTERM");
      assert.deepEqual(await once(child, "exit", { signal: AbortSignal.timeout(10_000) }), [0, null]);
    } finally {
      child.kill("SIGKILL");
      server.close().closeAllConnections();
    }
  }).timeout(60_000);
});
