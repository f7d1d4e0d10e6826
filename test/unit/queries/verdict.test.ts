import assert from "node:assert/strict";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { cliOn, reportOn, savedObjects } from "../../support/cli.ts";
import {
  backend,
  endpoints,
  externalName,
  flannelNode,
  node,
  NOW,
  pod,
  selecting,
  service,
  slice,
  unreachable,
  workload,
} from "../../support/objects.ts";
import { balancer, byHand, declaring, nodes, sliceOf, targeting, unready } from "../../support/serving.ts";

const a = declaring("a", 5, [8080]);
const web = targeting(8080);
const healthy = [...nodes, web, a, sliceOf([a])];
const other = pod("other", ["10.244.0.9"]);
const bare = service("web", ["10.96.0.5"]);
const failing = declaring("a", 5, [8080], unready({ running: {} }));
const crashed = declaring("a", 5, [8080], unready({ waiting: { reason: "CrashLoopBackOff" } }));
const leaving = declaring("b", 6, [8080], { on: "n2", meta: { deletionTimestamp: NOW } });
const draining = { addresses: ["10.244.0.5"], conditions: { ready: false, serving: true, terminating: true } };
const listed = (entries) => slice("web", entries, { ports: [{ port: 8080 }] });
/** n1 has a ready backend, and n2 only one that is shutting down. */
const rollout = listed([
  { addresses: ["10.244.0.5"], nodeName: "n1" },
  { ...draining, addresses: ["10.244.0.6"], nodeName: "n2" },
]);
const externallyLocal = (type) =>
  targeting(
    8080,
    { type, externalTrafficPolicy: "Local" },
    { status: { loadBalancer: { ingress: [{ ip: "203.0.113.5" }] } } },
  );
const rolloutOnDeadNode = [node("n1"), node("n2", ["192.0.2.2"], unreachable), a, leaving, rollout];
const verdictOn = async (objects) => (await reportOn(objects, ["services", "web", "--complete"])).verdict;
const textOf = async (objects, ...argv) => (await cliOn(objects, [...argv, "--as-of", NOW], { columns: 80 })).stdout;

// test/kubelet/traffic.test.ts compares verdicts with real connections. These are the states that it does not reach.
// Each row has the objects, the state with its certainty, the first link that is not ok, and the reason.
const VERDICTS = {
  "ready backends": [healthy, "serves inferred", undefined, /1 ready backend$/],
  "pods without slices": [[...nodes, web, a], "serves inferred", undefined, /1 ready/],
  "slices without pods": [[web, sliceOf([a])], "serves inferred", undefined, /1 ready/],
  "Endpoints alone": [[web, endpoints("web", { "10.244.0.5": "a" })], "serves inferred", undefined, /1 ready/],
  "a Service alone": [[web], "unknown unknown", "backends", /holds no EndpointSlices/],
  "an empty slice without pods": [
    [web, listed([])],
    "fails known",
    "backends",
    /no ready backend, and the input holds no pods/,
  ],
  "an unready pod without slices": [[...nodes, web, failing], "fails inferred", "backends", /readiness probe/],
  "a backend that is shutting down": [[web, listed([draining])], "serves inferred", undefined, /1 backend in shutdown/],
  "a stopped controller": [[...nodes, web, a, listed([])], "fails known", "backends", /do not list its ready pods/],
  "a pod that has gone": [
    [...nodes, web, a, sliceOf([a, declaring("b", 6, [8080])])],
    "partly known",
    "backends",
    /still sends traffic to 10.244.0.6/,
  ],
  "a published pod that has crashed": [
    [...nodes, targeting(8080, { publishNotReadyAddresses: true }), crashed, listed(["10.244.0.5"])],
    "fails known",
    "backends",
    /does not run: container main crashes/,
  ],
  "a listed pod on a dead node": [
    [node("n1", undefined, unreachable), web, a, sliceOf([a])],
    "unknown unknown",
    "backends",
    /n1 is dead/,
  ],
  "a duplicate pod IP": [
    [...nodes, web, a, declaring("b", 6, [8080]), pod("twin", ["10.244.0.5"])],
    "partly inferred",
    "backends",
    /a shares 10.244.0.5 with pod default\/twin/,
  ],
  "a family without pods": [
    [...nodes, selecting({}, {}, ["10.96.0.5", "fd00:96::5"]), backend("a", ["10.244.0.5"])],
    "partly inferred",
    "backends",
    /an IPv6 address/,
  ],
  "a workload without pods": [
    [...nodes, web, other, listed([]), workload("Deployment", "web", { app: "web" })],
    "fails known",
    "backends",
    /has no such pod/,
  ],
  "a parked workload in a namespace without pods": [
    [web, listed([]), workload("StatefulSet", "web", { app: "web" }, { replicas: 0 })],
    "idle known",
    "backends",
    /StatefulSet\/web/,
  ],
  "no pods and unread workloads": [
    [...nodes, web, other, listed([])],
    "fails known",
    "selector",
    /may be scaled to zero/,
  ],
  "a foreign backend": [
    [...nodes, web, a, declaring("db", 6, [5432], { owner: "Job/db" })],
    "partly inferred",
    "selector",
    /Job\/db/,
  ],
  "an outside server": [
    [bare, byHand(["198.51.100.7"])],
    "serves inferred",
    undefined,
    /anything answers at 198.51.100.7/,
  ],
  "an address between two podCIDRs": [
    [
      flannelNode("n1", ["10.244.0.0/24"]),
      flannelNode("n2", ["10.244.2.0/24"]),
      pod("shop/db", ["10.244.0.5"]),
      service("kubernetes", ["10.96.0.1"]),
      bare,
      byHand(["10.244.1.77"]),
    ],
    "fails inferred",
    "backends",
    /no pod holds/,
  ],
  "Cilium's placeholder": [
    [bare, byHand(["192.192.192.192"], { ports: [{ name: "x", port: 9999 }] })],
    "unknown unknown",
    "backends",
    /Cilium/,
  ],
  "a headless Service with one of its two default families": [
    [service("web", ["None"], { ports: [], ipFamilies: ["IPv4", "IPv6"] }), byHand(["198.51.100.7"])],
    "serves inferred",
    undefined,
    /DNS answers/,
  ],
  "a headless Service with a wrong port name": [
    [...nodes, selecting({ ports: [{ port: 80, targetPort: "x" }] }, {}, ["None"]), a],
    "partly inferred",
    "target-ports",
    /named "x"/,
  ],
  "a headless Service whose target is another port": [
    [...nodes, selecting({ ports: [{ port: 80, targetPort: 8080 }] }, {}, ["None"]), a],
    "serves inferred",
    undefined,
    /clients have to use port 8080 and not 80$/,
  ],
  "an unready pod that is published": [
    [...nodes, targeting(8080, { publishNotReadyAddresses: true }), failing],
    "serves inferred",
    undefined,
    /1 backend \(1 not ready, but published\)$/,
  ],
  "a global Service of Cilium without local pods": [
    [...nodes, other, selecting({}, { annotations: { "service.cilium.io/global": "true" } })],
    "unknown unknown",
    "backends",
    /other clusters may have one/,
  ],
  "another Service's ClusterIP as an endpoint": [
    [...nodes, other, bare, byHand(["10.96.0.6"]), service("db", ["10.96.0.6"])],
    "fails inferred",
    "backends",
    /10.96.0.6 is the ClusterIP of Service default\/db/,
  ],
  "a Local external IP on a node without a backend": [
    [...nodes, targeting(8080, { externalIPs: ["192.0.2.2"], externalTrafficPolicy: "Local" }), a, sliceOf([a])],
    "partly known",
    "policies",
    /its external IP on n2 gives no answer/,
  ],
  "a Local external IP on the backend's node": [
    [...nodes, targeting(8080, { externalIPs: ["192.0.2.1"], externalTrafficPolicy: "Local" }), a, sliceOf([a])],
    "serves inferred",
    undefined,
    /1 ready/,
  ],
  "a Local policy under which one node has only a backend that is shutting down": [
    [...nodes, targeting(8080, { internalTrafficPolicy: "Local" }), a, leaving, rollout],
    "serves inferred",
    undefined,
    /it has 1 ready backend$/,
  ],
  "a Local node port that still leads to such a backend on a dead node": [
    [...rolloutOnDeadNode, externallyLocal("NodePort")],
    "partly inferred",
    "backends",
    /although node n2 is dead/,
  ],
  "a Local load balancer, whose health check keeps traffic from that backend": [
    [...rolloutOnDeadNode, externallyLocal("LoadBalancer")],
    "serves inferred",
    undefined,
    /it has 1 ready backend$/,
  ],
  "a Local external IP of the other node": [
    [...rolloutOnDeadNode, targeting(8080, { externalIPs: ["192.0.2.1"], externalTrafficPolicy: "Local" })],
    "serves inferred",
    undefined,
    /it has 1 ready backend$/,
  ],
  "a load balancer that reaches endpoints which are local to no node": [
    [
      ...nodes,
      balancer("web", 5, [{ hostname: "lb.example.com" }], {
        spec: { selector: undefined, internalTrafficPolicy: "Local" },
      }),
      byHand(["198.51.100.4"]),
    ],
    "partly known",
    "policies",
    /clients on n1 and n2 get no answer/,
  ],
  "a Local policy without nodes": [
    [targeting(8080, { internalTrafficPolicy: "Local" }), a],
    "unknown unknown",
    "policies",
    /policy is Local, and the input holds no nodes/,
  ],
  "a Local policy without nodes and without a ready pod": [
    [targeting(8080, { internalTrafficPolicy: "Local" }), failing],
    "fails inferred",
    "policies",
    /its one pod is not ready/,
  ],
  "a Local load balancer, which has a health check": [
    [
      ...nodes,
      balancer("web", 5, ["203.0.113.5"], { spec: { externalTrafficPolicy: "Local" } }),
      declaring("a", 5, [80]),
    ],
    "serves inferred",
    undefined,
    /1 ready/,
  ],
  "a ClusterIP of each family that other Services have": [
    [
      ...nodes,
      selecting({}, {}, ["10.96.0.5", "fd00:96::5"]),
      backend("a", ["10.244.0.5", "fd00:244::5"]),
      service("four", ["10.96.0.5"]),
      service("six", ["fd00:96::5"]),
    ],
    "partly inferred",
    "addresses",
    /the ClusterIP 10.96.0.5 with default\/four and fd00:96::5 with default\/six, and traffic/,
  ],
  "a duplicate ClusterIP": [
    [...healthy, service("twin", ["10.96.0.5"])],
    "partly known",
    "addresses",
    /ClusterIP 10.96.0.5 with default\/twin/,
  ],
  "a pending load balancer without a ready pod": [
    [...nodes, balancer("web", 5), failing],
    "fails inferred",
    "addresses",
    /readiness probe/,
  ],
};

describe("a Service's verdict", () => {
  for (const [situation, [objects, summary, link, reason]] of Object.entries(VERDICTS)) {
    it(`on ${situation} is: ${summary}`, async () => {
      const verdict = await verdictOn(objects);
      assert.equal(`${verdict.state} ${verdict.certainty}`, summary, verdict.because);
      assert.equal(verdict.path.find(({ state }) => state !== "ok")?.id, link);
      assert.match(verdict.because, reason);
      assert.deepEqual((await reportOn(objects, ["explain", "service/web", "--complete"])).verdict, verdict);
      assert.deepEqual(await verdictOn(await savedObjects(objects)), verdict);
    });
  }

  it("is the same when addresses are redacted", async () => {
    const redacted = JSON.parse(JSON.stringify(healthy).replace(/\d+(\.\d+){3}/g, "***HIDDEN***"));
    assert.equal((await verdictOn(redacted)).state, "serves");
    assert.equal((await verdictOn(redacted.slice(0, -1))).state, "serves");
  });

  it("is the same from the pods as from the slice that they call for", async () => {
    const pods = fc.array(
      fc.record({ isReady: fc.boolean(), on: fc.constantFrom("n1", "n2"), port: fc.constantFrom(8080, 9090) }),
      { maxLength: 4 },
    );
    const agree = fc.asyncProperty(pods, fc.constantFrom("Cluster", "Local"), async (traits, internalTrafficPolicy) => {
      const backends = traits.map(({ isReady, on, port }, n) =>
        declaring(`p${n}`, n + 5, [port], { on, ...(!isReady && unready({ running: {} })) }),
      );
      const objects = [...nodes, other, targeting(8080, { internalTrafficPolicy }), ...backends];
      const [replayed, written] = [await verdictOn(objects), await verdictOn([...objects, sliceOf(backends)])];
      assert.deepEqual([replayed.state, replayed.because], [written.state, written.because]);
      assert.equal(written.state === "fails", !traits.some(({ isReady }) => isReady));
    });
    await fc.assert(agree, { seed: SEED, numRuns: 60 });
  }).timeout(30_000);

  it("does not depend on the rules that were chosen", async () => {
    const { verdict } = await reportOn([...nodes, web, failing], ["services", "web", "--rule=service-external-name"]);
    assert.equal(verdict.state, "fails");
  });

  it("is given for each of several Services, and for none that is an ExternalName or was not named", async () => {
    const objects = [...healthy, service("db", ["10.96.0.6"]), externalName("alias")];
    const { verdict, verdicts } = await reportOn(objects, ["services", "web", "db", "alias"]);
    assert.deepEqual([verdict, verdicts.map(({ object }) => object.name)], [undefined, ["db", "web"]]);
    for (const argv of [["services"], ["services", "alias"], ["explain", "service/alias"]]) {
      assert.doesNotMatch(await textOf(objects, ...argv, "-ojson"), /"verdicts?"/);
    }
  });

  it("starts both commands with the same sentence and path, and marks the first broken link", async () => {
    const objects = [...nodes, balancer("web", 5, [], { spec: { externalIPs: ["203.0.113.9"] } }), failing];
    const start = async (...argv) => (await textOf(objects, ...argv)).split("\n\n").slice(0, 2);
    const [sentence, path] = await start("services", "web");
    assert.deepEqual(await start("explain", "service/web"), [sentence, path]);
    assert.match(sentence, /^service default\/web fails: its one pod is not ready/);
    assert.deepEqual(path.match(/^\S+/gm), ["BROKEN", "ok", "ok", "broken", "-"]);
    assert.match(
      path,
      /external IP 203.0.113.9[^]*Fix: [^]*internal Cluster, external Cluster[^]*the pods declare 8080/,
    );
    assert.match(
      await textOf(objects, "explain", "service/web"),
      /a on n1: not ready.*\n {4}! Container main fails its readiness probe/,
    );
  });

  it("puts a finding without bearing on the traffic last", async () => {
    const text = await textOf(
      [...nodes, targeting(8080, { externalIPs: ["::ffff:203.0.113.9"] }), a],
      "explain",
      "service/web",
    );
    assert.match(text, /No bearing[^]*\n {2}info service-address-ambiguous on service default\/web\n/);
  });

  it("keeps text from the cluster as text", async () => {
    const hostile = "x\u001b[2J'; rm $(id)";
    const pods = [declaring(hostile, 5, [8080], unready({ waiting: { reason: `Error${hostile}` } }))];
    const text = await textOf([...nodes, targeting(8080, { externalIPs: [hostile] }), ...pods], "services", "web");
    assert.ok(!text.includes("\u001b"));
    assert.match(text, /kubectl describe pod 'x\S+'"'"'; rm \$\(id\)'/);
  });
});
