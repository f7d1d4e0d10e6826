import assert from "node:assert/strict";
import { brief, parseReport, useScratch, cli } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { calicoBlock, calicoNode, calicoPool } from "../../support/networks.ts";
import {
  backend,
  endpoint,
  flannelNode,
  ipAddress,
  node,
  pod,
  podCIDRs,
  selecting,
  service,
  serviceCIDR,
  slice,
} from "../../support/objects.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
const podCIDROf = (n) => `10.244.${n}.0/24`;
const plainNode = (n) => node(`n${n}`, [`192.0.2.${n}`], { spec: podCIDRs(podCIDROf(n)) });
/** Ten pods on each of these nodes, with addresses from the /24 that `rangeOf` gives. */
const podsOn = (nodes, rangeOf = (n) => n) =>
  nodes.flatMap((n) =>
    times(10, (slot) => pod(`p${n}-${slot}`, [`10.244.${rangeOf(n)}.${slot + 1}`], { on: `n${n}` })),
  );
/** These fill a sample of the first pods, and say nothing. */
const FINISHED = times(100, (n) => pod(`batch/job-${n}`, [], { status: { phase: "Succeeded" } }));
const ALL = times(12, (n) => n);
const allBut = (left) => ALL.filter((n) => n !== left);
const outcome = (report) => [report.code, brief(report), report.skipped, report.unread];
const listsAllPods = ({ url }) => url.pathname === "/api/v1/pods" && !/Selector|limit=(50|100)$/.test(url.search);

// The real apiserver's suite has one CNI. These clusters are those whose few pods near a fault say the wrong thing.
describe("a question that reads few pods", () => {
  const against = useFakeServer();
  const scratch = useScratch();

  async function ask(objects, question) {
    const routes = servedCluster([...FINISHED, ...objects], { isLarge: true });
    const words = [...question.split(" "), "-ojson"];
    const snapshot = scratch("snapshot.json", (await against(routes, ["snapshot", "-A"])).stdout);
    const result = await against(routes, words);
    const [live, full] = [result, await cli([...words, "-f", snapshot])].map(parseReport);
    assert.deepEqual(outcome(live), outcome(full));
    return { findings: brief(live), hasScanned: result.requests.some(listsAllPods) };
  }

  it("finds a node whose pods all lie outside its podCIDR, without a scan", async () => {
    const nodes = ALL.map((n) => flannelNode(`n${n}`, [podCIDROf(n)]));
    assert.deepEqual(await ask([...nodes, ...podsOn(allBut(2)), ...podsOn([2], () => 200)], "pods p2-1"), {
      findings: ["error pod-ip-outside-cidr p2-1"],
      hasScanned: false,
    });
  });

  it("learns that podCIDRs are used, if neither the CNI nor the Service has a pod to show it", async () => {
    const objects = [...ALL.map(plainNode), ...podsOn(ALL), service("db", ["10.244.9.99"]), slice("db", [])];
    const { findings, hasScanned } = await ask(objects, "services db --rule=service-range-overlap");
    assert.deepEqual([findings, hasScanned], [["warning service-range-overlap db"], false]);
  });

  for (const [cni, machine] of Object.entries({
    Calico: (n) => calicoNode(`n${n}`, { spec: podCIDRs(podCIDROf(n)) }),
    "a CNI without a sign": plainNode,
  })) {
    it(`does not take podCIDRs to be used under ${cni}, because one node's pods happen to lie in its own`, async () => {
      const pods = [...podsOn([2]), pod("odd", ["10.244.150.2"], { on: "n2" }), ...podsOn(allBut(2), (n) => 100 + n)];
      assert.deepEqual((await ask([...ALL.map(machine), ...pods], "pods odd")).findings, []);
    });
  }

  const calicoWith = (holders) => [
    calicoNode("n1"),
    calicoPool("default", "10.244.0.0/29", { blockSize: 29 }),
    calicoBlock("10.244.0.0/29", "n1", holders),
    calicoNode("n2"),
    pod("a", ["10.244.0.1"]),
    pod("b", ["10.244.0.2"]),
    serviceCIDR(["10.96.0.0/16"]),
  ];
  const HELD = { "10.244.0.1": "a", "10.244.0.2": "b" };
  const LEAKING = calicoWith({ ...HELD, "10.244.0.3": "gone" });

  it("lists all pods for a pool that keeps a record of them", async () => {
    assert.deepEqual(await ask(LEAKING, "pools default"), {
      findings: ["info pool-exhausted default", "info pool-leak default"],
      hasScanned: true,
    });
  });

  for (const question of ["pools default", "ip 10.244.0.3"]) {
    it(`does not let "${question}" call the entry of a pod leaked that went while the pods were read`, async () => {
      const [before, after] = [LEAKING, calicoWith(HELD)].map((objects) => servedCluster(objects, { isLarge: true }));
      const path = "/apis/crd.projectcalico.org/v1/ipamblocks";
      const answers = [before[path]];
      const racing = { ...before, [path]: (query) => (answers.shift() ?? after[path])(query) };
      assert.match((await against(before, question.split(" "))).stdout, /gone/);
      assert.doesNotMatch((await against(racing, question.split(" "))).stdout, /gone/);
    });
  }

  it("does not call a ClusterIP unrecorded, if only the list of the allocator's own IPAddresses could be read", async () => {
    const objects = [
      service("db", ["10.96.0.5", "fd00:96::5"]),
      ipAddress("10.96.0.5", "db"),
      ipAddress("fd00:96::5", "db", { manager: "other" }),
    ];
    const routes = servedCluster(objects, { isLarge: true });
    const path = "/apis/networking.k8s.io/v1/ipaddresses";
    const isRest = (query) => !/Selector|limit=50$/.test(query.toString());
    const failing = (query, response) => (isRest(query) ? response.writeHead(500).end() : routes[path](query));
    const words = ["services", "db", "--rule=service-ip-allocation", "-ojson"];
    const whole = parseReport(await against(routes, words));
    assert.deepEqual([whole.findings, whole.skipped], [[], []]);
    const { findings, skipped } = parseReport(await against({ ...routes, [path]: failing }, words));
    assert.deepEqual([findings, skipped.map(({ code }) => code)], [[], ["failed", "failed"]]);
  });

  it("makes no pass over a namespace after one over all pods, if the cache gives no guarantee", async () => {
    const objects = [
      plainNode(1),
      ...podsOn([1]),
      service("db", ["10.96.0.5"]),
      slice("db", [endpoint("10.244.1.77", "lost")]),
    ];
    const { requests } = await against(servedCluster(objects), ["services", "db", "--chunk-size=500"], {
      sleep: () => Promise.reject(new Error("the first read is over")),
    });
    const passes = requests.map(({ url }) => url).filter(({ pathname }) => pathname.endsWith("/pods"));
    assert.deepEqual(
      passes.map(({ pathname }) => pathname).filter((path) => !path.includes("kube-")),
      ["/api/v1/pods"],
    );
  });

  it("reads only one node's pods of other namespaces, before a sweep calls an endpoint there dead", async () => {
    const objects = [
      flannelNode("n1", [podCIDROf(1)]),
      pod("shop/web", ["10.244.1.5"]),
      service("by-hand", ["10.96.0.5"]),
      slice("by-hand", ["10.244.1.5"], { manager: "staff" }),
    ];
    const words = ["services", "--rule=service-endpoint-unheld", "-ojson"];
    const result = await against(servedCluster(objects, { isLarge: true }), words);
    assert.deepEqual([parseReport(result).findings, result.requests.some(listsAllPods)], [[], false]);
    assert.ok(result.requests.some(({ url }) => /spec.nodeName%3Dn1&.*NotOlderThan/.test(url.search)));
  });

  it("compares a Service with the pods of its namespace, if the user may list no others", async () => {
    const objects = [plainNode(1), selecting(), backend("a", ["10.244.1.5"]), pod("twin", ["10.96.0.5"])];
    const routes = {
      ...servedCluster(objects, { isLarge: true }),
      "/api/v1/pods": (_, response) => response.writeHead(403).end(),
    };
    const report = parseReport(await against(routes, ["services", "web", "--rule=service-range-overlap", "-ojson"]));
    assert.deepEqual(brief(report), ["error service-range-overlap web"]);
  });
});
