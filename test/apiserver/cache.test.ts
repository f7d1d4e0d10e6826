import assert from "node:assert/strict";
import { ControlPlane } from "../cluster/control-plane.ts";
import { waitFor } from "../cluster/processes.ts";
import { brief } from "../support/cli.ts";
import { gateway } from "../support/connections/middlemen.ts";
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
  ...numbers.map((n) => pod(nameAt(n), [ipAt(n)])),
  ...numbers.map((n) => service(nameAt(n), ["None"], { ipFamilies: ["IPv4"] })),
].map(withUID);

/** The report, and how the list of all pods or Services was read. */
async function read(plane, kind, ...args) {
  const rules = "--rule=pod-ip-duplicate,pod-bandwidth,service-cluster-ip-invalid";
  const report = await liveReport(plane, kind, "-A", rules, "-v=6", ...args);
  const asked = (parameter) => new RegExp(`/api/v1/${kind}\\?\\S*${parameter}=`).test(report.stderr);
  const ways = [asked("resourceVersion") && "cache", asked("continue") && "pages"].filter(Boolean);
  return { ...report, ways };
}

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
      const paged = await read(plane, kind, "--chunk-size=500");
      assert.deepEqual(paged.ways, ["pages"]);
      assert.equal(paged.findings.length, kind === "pods" ? 2 : 0);
      for (const flags of [[], ["--disable-compression"]]) {
        const { ways, inspected, findings } = await read(plane, kind, ...flags);
        assert.deepEqual([ways, inspected, findings], [["cache"], paged.inspected, paged.findings]);
      }
    }
    await setIP(1100, ipAt(1100));
  });

  it("keeps to the cache although a Lease was written after the last pod", async () => {
    const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
    await plane.api.request("POST", leases, { metadata: { name: "heartbeat" } });
    const versionOf = async (query) =>
      JSON.parse(await plane.api.request("GET", PODS + query)).metadata.resourceVersion;
    assert.notEqual(await versionOf("?limit=1"), await versionOf("?resourceVersion=0"));
    assert.deepEqual((await read(plane, "pods")).ways, ["cache"]);
  });

  it("reads pages, and finds the fault, if the cache has missed a change on the first page", async () => {
    await whileCacheLags(() => setIP(2, ipAt(3)));
    const report = await read(plane, "pods");
    assert.deepEqual(report.ways, ["cache", "pages"]);
    assert.deepEqual(brief(report), ["error pod-ip-duplicate p0002", "error pod-ip-duplicate p0003"]);
    await setIP(2, ipAt(2));
  });

  it("reads pages if the cache has missed a deletion beyond the first page", async () => {
    await whileCacheLags(() => plane.api.delete([`${PODS}/${nameAt(COUNT - 1)}`]));
    const { ways, inspected } = await read(plane, "pods");
    assert.deepEqual([ways, inspected], [["cache", "pages"], { Pod: COUNT - 1 }]);
  });

  it("reports nothing that only the cache still shows, even of a single object", async () => {
    const annotate = (value) =>
      plane.api.request("PATCH", `${PODS}/${nameAt(900)}`, {
        metadata: { annotations: { "kubernetes.io/egress-bandwidth": value } },
      });
    await annotate("1");
    await catchUp();
    assert.match(brief(await read(plane, "pods")).join(), /^(error|warning) pod-bandwidth p0900$/);
    await whileCacheLags(() => annotate(null));
    const { ways, findings } = await read(plane, "pods");
    assert.deepEqual([ways, findings], [["cache"], []]);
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
        return url.searchParams.has("resourceVersion") ? spoil(answer) : answer;
      };
      const port = await gateway(plane, { token: "admin-token", meddle });
      const { ways, inspected } = await read(
        plane,
        "pods",
        `--server=http://127.0.0.1:${port}`,
        "--request-timeout=10s",
      );
      assert.deepEqual([ways, inspected], [["cache", "pages"], (await read(plane, "pods")).inspected]);
    });
  }
});

const WITHOUT_STREAMING_CACHE = {
  "apiserver 1.29": [{ release: "1.29.4" }, ["pages"]],
  "an apiserver without a cache": [{ apiserverFlags: ["--watch-cache=false"] }, ["cache", "pages"]],
};
for (const [name, [options, expected]] of Object.entries(WITHOUT_STREAMING_CACHE)) {
  describe(`large lists of ${name}`, () => {
    let plane;
    useReal(async () => (plane = await ControlPlane.onLoopback({ seed, ...options })));

    it("are read in pages, and never asked for without a limit", async () => {
      const { ways, inspected, stderr } = await read(plane, "pods");
      assert.deepEqual([ways, inspected], [expected, { Pod: COUNT }]);
      assert.doesNotMatch(stderr, /\/pods(?!\S*limit=500)/);
    });
  });
}
