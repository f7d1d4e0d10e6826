import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { declareDNS } from "../cluster/dns.ts";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { waitFor } from "../cluster/processes.ts";
import { deployment, sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { assertFilesAgree, liveReport } from "../support/live.ts";
import { service } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

const absentConfigMap = { volumes: [{ name: "settings", configMap: { name: "absent" } }] };
const mounting = (name, on) => {
  const pod = sleeper(name, on, absentConfigMap);
  pod.spec.containers[0].volumeMounts = [{ name: "settings", mountPath: "/settings" }];
  return pod;
};
const untilEvent = (plane, name, reason) =>
  waitFor(
    `${reason} on ${name}`,
    async () =>
      (await plane.get("events", `--field-selector=involvedObject.name=${name},reason=${reason}`)).items.length > 0,
  );

describe("faults that real programs produce", function () {
  this.timeout(300_000);
  let cluster, plane, n1, n2;
  const BOTH = ["IPv4", "IPv6"];
  const remove = (...objects) => plane.kubectl(["delete", ...objects]);

  /** Asserts that the whole cluster shows these findings and no other, live and in kubectl's output. */
  const assertFinds = async (...expected) => {
    const findings = await assertFilesAgree(
      plane,
      "nodes,pods,services,endpointslices,ipaddresses,servicecidrs,events",
    );
    assert.deepEqual(brief({ findings }), expected);
    return findings;
  };

  useReal(async () => (cluster = await startFullCluster()));
  before(async () => {
    plane = cluster.plane;
    await declareDNS(plane);
    [n1, n2] = await Promise.all([1, 2].map((n) => cluster.addNode({ name: `n${n}`, number: 10 + n, cni: BOTH })));
    await plane.create(sleeper("first", "n1"), ...["a", "b", "c"].map((name) => sleeper(name, "n2")));
    await untilReady(plane, "--all");
  });

  it("a pod's new sandbox, from which ip dates its new address", async () => {
    await plane.create(sleeper("reborn", "n2"));
    await untilReady(plane, "reborn");
    const podIP = async () => (await plane.get("pod", "reborn")).status.podIP;
    const lookUp = async (input) => parseReport(await plane.plugin(["ip", "-", "-ojson"], { input })).lookups;
    const first = await podIP();
    const [before] = await lookUp(first);
    // The times have whole seconds.
    await setTimeout(1000);
    await n2.killPod("reborn");
    await waitFor("a new address", async () => ![first, undefined].includes(await podIP()));
    await untilReady(plane, "reborn");

    const [former, current] = await lookUp(`${first} ${await podIP()}`);
    assert.deepEqual(former.holders, []);
    assert.ok(current.holders[0].sinceIsExact && current.holders[0].since > before.holders[0].since);
    await remove("pod/reborn");
  });

  it("none, in 20 runs while a Deployment rolls and Services come and go", async () => {
    await plane.create(deployment("web", 4), service("web", [], { selector: { app: "web" } }));
    await plane.kubectl(["rollout", "status", "deployment/web"]);
    let isDone = false;
    const repeat = async (step) => {
      let count = 0;
      while (!isDone) await step(count++);
      return count;
    };
    const churn = Promise.all([
      repeat(async (n) => {
        await plane.kubectl(["set", "env", "deployment/web", `ROUND=${n}`]);
        await plane.kubectl(["rollout", "status", "deployment/web"]);
      }),
      repeat(async (n) => {
        await plane.create(
          service(`churn-${n}`, [], { type: "NodePort", selector: { app: "web" }, ipFamilyPolicy: "PreferDualStack" }),
        );
        await remove(`service/churn-${n}`);
      }),
    ]);
    const reports = [];
    try {
      // Two run at a time, as a run that meets a passing state pauses for two seconds to look again.
      const inspect = async () => parseReport(await plane.plugin(["all", "-A", "-ojson"]));
      while (reports.length < 20) reports.push(...(await Promise.all([inspect(), inspect()])));
    } finally {
      isDone = true;
    }
    const [rollouts, services] = await churn;
    assert.deepEqual(
      reports.flatMap(brief).filter((line) => !line.startsWith("info")),
      [],
    );
    assert.ok(rollouts >= 1 && services >= 5 && reports.some(({ inspected }) => inspected.Pod > 8));
    await remove("deployment/web", "service/web", "--cascade=foreground");
    await assertFinds();
  });

  it("lost IPAM records give two pods one IP", async () => {
    rmSync(`${n1.directory}/ipam`, { recursive: true });
    await plane.create(sleeper("second", "n1"));
    await untilReady(plane, "second");
    const [{ remedy }] = await assertFinds("error pod-ip-duplicate first", "error pod-ip-duplicate second");
    assert.match(remedy, /CNI on n1 has lost track/);
    await remove("pod/first", "pod/second");
  });

  it("a changed subnet puts a pod outside the podCIDR", async () => {
    const { podCIDRs } = (await plane.get("node", "n2")).spec;
    n2.setSubnets(["10.99.0.0/24", podCIDRs[1]]);
    // containerd takes a moment to reload the file, so the first pod may still get the old subnet.
    await waitFor("a pod in the new subnet", async () => {
      await remove("pod/stray", "--ignore-not-found");
      await plane.create(sleeper("stray", "n2"));
      await untilReady(plane, "stray");
      return (await plane.get("pod", "stray")).status.podIP.startsWith("10.99.");
    });
    await assertFinds("error pod-ip-outside-cidr stray");
    await remove("pod/stray");
  });

  it("a missing ConfigMap is not blamed on the network", async () => {
    await plane.create(mounting("mounts", "n1"));
    await untilEvent(plane, "mounts", "FailedMount");
    const [{ evidence }] = await assertFinds("info pod-sandbox-stuck mounts");
    assert.match(evidence[0], /configmap "absent" not found/);
    await remove("pod/mounts");
  });

  it("containerd refuses a bad bandwidth, and takes a good one", async () => {
    const limited = (name, text) =>
      sleeper(name, "n1", {}, { annotations: { "kubernetes.io/ingress-bandwidth": text } });
    await plane.create(limited("small", "300"), limited("unit", "10Mbps"), limited("least", "999.1"));
    for (const name of ["small", "unit"]) await untilEvent(plane, name, "FailedCreatePodSandBox");
    await untilReady(plane, "least");
    await assertFinds("error pod-bandwidth small", "error pod-bandwidth unit");
    await remove("pod/small", "pod/unit", "pod/least");
  });

  it("a finished pod is no fault, though it leaves its Service without a backend", async () => {
    const job = sleeper("job", "n1", { restartPolicy: "Never" }, { labels: { app: "job" } });
    job.spec.containers[0].command = ["true"];
    await plane.create(service("job", [], { selector: { app: "job" } }), job);
    await plane.kubectl(["wait", "pod/job", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=180s"]);
    assert.deepEqual(brief(await liveReport(plane, "all", "-A")), ["info service-selector-unmatched job"]);
    await remove("service/job");
    await assertFinds();
  });

  it("a removed selector leaves its endpoints behind, until the advised command", async () => {
    await plane.kubectl(["label", "pod", "a", "app=frozen"]);
    await plane.create(service("frozen", [], { selector: { app: "frozen" } }));
    await waitFor("the slice", async () => (await liveReport(plane, "services")).findings.length === 0);
    await plane.kubectl(["patch", "service", "frozen", "-p", '{"spec":{"selector":null}}']);
    const [{ commands }] = await assertFinds("error service-endpoint-stale frozen");
    await plane.kubectl(commands[0].split(" ").slice(1));
    await assertFinds();
  });

  it("a node without a CNI explains its waiting pods", async () => {
    const bare = await cluster.addNode({ name: "bare", number: 13, cni: [] });
    await plane.create(sleeper("waits", "bare"), sleeper("agent", "bare", { hostNetwork: true }));
    await untilEvent(plane, "waits", "NetworkNotReady");
    await plane.kubectl(["wait", "pod/agent", "--for=jsonpath={.status.phase}=Running", "--timeout=180s"]);
    const [{ related }] = await assertFinds("error node-network-not-ready bare");
    assert.deepEqual(
      related.map(({ name }) => name),
      ["waits"],
    );
    assert.deepEqual(brief(await liveReport(plane, "pods")), ["error pod-sandbox-stuck waits"]);
    await bare.stopKubelet();
    await remove("node/bare");
  });

  it("a node that no cloud controller initializes matches its own --node-ip, and is still reported", async () => {
    const kubeletFlags = ["--cloud-provider=external", "--node-ip=2001:db8::14,192.0.2.14"];
    await cluster.addNode({ name: "cloud", number: 14, cni: BOTH, kubeletFlags });
    const [{ evidence }] = await assertFinds("error node-uninitialized cloud");
    assert.match(evidence.join(), /provided-node-ip="2001:db8::14,192.0.2.14"/);
  });
});

describe("a real 1.25 kubelet with PodHasNetwork", function () {
  this.timeout(300_000);
  let cluster;
  useReal(async () => (cluster = await startFullCluster("1.25.3")));

  it("is judged by that condition", async () => {
    const { plane } = cluster;
    await declareDNS(plane);
    const kubeletFlags = ["--feature-gates=PodHasNetworkCondition=true"];
    const n1 = await cluster.addNode({ name: "n1", number: 11, cni: ["IPv4", "IPv6"], kubeletFlags });
    await plane.create(sleeper("web", "n1"), mounting("mounts", "n1"));
    await untilReady(plane, "web");
    await untilEvent(plane, "mounts", "FailedMount");
    const found = async () =>
      (await liveReport(plane, "all", "-A")).findings.map(({ rule, field }) => `${rule} ${field}`);
    assert.deepEqual(await found(), ["pod-sandbox-stuck status.conditions[PodHasNetwork]"]);

    await n1.stopKubelet();
    const { conditions } = (await plane.get("pod", "web")).status;
    conditions.find(({ type }) => type === "PodHasNetwork").status = "False";
    await plane.setStatus(["pod", "web"], { conditions });
    assert.equal((await found())[0], "pod-sandbox-condition status.conditions[PodHasNetwork]");
  });
});
