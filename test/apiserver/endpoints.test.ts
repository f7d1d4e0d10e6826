import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { compareEndpoints } from "../../src/facts/services/endpoint-drift.ts";
import { expectedOffers } from "../../src/facts/services/expected-offers.ts";
import { Service } from "../../src/resources/core/service.ts";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, tool } from "../cluster/tools.ts";
import { SEED } from "../support/arbitraries.ts";
import { brief, cli, parseReport } from "../support/cli.ts";
import { createWithStatus, liveReport, namespace } from "../support/live.ts";
import { condition, node, pod, service } from "../support/objects.ts";
import { snapshotOf } from "../support/snapshots.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

const ENDPOINT_RULES = "--rule=service-endpoint-stale,service-endpoint-missing";

const oneOf = fc.constantFrom;
const labels = fc.dictionary(oneOf("app", "tier"), oneOf("a", "b"));
const where = oneOf("default", "default", "shop");

const pods = fc.sample(
  fc.record({
    where,
    labels,
    families: oneOf([4], [6], [4, 6], [6, 4], [4, 6], []),
    ready: oneOf("True", "True", "True", "False"),
    phase: oneOf("Running", "Running", "Running", "Running", "Pending", "Succeeded", "Failed"),
    on: oneOf("n1", "n1", "n1", "n1", "gone"),
    port: oneOf({ name: "http" }, { name: "http", protocol: "UDP" }, { name: "other" }),
    isLeaving: oneOf(false, false, false, false, true),
  }),
  { seed: SEED, numRuns: 80, unbiased: true },
);

const services = fc.sample(
  fc.record({
    where,
    selector: labels,
    ipFamilies: oneOf(["IPv4"], ["IPv6"], ["IPv4", "IPv6"], ["IPv6", "IPv4"]),
    clusterIP: oneOf(undefined, undefined, "None"),
    publishNotReadyAddresses: oneOf(false, false, true),
    targetPort: oneOf(8080, "http"),
  }),
  { seed: SEED, numRuns: 60, unbiased: true },
);

describe("the real EndpointSlice and Endpoints controllers", function () {
  this.timeout(300_000);
  let plane, controller;
  // The controller has to stop before the objects are deleted, or it would write more.
  after(() => controller?.stop());
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));

  const comparisons = async (offers = "endpointslices") => {
    const { items } = await plane.get(`services,${offers},pods,nodes`, "-A");
    const cluster = snapshotOf(items);
    const side = (addressesOf) => cluster.all(Service).map((each) => [each.name, ...addressesOf(each).toSorted()]);
    return {
      real: side((each) => compareEndpoints(each, cluster).offered),
      replayed: side((each) => expectedOffers(each, cluster).written()),
    };
  };
  const endpointFindings = async () => brief(await liveReport(plane, "services", "-A", ENDPOINT_RULES));

  before(async () => {
    await plane.create(namespace("shop"), node("n1"));
    await createWithStatus(
      plane,
      ...pods.map(({ where, labels, families, ready, phase, on, port, isLeaving }, n) =>
        pod(
          `${where}/p${n}`,
          families.map((family) => (family === 4 ? `10.244.0.${n + 2}` : `fd00::${n + 2}`)),
          {
            on,
            labels: { ...labels, leaving: String(isLeaving) },
            spec: { containers: [{ name: "main", image: "none", ports: [{ containerPort: 8080, ...port }] }] },
            status: { phase, conditions: [condition("Ready", ready)] },
          },
        ),
      ),
    );
    await plane.kubectl(["delete", "pods", "-A", "-l", "leaving=true", "--wait=false"]);
    await plane.create(
      ...services.map(({ where, targetPort, ...spec }, n) =>
        service(`${where}/s${n}`, [], {
          ...spec,
          ipFamilyPolicy: spec.ipFamilies.length > 1 ? "RequireDualStack" : "SingleStack",
          ports: [{ port: 80, targetPort }],
        }),
      ),
    );
    controller = plane.workspace.start(
      "kube-controller-manager",
      [],
      [
        await tool("kube-controller-manager"),
        `--kubeconfig=${plane.kubeconfig}`,
        "--leader-elect=false",
        "--secure-port=0",
        "--controllers=endpointslice-controller,endpoints-controller",
      ],
    );
  });

  it("offer as ready what the replay does, for 60 generated Services over 80 pods", async () => {
    // If the wait times out, the assertion below shows what differs.
    await waitFor("the slices", async () => isDeepStrictEqual(...Object.values(await comparisons())), 60).catch(
      () => {},
    );
    const { real, replayed } = await comparisons();
    assert.deepEqual(replayed, real);
    assert.ok(real.filter((row) => row.length > 1).length >= 20);
    assert.deepEqual(await endpointFindings(), []);
  });

  it("write the Endpoints that the replay does, for files without slices", async () => {
    const agree = async () => isDeepStrictEqual(...Object.values(await comparisons("endpoints")));
    await waitFor("the Endpoints", agree, 60).catch(() => {});
    const { real, replayed } = await comparisons("endpoints");
    assert.deepEqual(replayed, real);
    assert.ok(real.filter((row) => row.length > 1).length >= 20);

    const stdin = await plane.kubectl(["get", "services,endpoints,pods,nodes", "-A", "-o", "json"]);
    const report = parseReport(await cli(["services", "-f", "-", "--grace=0", ENDPOINT_RULES, "-ojson"], { stdin }));
    assert.deepEqual(brief(report), []);
    assert.ok(!report.skipped.some(({ rule }) => rule === "service-endpoint-missing"));
  });

  it("are missed once they have stopped", async () => {
    await controller.stop();
    const [name] = (await comparisons()).real.find((row) => row.length > 1);
    const {
      metadata: { namespace },
      spec,
    } = (await plane.get("services", "-A", `--field-selector=metadata.name=${name}`)).items[0];
    const { items: oldPods } = await plane.get("pods", "-n", namespace);
    await plane.api.delete(oldPods.map(({ metadata }) => `/api/v1/namespaces/${namespace}/pods/${metadata.name}`));
    await createWithStatus(plane, pod(`${namespace}/new`, ["10.244.9.9", "fd00:9::9"], { labels: spec.selector }));
    const found = (await endpointFindings()).filter((line) => line.endsWith(name));
    assert.deepEqual(
      found.map((line) => line.split(" ")[1]),
      ["service-endpoint-stale", "service-endpoint-missing"],
    );
  });
});
