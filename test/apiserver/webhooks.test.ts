import assert from "node:assert/strict";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { brief, parseReport } from "../support/cli.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { acceptable, createWithStatus, grant, liveReport, namespace } from "../support/live.ts";
import { useSharedControlPlane } from "../support/tiers.ts";
import { useWatches } from "../support/watch.ts";
import { apiService, calledShop, METRICS_API, narrowWebhook, tryAdmission, validating } from "../support/webhooks.ts";

const RULE = "--rule=webhook-unreachable";
const GUARD = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/guard";
const GONE = { namespace: "pay", name: "gone", port: 443 };

// This apiserver is on the machine's own network, so it is only ever made to call a Service that it cannot dial.
describe("webhooks on a real apiserver", function () {
  this.timeout(120_000);
  let plane;
  // This comes first, as a shared cluster can stop with its last suite.
  after(() => plane?.api.delete([GUARD]));
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  const startWatch = useWatches();
  const routes = (...flags) => liveReport(plane, "routes", "-n", "shop", RULE, ...flags);
  const call = (service) => plane.api.request("PATCH", GUARD, { webhooks: [narrowWebhook(service)] });

  before(async () => {
    await plane.create(namespace("shop"), namespace("pay"));
    const objects = calledShop([]).filter(({ kind }) => kind !== "ServiceCIDR");
    await createWithStatus(plane, ...objects.map(acceptable));
    await plane.create(validating("guard", [narrowWebhook(GONE)]));
  });

  it("finds the webhook for which a request is refused, live and in a snapshot of another namespace", async () => {
    await waitFor("the refusal", async () => /service "gone" not found/.test((await tryAdmission(plane)).stderr));
    const live = await routes();
    assert.deepEqual([live.code, brief(live)], [1, ["error webhook-unreachable guard"]]);
    assert.match(live.findings[0].message, /^Requests to CREATE configmaps .* fail\..* pay\/gone does not exist/);

    const { stdout: input } = await plane.plugin(["snapshot", "-n", "shop"]);
    const saved = parseReport(await plane.plugin(["routes", "-f", "-", "--grace=0", RULE, "-o", "json"], { input }));
    assert.deepEqual(saved.findings, live.findings);
  });

  it("sees under --watch that the webhook is mended", async () => {
    const watch = await startWatch(plane, "routes", "-A", "--grace=0", RULE);
    await watch.untilChange("ADDED webhook-unreachable guard");
    await call({});
    await watch.untilChange("RESOLVED webhook-unreachable guard");
  });

  it("reads pods only in the Service's namespace for a healthy webhook", async () => {
    await call({});
    const { result, requests } = await audited(plane, routes);
    assert.deepEqual([result.code, result.findings, result.skipped], [0, [], []]);
    const ofPods = requests.filter(isFromPlugin).filter(({ requestURI }) => requestURI.includes("/pods"));
    assert.ok(ofPods.length > 0);
    for (const { requestURI } of ofPods) assert.match(requestURI, /namespaces\/pay\/pods\?/);
  });

  it("gives no clean report to a user who may read the webhook, but not its Service", async () => {
    const apiGroups = ["admissionregistration.k8s.io", "apiregistration.k8s.io", "networking.k8s.io"];
    await grant(plane, [{ apiGroups, resources: ["ingresses", "*"], verbs: ["list"] }]);
    const { code, skipped } = await routes("--context=limited");
    assert.deepEqual([code, skipped.map((skip) => skip.code)], [3, ["forbidden"]]);
  });

  it("shows the apiserver's word on an APIService, and counts no local one", async () => {
    await call({});
    const path = `/apis/apiregistration.k8s.io/v1/apiservices/${METRICS_API}`;
    const { spec, ...rest } = apiService(undefined, GONE);
    await plane.create({ ...rest, spec: { ...spec, groupPriorityMinimum: 100, versionPriority: 100 } });
    try {
      await waitFor("its status", async () => (await plane.api.request("GET", path)).includes("ServiceNotFound"));
      const report = await routes();
      assert.deepEqual(
        [brief(report), Object.values(report.inspected)],
        [[`error webhook-unreachable ${METRICS_API}`], [2]],
      );
      assert.match(report.findings[0].evidence[0], /Available=False \(ServiceNotFound\)/);
    } finally {
      await plane.api.delete([path]);
    }
  });
});
