import assert from "node:assert/strict";
import { ControlPlane } from "../cluster/control-plane.ts";
import { waitFor } from "../cluster/processes.ts";
import { brief, parseReport } from "../support/cli.ts";
import { gateway } from "../support/connections/middlemen.ts";
import { assertOnePass, isFurtherPage, isWholeFromCache, podLists } from "../support/connections/pod-lists.ts";
import { laggingEtcd } from "../support/connections/relays.ts";
import { liveReport, namespace } from "../support/live.ts";
import { ipList, node, pod, service } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

const COUNT = 1200;
const PODS = "/api/v1/namespaces/default/pods";
const numbers = Array.from({ length: COUNT }, (_, n) => n);
const nameAt = (n) => `p${String(n).padStart(4, "0")}`;
const ipAt = (n) => `10.244.${n >> 8}.${n & 255}`;
const withUID = (object) => ({ ...object, metadata: { ...object.metadata, uid: object.metadata.name } });
const seed = [
  namespace("default"),
  node("n1"),
  ...numbers.map((n) => pod(nameAt(n), [ipAt(n)], { labels: { app: nameAt(n) } })),
  ...numbers.map((n) => service(nameAt(n), ["None"], { ipFamilies: ["IPv4"], selector: { app: nameAt(n) } })),
].map(withUID);

const RULES = "--rule=pod-ip-duplicate,pod-bandwidth,service-cluster-ip-invalid";

/** The report on all pods, and how their list was read. */
async function sweep(plane, ...args) {
  const report = await liveReport(plane, "pods", "-A", RULES, "-v=6", ...args);
  const lists = podLists(report.stderr);
  const ways = [lists.some(isWholeFromCache) && "cache", lists.some(isFurtherPage) && "pages"].filter(Boolean);
  return { ...report, ways, lists };
}

const ask = async (plane, ...words) => parseReport(await plane.plugin([...words, "-o=json", "-v=6"]));

const QUESTIONS = [
  ["pods", nameAt(900)],
  ["nodes", "n1"],
  ["services", nameAt(900)],
  ["explain", `service/${nameAt(900)}`],
  ["ip", ipAt(900)],
];

/** Each question waits for the cache of the pods at most once, and then passes over them once. */
async function assertQuestionsScanOnce(plane) {
  for (const words of QUESTIONS) {
    const lists = podLists((await ask(plane, ...words)).stderr);
    assertOnePass(lists, COUNT, words.join(" "));
    assert.ok(lists.filter(({ resourceVersionMatch }) => resourceVersionMatch).length <= 1, words.join(" "));
  }
}

const writeLease = (plane, name) =>
  plane.api.request("POST", "/apis/coordination.k8s.io/v1/namespaces/default/leases", { metadata: { name } });

describe("large lists from the cache of a real apiserver", function () {
  this.timeout(120_000);
  let plane;
  const etcd = laggingEtcd();
  useReal(async () => (plane = await ControlPlane.onLoopback({ seed, relayToEtcd: etcd.start })));

  const setIP = (n, ip) =>
    plane.api.request("PATCH", `${PODS}/${nameAt(n)}/status`, { status: { podIP: ip, podIPs: ipList([ip]) } });
  const listed = async (query) => JSON.stringify(JSON.parse(await plane.api.request("GET", PODS + query)).items);
  const isCacheCurrent = async () => (await listed("?resourceVersion=0")) === (await listed(""));
  async function catchUp() {
    etcd.release();
    await waitFor("the cache to catch up", isCacheCurrent);
  }
  afterEach(catchUp);

  async function whileCacheLags(change) {
    await catchUp();
    etcd.hold();
    await change();
    assert.equal(await isCacheCurrent(), false);
  }

  it("gives what pages give, as protobuf and as JSON, with and without compression", async () => {
    await setIP(1100, ipAt(3));
    for (const kind of ["pods", "services"]) {
      const read = (...flags) => liveReport(plane, kind, "-A", RULES, "-v=6", ...flags);
      const wholeFromCache = new RegExp(`/api/v1/${kind}\\?resourceVersion=\\d+&resourceVersionMatch=NotOlderThan 200`);
      const paged = await read("--chunk-size=500");
      assert.doesNotMatch(paged.stderr, /resourceVersion=/);
      assert.equal(paged.findings.length, kind === "pods" ? 2 : 0);
      for (const flags of [[], ["--disable-compression"]]) {
        const { stderr, inspected, findings } = await read(...flags);
        assert.match(stderr, wholeFromCache);
        assert.deepEqual([inspected, findings], [paged.inspected, paged.findings]);
      }
    }
    await setIP(1100, ipAt(1100));
  });

  it("keeps to the cache although a Lease was written after the last pod", async () => {
    await writeLease(plane, "heartbeat");
    assert.deepEqual((await sweep(plane)).ways, ["cache"]);
  });

  it("finds a fault beyond the first page that the cache has missed", async () => {
    await whileCacheLags(() => setIP(1000, ipAt(900)));
    const report = await sweep(plane);
    assert.deepEqual(report.ways, ["pages"]);
    assert.deepEqual(brief(report), ["error pod-ip-duplicate p0900", "error pod-ip-duplicate p1000"]);
    assert.deepEqual(brief(await liveReport(plane, "pods", nameAt(900), RULES)), ["error pod-ip-duplicate p0900"]);
    assert.equal((await ask(plane, "ip", ipAt(900))).holders.length, 2);
    await setIP(1000, ipAt(1000));
  });

  it("reports nothing that only the cache still shows", async () => {
    const annotate = (value) =>
      plane.api.request("PATCH", `${PODS}/${nameAt(900)}`, {
        metadata: { annotations: { "kubernetes.io/egress-bandwidth": value } },
      });
    await annotate("1");
    assert.match(brief(await sweep(plane)).join(), /^(error|warning) pod-bandwidth p0900$/);
    await whileCacheLags(() => annotate(null));
    const { ways, findings } = await sweep(plane);
    assert.deepEqual([ways, findings], [["pages"], []]);
  });

  it("answers each question with one pass while the cache is behind", async () => {
    await whileCacheLags(() =>
      plane.api.request("PATCH", `${PODS}/${nameAt(5)}`, { metadata: { labels: { a: "b" } } }),
    );
    await assertQuestionsScanOnce(plane);
  });

  const meddlings = {
    "a proxy cuts the long answer short": (answer) => ({ ...answer, body: answer.body.subarray(0, 20_000) }),
    "a proxy refuses the long answer": () => ({ status: 502, body: "<html>" }),
    "a proxy holds the long answer back": () => undefined,
    "a proxy leaves out the items": () => ({
      status: 200,
      body: JSON.stringify({ kind: "PodList", metadata: { resourceVersion: "999999999" } }),
    }),
  };
  for (const [situation, spoil] of Object.entries(meddlings)) {
    it(`reads pages if ${situation}`, async () => {
      const meddle = async ({ url }, real) => {
        const answer = await real({ "accept-encoding": "identity" });
        const isLong = url.searchParams.has("resourceVersion") && !url.searchParams.has("fieldSelector");
        return isLong ? spoil(answer) : answer;
      };
      const port = await gateway(plane, { token: "admin-token", meddle });
      const { ways, inspected } = await sweep(plane, `--server=http://127.0.0.1:${port}`, "--request-timeout=10s");
      assert.deepEqual([ways, inspected], [["cache", "pages"], { Pod: COUNT }]);
    });
  }
});

// questions.test.ts has an apiserver that runs without a cache.
describe("large lists of an apiserver whose etcd does not report its progress", function () {
  this.timeout(120_000);
  let plane;
  useReal(async () => (plane = await ControlPlane.onLoopback({ seed, isEtcdSilent: true })));
  before(() => writeLease(plane, "heartbeat"));

  it("are read in pages, after one wait for the cache", async () => {
    const { ways, inspected, lists } = await sweep(plane);
    assert.deepEqual([ways, inspected], [["pages"], { Pod: COUNT }]);
    assert.equal(lists.filter(({ resourceVersionMatch }) => resourceVersionMatch).length, 1);
  });

  it("cost a question one pass", () => assertQuestionsScanOnce(plane));
});

describe("large lists of apiserver 1.29", () => {
  let plane;
  useReal(async () => (plane = await ControlPlane.onLoopback({ seed, release: "1.29.4" })));

  it("are read in pages, as it would build a whole one in memory", async () => {
    const { ways, inspected, lists } = await sweep(plane);
    assert.deepEqual([ways, inspected], [["pages"], { Pod: COUNT }]);
    assert.ok(lists.every(({ limit }) => limit !== undefined));
  });

  it("are not read for a question, whose selectors go to the cache", async () => {
    const { holders, stderr } = await ask(plane, "ip", ipAt(900));
    assert.equal(holders[0].object.name, nameAt(900));
    const lists = podLists(stderr);
    assert.deepEqual([...lists.filter(isFurtherPage), ...lists.filter(isWholeFromCache)], []);
  });
});
