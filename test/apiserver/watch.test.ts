import assert from "node:assert/strict";
import { createSign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ControlPlane } from "../cluster/control-plane.ts";
import { must } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, RELEASES } from "../cluster/tools.ts";
import { assertRefused } from "../support/cli.ts";
import { breakableRelay } from "../support/connections/relays.ts";
import { addOnsOf, installDefinitions, removeDefinitions } from "../support/crds.ts";
import { apiServerSlice, createWithStatus, grant } from "../support/live.ts";
import { internal, ipList, node, pod, service } from "../support/objects.ts";
import { checkMetrics, requirePrometheus } from "../support/prometheus/programs.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";
import { useWatches } from "../support/watch.ts";

const METRICS = "--metrics-address=127.0.0.1:0";
const NODES = ["nodes", "--grace=0", "--rule=node-address-duplicate"];
const CLASH = ["node-address-duplicate n1", "node-address-duplicate n2"];
const each = (type) => CLASH.map((finding) => `${type} ${finding}`);

const setAddress = (plane, name, ip) =>
  plane.api.request("PATCH", `/api/v1/nodes/${name}/status`, { status: { addresses: [internal(ip)] } });
const createNodes = (plane) => plane.create(node("n1", ["192.0.2.1"]), node("n2", ["192.0.2.2"]));
const listCount = ({ stderr }) => stderr.match(/\/api\/v1\/nodes\?limit=(50|500) 200/g).length;

for (const release of RELEASES) {
  describe(`--watch on apiserver ${release}`, function () {
    this.timeout(120_000);
    let plane;
    useSharedControlPlane(release, (shared) => (plane = shared));
    const startWatch = useWatches();

    it("lists once, and shows a fault as it appears, changes and clears", async () => {
      await createNodes(plane);
      await createWithStatus(plane, pod("agent", ["192.0.2.2"], { on: "n2", hostIPs: ["192.0.2.2"] }));
      const watch = await startWatch(plane, "pods", "--grace=0", "--rule=pod-host-ip", "-v=6", "--request-timeout=3");
      await setAddress(plane, "n2", "192.0.2.7");
      await watch.untilChange("ADDED pod-host-ip agent");
      await setAddress(plane, "n2", "192.0.2.8");
      await watch.untilChange("MODIFIED pod-host-ip agent");
      await plane.api.delete(["/api/v1/namespaces/default/pods/agent"]);
      await watch.untilChange("RESOLVED pod-host-ip agent");

      assert.deepEqual(
        watch.events.map(({ kind, finding }) => [kind, ...finding.computed]),
        ["192.0.2.7", "192.0.2.8", "192.0.2.8"].map((ip) => ["FindingEvent", ip]),
      );
      assert.equal(listCount(watch), 1);
      assert.ok(watch.stderr.match(/nodes\?\S*watch=true&allowWatchBookmarks=true/g).length > 1);
      assert.doesNotMatch(watch.stderr, /cut off/);
    });
  });
}

describe("--watch", function () {
  this.timeout(180_000);
  let plane;
  useReal(requirePrometheus);
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  const startWatch = useWatches();
  before(async () => {
    await createNodes(plane);
    await plane.create(apiServerSlice());
  });

  it("shows a finding when its grace period ends, though nothing changes then", async () => {
    await plane.create(service("lonely", [], { selector: { app: "none" }, type: "LoadBalancer" }));
    const watch = await startWatch(plane, "services", "--grace=8s", "--rule=service-load-balancer-pending");
    assert.equal(watch.stdout, "");
    await watch.untilChange("ADDED service-load-balancer-pending lonely");
    const created = Date.parse((await plane.get("service", "lonely")).metadata.creationTimestamp);
    const [{ time, finding }] = watch.events;
    assert.ok(Date.parse(time) >= created + 8000 && !finding.settling);
    await plane.kubectl(["delete", "service", "lonely"]);
  });

  it("starts to read evidence when something comes into doubt", async () => {
    const watch = await startWatch(plane, "services", "--grace=0", "--rule=service-selector-unmatched", "-v=6");
    assert.doesNotMatch(watch.stderr, /deployments/);
    await plane.create(service("lonely", [], { selector: { app: "none" } }));
    await watch.untilChange("ADDED service-selector-unmatched lonely");
    assert.match(watch.stderr, /deployments\?\S*watch=true/);
    await plane.kubectl(["delete", "service", "lonely"]);
    await watch.untilChange("RESOLVED service-selector-unmatched lonely");
  });

  it("goes on when the named object is deleted, and judges the next of that name", async () => {
    const faulty = pod("solo", ["10.244.1.5"], { annotations: { "kubernetes.io/egress-bandwidth": "1" } });
    await createWithStatus(plane, faulty);
    const watch = await startWatch(plane, "pods", "solo", "--rule=pod-bandwidth");
    await plane.api.delete(["/api/v1/namespaces/default/pods/solo"]);
    await watch.untilChange("RESOLVED pod-bandwidth solo");
    await createWithStatus(plane, faulty);
    await watch.until("the second finding", () => watch.events.length === 3);
    assert.equal(watch.changes.at(-1), "ADDED pod-bandwidth solo");
    await plane.api.delete(["/api/v1/namespaces/default/pods/solo"]);
  });

  it("takes a Service from before dual stack as it is listed, though its events lack the defaults", async () => {
    const old = service("old", [], { clusterIP: "None" }, { meta: { uid: "old" } });
    const watch = await startWatch(
      plane,
      "services",
      "--grace=0",
      "--rule=service-ip-families,service-selector-unmatched",
    );
    await plane.etcd.store([old]);
    await plane.create(service("marker", [], { selector: { app: "none" } }));
    await watch.untilChange("ADDED service-selector-unmatched marker");
    assert.equal(watch.events.length, 1);
    await plane.kubectl(["delete", "service", "old", "marker"]);
  });

  for (const signal of ["SIGINT", "SIGTERM"]) {
    it(`prints the report for people, and ends with 0 on ${signal}`, async () => {
      const watch = await startWatch(plane, ...NODES, "-o", "table", METRICS);
      watch.child.kill(signal);
      assert.equal(await watch.exitCode, 0);
      assert.equal(watch.stdout, (await plane.plugin(NODES)).stdout);
      assert.match(watch.stderr, /^Watching for changes.*\n$/);
    });
  }

  it("ends when its reader has gone, as with head", async () => {
    const watch = await startWatch(plane, ...NODES);
    watch.child.stdout.destroy();
    await setAddress(plane, "n2", "192.0.2.1");
    assert.equal(await watch.exitCode, 0);
    await setAddress(plane, "n2", "192.0.2.2");
  });

  it("serves the metrics that -o prometheus prints, in a form that promtool accepts", async () => {
    await createWithStatus(plane, pod("a", ["10.244.1.5"]), pod("b", ["10.244.1.5"]));
    const watch = await startWatch(plane, "all", "-A", "--grace=0", METRICS);
    const served = await watch.get("/metrics");
    const printed = await plane.plugin(["all", "-A", "--grace=0", "-o", "prometheus"]);
    await checkMetrics(served.body);
    const withoutTime = (text) => text.replace(/^(network_inspect_last_sync\S+) \d+$/m, "$1");
    assert.equal(withoutTime(served.body), withoutTime(printed.stdout));
    assert.match(served.body, /^network_inspect_up{context="admin"} 1$/m);
    assert.match(served.body, /rule="pod-ip-duplicate",severity="error",namespace="default"} 2$/m);
    assert.match(served.body, /^network_inspect_range_used{context="admin",cidr="10.96.0.0\/16",.*} 1$/m);

    const status = { podIP: "10.244.1.6", podIPs: ipList(["10.244.1.6"]) };
    await plane.api.request("PATCH", "/api/v1/namespaces/default/pods/b/status", { status });
    await watch.untilChange("RESOLVED pod-ip-duplicate b");
    assert.doesNotMatch((await watch.get("/metrics")).body, /^network_inspect_findings.*pod-ip-duplicate/m);
    assert.deepEqual([(await watch.get("/healthz")).status, (await watch.get("/")).status], [200, 404]);

    const [, taken] = /metrics at http:\/\/(\S+)\/metrics/.exec(watch.stderr);
    assertRefused(await plane.plugin(["nodes", "-w", `--metrics-address=${taken}`]), /address already in use/);
  });

  it("is refused with a role that may only list, or only get", async () => {
    await grant(plane, [{ apiGroups: [""], resources: ["nodes"], verbs: ["list"] }]);
    assertRefused(await plane.plugin([...NODES, "-w", "--context=limited"]), /may not watch nodes[^]*rules --role/);
    await grant(plane, [{ apiGroups: [""], resources: ["nodes"], verbs: ["get"] }]);
    assertRefused(
      await plane.plugin([...NODES, "n1", "-w", "--context=limited"]),
      /may not list nodes[^]*rules --role/,
    );
  });

  it("goes on once a list that it may not watch is no longer needed", async () => {
    await grant(plane, [
      {
        apiGroups: ["", "discovery.k8s.io"],
        resources: ["services", "pods", "endpointslices"],
        verbs: ["list", "watch"],
      },
      { apiGroups: ["apps"], resources: ["deployments"], verbs: ["list"] },
    ]);
    const watch = await startWatch(
      plane,
      "services",
      "--grace=0",
      "--rule=service-selector-unmatched",
      "--context=limited",
    );
    await plane.create(service("lonely", [], { selector: { app: "none" } }));
    await watch.untilSaid(/cut off.*may not watch deployments/);
    await plane.kubectl(["delete", "service", "lonely"]);
    await watch.untilSaid(/Watching again/);
  });

  it("takes the removal of an add-on's CRDs for no outage", async () => {
    const kinds = addOnsOf("metallb.io");
    await installDefinitions(plane.api, kinds);
    await createWithStatus(
      plane,
      pod("metallb", ["10.244.1.9"], { labels: { app: "metallb", component: "controller" } }),
    );
    const metadata = { name: "public", namespace: "default" };
    const pools = "/apis/metallb.io/v1beta1/namespaces/default/ipaddresspools";
    const spec = { addresses: ["198.51.100.0/24"] };
    await plane.api.request("POST", pools, { apiVersion: "metallb.io/v1beta1", kind: "IPAddressPool", metadata, spec });
    const watch = await startWatch(plane, "pools", "--rule=pool-overlap", "--reserved=vpn=198.51.100.0/25");
    await removeDefinitions(plane.api, kinds);
    await watch.untilChange("RESOLVED pool-overlap public");
    assert.doesNotMatch(watch.stderr, /cut off/);
  });

  it("has alert rules that pass their unit tests", async () => {
    assert.match(await must(["promtool", "test", "rules", "test/support/prometheus/alert-tests.yaml"]), /SUCCESS/);
  });
});

describe("--watch, when it loses the cluster,", function () {
  this.timeout(180_000);
  let plane;
  useReal(async () => (plane = await ControlPlane.onLoopback()));
  const startWatch = useWatches();
  before(() => createNodes(plane));
  beforeEach(() => setAddress(plane, "n2", "192.0.2.1"));

  /** It has to say so, fail its health check, and keep its findings. */
  async function assertCutOff(watch, reason) {
    await watch.untilSaid(new RegExp(`^\\S+Z {2}warning: cut off from the cluster: .*${reason}`, "m"));
    // Long enough for two passes, which is what it takes to clear a finding.
    await sleep(5000);
    const { body } = await watch.get("/metrics");
    assert.match(body, /^network_inspect_up\S* 0$/m);
    assert.match(body, /^network_inspect_findings\S* 2$/m);
    assert.equal((await watch.get("/healthz")).status, 503);
    assert.deepEqual(watch.changes, each("ADDED"));
  }

  async function assertRecovers(watch) {
    await setAddress(plane, "n2", "192.0.2.2");
    await watch.untilChange("RESOLVED node-address-duplicate n2");
    assert.deepEqual(watch.changes, [...each("ADDED"), ...each("RESOLVED")]);
    assert.equal((await watch.get("/healthz")).status, 200);
  }

  it("takes up a dropped connection where it ended, without a word", async () => {
    const relay = await breakableRelay(plane);
    const watch = await startWatch(plane, ...NODES, METRICS, relay.flag, "-v=6");
    relay.drop();
    await assertRecovers(watch);
    assert.equal(listCount(watch), 1);
    assert.doesNotMatch(watch.stderr, /cut off/);
  });

  it("notices a connection that has gone silent", async () => {
    const relay = await breakableRelay(plane);
    const watch = await startWatch(plane, ...NODES, METRICS, relay.flag, "--request-timeout=2s", "-v=6");
    relay.silence();
    await setAddress(plane, "n2", "192.0.2.2");
    await assertCutOff(watch, "(stalled|no answer)");
    relay.mend();
    await assertRecovers(watch);
    assert.match(watch.stderr, /Watching again/);
    assert.equal(listCount(watch), 1);
  });

  it("outlasts the apiserver, and lists again as its version has expired", async () => {
    const watch = await startWatch(plane, ...NODES, METRICS, "-v=6");
    await plane.killAPIServer();
    await assertCutOff(watch, "connection refused");
    await plane.etcd.store([node("n2", ["192.0.2.2"], { meta: { uid: "n2" } })]);
    await plane.etcd.compact();
    await plane.startAPIServer();
    await assertRecovers(watch);
    assert.equal(listCount(watch), 2);
  });

  it("keeps its findings while its rights are taken away", async () => {
    const rights = (...resources) => grant(plane, [{ apiGroups: [""], resources, verbs: ["list", "watch"] }]);
    await rights("nodes");
    const watch = await startWatch(plane, ...NODES, METRICS, "--context=limited", "--request-timeout=2s");
    await rights("pods");
    await assertCutOff(watch, "may not watch nodes");
    await rights("nodes");
    await assertRecovers(watch);
  });

  it("outlasts a token that expires, and takes the next one from the file", async () => {
    await plane.kubectl(["create", "serviceaccount", "watcher"]);
    await plane.kubectl([
      "create",
      "clusterrolebinding",
      "w",
      "--clusterrole=cluster-admin",
      "--serviceaccount=default:watcher",
    ]);
    const { uid } = (await plane.get("serviceaccount", "watcher")).metadata;
    const tokenFile = plane.workspace.path("token");
    const kubeconfig = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
    kubeconfig.users[0].user = { tokenFile };
    writeFileSync(`${tokenFile}.kubeconfig`, JSON.stringify(kubeconfig));

    writeFileSync(tokenFile, accountToken(plane, uid, 10));
    const watch = await startWatch(
      plane,
      ...NODES,
      METRICS,
      `--kubeconfig=${tokenFile}.kubeconfig`,
      "--request-timeout=2s",
    );
    await assertCutOff(watch, "does not accept the credentials");
    writeFileSync(tokenFile, accountToken(plane, uid, 600));
    await assertRecovers(watch);
  });
});

/** The apiserver issues no token for less than ten minutes, so this signs one with the test cluster's own key. */
function accountToken(plane, uid, lifeSeconds) {
  const leewaySeconds = 60;
  const issuer = "https://kubernetes.default.svc";
  const claims = {
    iss: issuer,
    aud: [issuer],
    sub: "system:serviceaccount:default:watcher",
    exp: Math.floor(Date.now() / 1000) + lifeSeconds - leewaySeconds,
    "kubernetes.io": { namespace: "default", serviceaccount: { name: "watcher", uid } },
  };
  const signed = [{ alg: "RS256" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const key = readFileSync(plane.workspace.path("service-account.key"));
  return `${signed}.${createSign("sha256").update(signed).sign(key, "base64url")}`;
}
