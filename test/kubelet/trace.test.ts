import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { scaleDNS } from "../cluster/dns.ts";
import { waitFor } from "../cluster/processes.ts";
import { C_LIBRARIES, compilePrograms } from "../cluster/programs/compile.ts";
import { brief, parseReport } from "../support/cli.ts";
import { liveReport } from "../support/live.ts";
import { useProxiedCluster } from "../support/proxied-cluster.ts";
import { dial } from "../support/real-clients.ts";
import { seededConnections } from "../support/seeded-connections.ts";
import { useReal } from "../support/tiers.ts";
import {
  BACKENDS,
  CLIENTS,
  LOAD_BALANCER_IPS,
  POD_COUNT_OF_WORKLOAD,
  traceObjects,
  WEB_ADDRESS,
} from "../support/trace-cluster.ts";

const NAMESPACES = ["shop", "pay", "ops"];
const EXIT_CODES = { reaches: 0, partly: 1, blocked: 1, unknown: 3 };
const STATE_IF_CONNECTED = { all: "reaches", some: "partly", none: "blocked" };
/** Whether it gets through depends on how the CNI and kube-proxy tell a pod's packets from others, which no object says. */
const isUndecidable = ({ kind, from, hosts }) =>
  /^(pod|deploy)\//.test(from) &&
  (kind === "Local node port" || LOAD_BALANCER_IPS["balanced-local"].includes(hosts[0]));
/** The objects do not say which C library a client has. */
const dependsOnResolver = ({ glibc, musl }) => glibc.connected !== musl.connected;
/** A pod's record resolves in any namespace that exists, and no object that is read shows an empty one. */
const mayNameEmptyNamespace = ({ hosts }) => /\.gone\.pod\b/i.test(hosts[0]);
const mayBeUnknown = (each) => isUndecidable(each) || dependsOnResolver(each) || mayNameEmptyNamespace(each);
const realState = ({ glibc }) => STATE_IF_CONNECTED[glibc.connected];
const byName = (from, host) => ({ from, to: `${host}:80`, hosts: [host], port: 80, protocol: "tcp" });

describe("traces beside real resolvers and clients", function () {
  this.timeout(600_000);
  let cluster, plane, connections;
  const listed = async (resource) =>
    (await plane.get(resource, "-A")).items.filter(({ metadata }) => NAMESPACES.includes(metadata.namespace));
  const traced = async (wanted, ...flags) => {
    const path = plane.workspace.path("checks.txt");
    writeFileSync(path, wanted.map(({ from, to }) => `${from} ${to}\n`).join(""));
    const { traces } = parseReport(await plane.plugin(["trace", "--checks", path, "-o", "json", ...flags]));
    assert.equal(traces.length, wanted.length);
    return traces;
  };

  useProxiedCluster((shared) => (cluster = { ...shared, programs: shared.plane.workspace.path("programs") }));
  useReal(() => compilePrograms(cluster.programs));
  before(async () => {
    plane = cluster.plane;
    await plane.create(...traceObjects(cluster.programs));
    for (const [name, ips] of Object.entries(LOAD_BALANCER_IPS))
      await plane.setStatus(["service", name, "-n", "pay"], { loadBalancer: { ingress: ips.map((ip) => ({ ip })) } });
    cluster.pods = await runningPods();
    const seeded = seededConnections(await listed("services"), cluster.pods, cluster.nodes);
    await untilServicesAreCurrent();

    const [glibc, musl] = await Promise.all(C_LIBRARIES.map((library) => dial(cluster, library, seeded)));
    connections = seeded.map((each, index) => ({ ...each, glibc: glibc[index], musl: musl[index] }));
  });

  function runningPods() {
    const count = Object.keys(CLIENTS).length + Object.keys(BACKENDS).length + POD_COUNT_OF_WORKLOAD;
    const isUp = ({ metadata, status }) =>
      metadata.name === "sick" ? status.phase === "Running" : status.containerStatuses?.[0].ready;
    return waitFor("the pods", async () => {
      const pods = await listed("pods");
      return pods.filter(isUp).length === count && pods;
    });
  }

  /** CoreDNS and kube-proxy take changes in order, so they have all the others once a later Service works. */
  async function untilServicesAreCurrent() {
    const rules = "--rule=service-endpoint-missing,service-endpoint-stale";
    await waitFor(
      "the endpoints",
      async () => (await liveReport(plane, "services", "-A", rules)).findings.length === 0,
    );
    const spec = {
      selector: { app: "web" },
      ports: [{ port: 80, targetPort: 8080 }],
      ipFamilyPolicy: "RequireDualStack",
    };
    await plane.create({ apiVersion: "v1", kind: "Service", metadata: { name: "last", namespace: "pay" }, spec });
    await untilConnected("all", byName("deploy/shop/checkout", "last.pay"));
  }

  function untilConnected(wanted, connection) {
    return waitFor(`${wanted} of the connections to ${connection.to}`, async () => {
      const [{ connected }] = await dial(cluster, "glibc", [connection]);
      return connected === wanted;
    });
  }

  /** Lists the connections of which `agrees` does not hold, each with both answers. */
  const disagreements = (traces, agrees) =>
    connections.flatMap((connection, index) => {
      const { from, to, glibc } = connection;
      const { state, because } = traces[index];
      return agrees(traces[index], connection) ? [] : [`${from} ${to} gave ${glibc.seen}, but ${state}: ${because}`];
    });

  it("makes connections of every kind, of which many work and many do not", () => {
    const count = (state, among = connections) => among.filter((each) => realState(each) === state).length;
    assert.ok(count("reaches") >= 100 && count("blocked") >= 100 && count("partly") >= 10);
    for (const kind of ["Service name", "headless name", "ExternalName", "ClusterIP", "Local node port", "pod IP"]) {
      const ofKind = connections.filter((each) => each.kind === kind);
      assert.ok(count("reaches", ofKind) > 0 && count("blocked", ofKind) > 0, kind);
    }
    assert.ok(connections.some(dependsOnResolver));
    const excused = connections.filter(mayBeUnknown);
    assert.ok(excused.length < connections.length / 10);
  });

  describe("with --exec", () => {
    let traces;
    before(async () => (traces = await traced(connections, "--exec")));

    it("says reaches, partly or blocked as all, some or none of the tries connected", () => {
      const agrees = ({ state }, connection) =>
        state === realState(connection) || (state === "unknown" && mayBeUnknown(connection));
      assert.deepEqual(disagreements(traces, agrees), []);
    });

    it("names musl where its resolver fares differently from glibc's", () => {
      const agrees = (trace, connection) => !dependsOnResolver(connection) || JSON.stringify(trace).includes("musl");
      assert.deepEqual(disagreements(traces, agrees), []);
    });
  });

  describe("without --exec", () => {
    let traces;
    before(async () => (traces = await traced(connections)));

    it("never says blocked of one that works, nor partly of one that always does", () => {
      const agrees = ({ state }, { glibc, musl }) =>
        (state !== "blocked" || (glibc.connected === "none" && musl.connected === "none")) &&
        (state !== "partly" || glibc.connected !== "all");
      assert.deepEqual(disagreements(traces, agrees), []);
      const count = (wanted) => traces.filter(({ state }) => state === wanted).length;
      assert.ok(count("reaches") >= 90 && count("blocked") >= 70, `${count("reaches")} and ${count("blocked")}`);
    });

    it("never says reaches of a name that does not resolve", () => {
      const agrees = ({ state }, { glibc }) => state !== "reaches" || !glibc.seen.includes("no address");
      assert.deepEqual(disagreements(traces, agrees), []);
    });

    it("gives the same answers from a snapshot", async () => {
      const path = plane.workspace.path("snapshot.json");
      writeFileSync(path, await plane.kubectl(["network-inspect", "snapshot", "-A"]));
      const answer = ({ from, to, state, certainty, because, hops }) => ({
        ...{ from, to, state, certainty, because },
        hops: hops.map(({ id, state }) => `${id} ${state}`),
      });
      assert.deepEqual((await traced(connections, "-f", path)).map(answer), traces.map(answer));
    });

    it("gives the same state for one connection of each kind alone, with its exit code", async () => {
      const lastOfEachKind = new Map(connections.map(({ kind }, index) => [kind, index]));
      for (const index of lastOfEachKind.values()) {
        const { from, to } = connections[index];
        const { code, state, because } = parseReport(await plane.plugin(["trace", from, to, "-o", "json"]));
        assert.deepEqual([state, code], [traces[index].state, EXIT_CODES[state]], `${from} ${to}: ${because}`);
      }
    });
  });

  describe("with CoreDNS stopped", () => {
    const name = byName("pod/shop/plain", "web.pay");
    const address = byName("pod/shop/plain", WEB_ADDRESS);
    const sweep = () => liveReport(plane, "all", "-A", "--rule=service-dns-down");

    before(async () => {
      const { code, findings } = await sweep();
      assert.deepEqual([code, findings], [0, []]);
      await scaleDNS(plane, 0);
      await untilConnected("none", name);
    });
    after(() => scaleDNS(plane, 1));

    it("fails a sweep", async () => {
      const report = await sweep();
      assert.deepEqual([report.code, brief(report)], [1, ["error service-dns-down kube-system/kube-dns"]]);
    });

    it("says that a name is blocked, and that its address still reaches", async () => {
      await untilConnected("all", address);
      const traces = await traced([name, address]);
      assert.deepEqual(
        traces.map(({ state }) => state),
        ["blocked", "reaches"],
      );
    });
  });
});
