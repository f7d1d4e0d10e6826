import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { declareDNS } from "../cluster/dns.ts";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { run, waitFor } from "../cluster/processes.ts";
import { deployment, sleeper } from "../cluster/workloads.ts";
import { brief } from "../support/cli.ts";
import { liveReport } from "../support/live.ts";
import { buildMonitoringImage, requireBuildah } from "../support/monitoring-image.ts";
import { service } from "../support/objects.ts";
import { requirePrometheus } from "../support/prometheus/programs.ts";
import { useReal } from "../support/tiers.ts";
import { useWatches } from "../support/watch.ts";

const SEED = 17;
const ROUNDS = 6;
const STEPS_IN_ROUND = 4;
const EXAMPLES = resolve("examples/monitoring");

describe("--watch on a cluster with real kubelets", function () {
  this.timeout(600_000);
  let cluster, plane, n1, n2;
  const kubectl = (words) => plane.kubectl(words.split(" "));
  const untilRolledOut = () => kubectl("rollout status deployment/web --timeout=180s");
  let revision = 0;
  const rollOut = () => kubectl(`set env deployment/web REVISION=${++revision}`);
  const scale = (replicas) => kubectl(`scale deployment/web --replicas=${replicas}`);
  const startWatch = useWatches();

  useReal(async () => {
    requirePrometheus();
    requireBuildah();
    return (cluster = await startFullCluster(undefined, undefined, { mountsTokens: true }));
  });
  before(async () => {
    plane = cluster.plane;
    await declareDNS(plane);
    const addNode = (n) => cluster.addNode({ name: `n${n}`, number: 10 + n, cni: ["IPv4", "IPv6"] });
    [n1, n2] = await Promise.all([1, 2].map(addNode));
    await Promise.all([n1.startProxy(), n2.startProxy()]);
    await plane.create(deployment("web", 4), service("web", [], { selector: { app: "web" } }));
    await untilRolledOut();
  });

  it("prints nothing while a healthy Deployment rolls and scales", async () => {
    const watch = await startWatch(plane, "all", "-A");
    for (const step of [rollOut, () => scale(7), rollOut, () => scale(3)]) {
      await step();
      await untilRolledOut();
    }
    // This fault has no grace period. Once it shows, the watch has passed over all that came before.
    await plane.create(sleeper("marker", "n1", {}, { annotations: { "kubernetes.io/egress-bandwidth": "1" } }));
    await watch.untilChange("ADDED pod-bandwidth marker");
    assert.deepEqual(watch.changes, ["ADDED pod-bandwidth marker"]);
    await kubectl("delete pod marker");
  });

  it("agrees with a fresh run at each quiet point of seeded churn, faults and a restart of the apiserver", async () => {
    /** Each call turns a fault on or off. */
    const toggling = (on, off) => {
      let isOn = false;
      return () => {
        isOn = !isOn;
        return isOn ? on() : off();
      };
    };
    const patchWeb = (spec) => () =>
      plane.kubectl(["patch", "service", "web", "--type=merge", "-p", JSON.stringify({ spec })]);
    const steps = [
      rollOut,
      (count) => scale(2 + count),
      () => kubectl("delete pods -l app=web --field-selector=spec.nodeName=n1 --wait=false"),
      toggling(patchWeb({ selector: { app: "wbe" } }), patchWeb({ selector: { app: "web" } })),
      toggling(patchWeb({ ports: [{ port: 80, targetPort: "none" }] }), patchWeb({ ports: [{ port: 80 }] })),
      toggling(
        () => kubectl("create service loadbalancer edge --tcp=80"),
        () => kubectl("delete service edge"),
      ),
      toggling(
        () => n2.restartKubelet([`--node-ip=${n2.addresses.IPv6}`]),
        () => n2.restartKubelet([]),
      ),
    ];
    const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(steps.length - 1), fc.nat(4))), {
      seed: SEED,
      numRuns: ROUNDS * STEPS_IN_ROUND,
    });

    const watch = await startWatch(plane, "all", "-A", "--grace=0");
    const states = new Set();
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, count] of draws.splice(0, STEPS_IN_ROUND)) await steps[index](count);
      if (round === ROUNDS / 2) {
        await plane.killAPIServer();
        await watch.untilSaid(/cut off from the cluster/);
        await plane.startAPIServer();
      }
      await untilRolledOut();
      const freshFindings = async () => brief(await liveReport(plane, "all", "-A")).sort();
      let fresh;
      // The cluster counts as quiet if two fresh runs, some seconds apart, find the same.
      const agree = async () => {
        const before = await freshFindings();
        await sleep(3000);
        fresh = await freshFindings();
        return isDeepStrictEqual(before, fresh) && isDeepStrictEqual(watch.findings, fresh);
      };
      await watch.until(`agreement in round ${round}`, agree);
      states.add(fresh.join());
    }
    assert.ok(states.size >= 3, [...states].join("\n"));
    assert.ok(watch.changes.some((change) => change.startsWith("RESOLVED")));
    assert.match(watch.stderr, /Watching again/);

    await n2.restartKubelet([]);
    await kubectl("delete service edge web --ignore-not-found");
    await kubectl("delete deployment web");
  });

  describe("as the example's Deployment and CronJob", () => {
    const inNamespace = (words) => kubectl(`-n network-inspect ${words}`);
    before(async () => {
      const image = await buildMonitoringImage(plane.workspace.path("monitoring"));
      await Promise.all([n1.importImage(image), n2.importImage(image)]);
      for (const name of ["role", "account", "deployment", "cronjob"]) {
        await plane.kubectl(["apply", "--warnings-as-errors", "-f", `${EXAMPLES}/${name}.yaml`]);
      }
      await inNamespace("rollout status deployment/network-inspect --timeout=240s");
    });

    it("runs as a user other than root, and its role refuses it nothing", async () => {
      const [{ status }] = (await plane.get("pods", "-n", "network-inspect")).items;
      const processes = await (status.hostIP === n1.addresses.IPv4 ? n1 : n2).shell("ps -eo uid=,args=");
      assert.match(processes, /^\s*65532 \/usr\/local\/bin\/kubectl-network-inspect all /m);
      const log = await inNamespace("logs deployment/network-inspect");
      assert.match(log, /^Watching for changes, with metrics/m);
      assert.doesNotMatch(log, /may not/);
    });

    it("is scraped by Prometheus, which alerts on a new error", async () => {
      const [{ status }] = (await plane.get("pods", "-n", "network-inspect")).items;
      const config = {
        global: { scrape_interval: "1s", evaluation_interval: "1s" },
        rule_files: [`${EXAMPLES}/alerts.yaml`],
        scrape_configs: [{ job_name: "network-inspect", static_configs: [{ targets: [`${status.podIP}:9090`] }] }],
      };
      writeFileSync(plane.workspace.path("prometheus.yaml"), JSON.stringify(config));
      plane.workspace.start("prometheus", cluster.enterNetwork, [
        "prometheus",
        `--config.file=${plane.workspace.path("prometheus.yaml")}`,
        `--storage.tsdb.path=${plane.workspace.path("prometheus")}`,
        "--web.listen-address=127.0.0.1:9090",
      ]);
      const hasResult = async (expression) => {
        const query = ["promtool", "query", "instant", "http://127.0.0.1:9090", expression];
        return (await run([...cluster.enterNetwork, ...query])).stdout.includes("=>");
      };
      const alert = 'ALERTS{alertname="NetworkInspectNewError",alertstate="firing",rule="node-cidr-overlap"}';
      await waitFor("a scrape", () => hasResult("network_inspect_up == 1"));
      assert.ok(await hasResult('network_inspect_range_used{cidr="10.96.0.0/16"} > 0'));
      assert.equal(await hasResult(alert), false);

      const { podCIDR } = (await plane.get("node", "n1")).spec;
      await plane.create({ apiVersion: "v1", kind: "Node", metadata: { name: "twin" }, spec: { podCIDR } });
      await waitFor("the alert", () => hasResult(alert));
      assert.match(await inNamespace("logs deployment/network-inspect"), /"type":"ADDED".*"rule":"node-cidr-overlap"/);
    });

    it("fails its Job while there is an error, and logs the report", async () => {
      await inNamespace("create job now --from=cronjob/network-inspect");
      await inNamespace("wait --for=condition=Failed job/now --timeout=180s");
      assert.match(await inNamespace("logs job/now"), /^error .* node-cidr-overlap /m);
    });
  });
});
