import assert from "node:assert/strict";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { assertRefused, parseReport } from "../support/cli.ts";
import { acceptable, createWithStatus, grant, namespace } from "../support/live.ts";
import { workload } from "../support/objects.ts";
import { appPod, shop } from "../support/shop-cluster.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

describe("a trace on a real apiserver", function () {
  this.timeout(120_000);
  let plane;
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  const trace = async (...args) => parseReport(await plane.plugin(["trace", ...args, "-o", "json"]));

  before(async () => {
    // One pod is of an earlier revision, whose labels the Deployment's template no longer has.
    const deployment = workload("Deployment", "shop/checkout", { app: "checkout", version: "2" });
    deployment.spec.selector = { matchLabels: { app: "checkout" } };
    deployment.spec.template.spec = { containers: [{ name: "main", image: "localhost/app" }] };
    const objects = shop({ spec: { internalTrafficPolicy: "Local" }, more: [appPod("pay/other-a", "10.244.2.40")] });
    await plane.create(namespace("shop"), namespace("pay"), deployment);
    await createWithStatus(plane, ...objects.filter(({ kind }) => kind !== "ServiceCIDR").map(acceptable));
  });

  it("finds a workload's pods of every revision, and says the same from a snapshot and in a long list", async () => {
    const live = await trace("deploy/checkout", "payments.pay:80", "-n", "shop");
    assert.deepEqual([live.state, live.code], ["partly", 1]);
    assert.match(live.because, /from checkout-a on n1/);

    const { stdout: input } = await plane.plugin(["snapshot", "-A"]);
    const args = ["trace", "deploy/checkout", "payments.pay:80", "-A", "-o", "json"];
    assert.deepEqual(parseReport(await plane.plugin([...args, "-f", "-"], { input })).hops, live.hops);
    assert.deepEqual(parseReport(await plane.plugin(args)).hops, live.hops);

    const lines = "deploy/shop/checkout payments.pay:80\n".repeat(20);
    const { traces } = parseReport(await plane.plugin(["trace", "--checks", "-", "-o", "json"], { input: lines }));
    assert.deepEqual(traces.at(-1).hops, live.hops);
  });

  it("only reads, and reads no route for a name of the cluster", async () => {
    const { result, requests } = await audited(plane, () => trace("pod/shop/checkout-b", "http://payments.pay/"));
    assert.equal(result.state, "reaches");
    const ours = requests.filter(isFromPlugin);
    assert.deepEqual([...new Set(ours.map(({ verb }) => verb))].sort(), ["get", "list"]);
    assert.deepEqual(
      ours.filter(({ requestURI }) => requestURI.includes("ingresses")),
      [],
    );
  });

  it("says which namespace has a client that is not found", async () => {
    assertRefused(await plane.plugin(["trace", "deploy/checkout", "web"]), /but namespace "shop" has one/);
    assertRefused(await plane.plugin(["trace", "pod/checkout-a", "web"]), /Did you mean pod\/shop\/checkout-a\?/);
  });

  it("tells a user of one namespace what it can, and never that all is well", async () => {
    const resources = ["pods", "services", "endpointslices"];
    await grant(plane, [{ apiGroups: ["", "discovery.k8s.io"], resources, verbs: ["list"] }], "pay");
    const asLimited = (to) => trace("deploy/other", to, "-n", "pay", "--context=limited");
    for (const to of ["payments:80", "service/payments:80", "10.244.1.10:80"]) {
      const { state, code, stderr } = await asLimited(to);
      assert.deepEqual([to, state, code], [to, "unknown", 3]);
      assert.match(stderr, /rules --role/);
    }
    assert.match((await asLimited("payments:8080")).because, /that is its target port/);
  });
});
