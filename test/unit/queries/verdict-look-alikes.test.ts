import assert from "node:assert/strict";
import { brief, cliOn, reportOn, savedObjects, useScratch } from "../../support/cli.ts";
import { backend, NOW, ownedBy, pod, selecting, service, slice, workload } from "../../support/objects.ts";
import { balancer, byHand, declaring, nodes, sliceOf, targeting } from "../../support/serving.ts";

const a = declaring("a", 5, [8080]);
const bystander = pod("other", ["10.244.0.9"]);
const bare = (options) => service("web", ["10.96.0.5"], {}, options);
const valuesOf = ({ verdict }, link) => verdict.path.find(({ id }) => id === link).values;
const problemOf = ({ verdict }) => verdict.path.flatMap(({ problems }) => problems)[0];

/** The report on Service `web`, whose verdict has to be the same on a snapshot of the objects. */
async function ask(objects) {
  const report = await reportOn(objects, ["services", "web", "--complete"]);
  const { verdict } = await reportOn(await savedObjects(objects), ["services", "web", "--complete"]);
  assert.deepEqual(verdict, report.verdict);
  return report;
}

describe("the link on traffic policies", () => {
  it("is called Traffic policy in every format, and keeps its id", async () => {
    const objects = [...nodes, targeting(8080), a, sliceOf([a])];
    const print = async (...args) => (await cliOn(objects, ["services", "web", ...args])).stdout;
    assert.match(await print(), /^ok {6}Traffic policy {2}internal Cluster$/m);
    for (const format of ["markdown", "html"]) assert.match(await print("-o", format), /Traffic policy/);
    assert.deepEqual(valuesOf(await ask(objects), "policies"), ["internal Cluster"]);
  });
});

describe("a Service that kube-proxy does not route as it seems", () => {
  for (const name of ["mesh", ""]) {
    it(`cannot be judged with the proxy name "${name}", and no rule speaks for kube-proxy`, async () => {
      const labels = { "service.kubernetes.io/service-proxy-name": name };
      const inputs = [
        [targeting(8080, { internalTrafficPolicy: "Local" }, { labels }), a, sliceOf([a])],
        [bare({ labels }), byHand(["198.51.100.7"], { ports: [{ name: "other", port: 80 }] })],
      ];
      for (const objects of inputs) {
        const report = await ask([...nodes, ...objects]);
        assert.deepEqual([report.code, report.verdict.state, brief(report)], [3, "unknown", []]);
        assert.match(report.verdict.because, /kube-proxy skips it/);
      }
    });
  }

  it("serves with a proxy name if it is headless", async () => {
    const labels = { "service.kubernetes.io/service-proxy-name": "mesh" };
    assert.equal(
      (await ask([selecting({}, { labels }, ["None"]), backend("a", ["10.244.0.5"])])).verdict.state,
      "serves",
    );
  });

  const marked = (object) => {
    const labels = { ...object.metadata.labels, "service.kubernetes.io/headless": "" };
    return { ...object, metadata: { ...object.metadata, labels } };
  };

  it("fails if its only slice is marked headless", async () => {
    const report = await ask([bare(), marked(byHand(["198.51.100.7"]))]);
    assert.deepEqual([report.verdict.state, brief(report)], ["fails", ["error service-slice-ports web"]]);
    assert.deepEqual(problemOf(report).commands, report.findings[0].commands);
    assert.match(report.findings[0].commands[0], /label endpointslice web-x1 .*service.kubernetes.io\/headless-$/);

    const selected = await ask([...nodes, targeting(8080), a, marked(sliceOf([a]))]);
    assert.deepEqual([selected.verdict.state, brief(selected)], ["fails", ["error service-endpoint-missing web"]]);
  });

  it("serves from a marked slice if it is headless, and from an unmarked one beside it", async () => {
    const inputs = [
      [service("web", ["None"]), marked(byHand(["198.51.100.7"]))],
      [bare(), marked(byHand(["198.51.100.7"])), byHand(["198.51.100.8"], { suffix: "x2" })],
    ];
    for (const objects of inputs) {
      const report = await ask(objects);
      assert.deepEqual([report.verdict.state, brief(report)], ["serves", []]);
    }
  });

  it("cannot be judged if Linkerd or Cilium finds its backends in other clusters", async () => {
    const signs = [
      { labels: { "multicluster.linkerd.io/remote-discovery": "east" } },
      { annotations: { "multicluster.linkerd.io/remote-discovery": "web@east" } },
      { annotations: { "service.cilium.io/global": "true" } },
    ];
    for (const sign of signs) {
      const report = await ask([bare(sign), slice("other", [])]);
      assert.deepEqual([report.verdict.state, brief(report)], ["unknown", []]);
      assert.match(report.verdict.because, /other clusters may have one/);
    }
    const viaGateway = bare({ labels: { "mirror.linkerd.io/mirrored-service": "true" } });
    assert.equal((await ask([viaGateway, slice("other", [])])).verdict.state, "fails");
  });

  it("fails on the slice of an earlier Service, even in plain files", async () => {
    const former = { meta: { ownerReferences: [{ kind: "Service", name: "web", uid: "old" }] } };
    const web = targeting(8080, {}, { meta: { uid: "new" } });
    const report = await reportOn(
      [...nodes, web, a, sliceOf([declaring("b", 6, [])], 8080, former)],
      ["services", "web"],
    );
    assert.deepEqual([report.code, report.verdict.state], [1, "fails"]);
    const finding = report.findings.find(({ rule }) => rule === "service-endpoint-stale");
    assert.deepEqual([problemOf(report).rule, problemOf(report).fix], [finding.rule, finding.remedy]);
    assert.doesNotMatch(JSON.stringify(report.verdict), /hand-written/);
  });
});

describe("a load balancer's source ranges", () => {
  const ANNOTATION = { "service.beta.kubernetes.io/load-balancer-source-ranges": "192.0.2.0/24" };
  const clients = async (ingress, loadBalancerSourceRanges, annotations) => {
    const web = balancer("web", 5, ingress, { spec: { loadBalancerSourceRanges }, annotations });
    return valuesOf(await ask([web, a]), "addresses").filter((value) => value.includes("clients"));
  };

  it("are only a wish in the annotation", async () => {
    assert.deepEqual(await clients(["203.0.113.5"], undefined, ANNOTATION), [
      "open to all clients, unless a cloud heeds the annotation that asks for 192.0.2.0/24",
    ]);
  });

  it("guard only the addresses of their own family", async () => {
    assert.deepEqual(await clients(["203.0.113.5", "2001:db8::5"], [" 198.51.100.0/24"], ANNOTATION), [
      "IPv4 only for clients in 198.51.100.0/24",
      "IPv6 open to all clients, as no source range is of that family",
    ]);
  });

  it("are left to a load balancer that kube-proxy does not see", async () => {
    for (const ingress of [{ hostname: "lb.example.com" }, { ip: "203.0.113.5", ipMode: "Proxy" }]) {
      assert.deepEqual(await clients([ingress], ["198.51.100.0/24"]), [
        "its load balancer is asked to admit only clients in 198.51.100.0/24",
      ]);
    }
    assert.deepEqual(await clients(["203.0.113.5"]), []);
  });
});

describe("a workload that is scaled to zero", () => {
  const VERSIONS = {
    DeploymentConfig: "apps.openshift.io/v1",
    Rollout: "argoproj.io/v1alpha1",
    ReplicationController: "v1",
  };
  const parked = (kind, name, labels, options) => ({
    ...workload(kind, name, labels, { replicas: 0, ...options }),
    apiVersion: VERSIONS[kind] ?? "apps/v1",
  });
  const WEB = { app: "web" };
  const CASES = {
    "deploymentconfigs.apps.openshift.io web": [
      { deploymentconfig: "web" },
      parked("DeploymentConfig", "web", WEB),
      parked(
        "ReplicationController",
        "web-3",
        { deploymentconfig: "web" },
        { meta: ownedBy("DeploymentConfig", "web") },
      ),
    ],
    "replicationcontroller web": [WEB, parked("ReplicationController", "web", WEB)],
    "rollouts.argoproj.io web": [{ ...WEB, "rollouts-pod-template-hash": "7c" }, parked("Rollout", "web", WEB)],
  };
  for (const [target, [selector, ...workloads]] of Object.entries(CASES)) {
    it(`makes its Service idle, as with ${target}`, async () => {
      const report = await ask([...nodes, bystander, selecting({ selector }), ...workloads]);
      assert.deepEqual([report.code, report.verdict.state, brief(report)], [0, "idle", []]);
      assert.deepEqual(problemOf(report).commands, [`kubectl scale ${target} -n default --replicas=1`]);
    });
  }

  it("does not if it is only a former revision", async () => {
    for (const [owner, revision] of [
      ["Rollout", "ReplicaSet"],
      ["DeploymentConfig", "ReplicationController"],
    ]) {
      const current = parked(owner, "web", { app: "store" }, { replicas: 1 });
      const former = parked(revision, "web-1", WEB, { meta: ownedBy(owner, "web") });
      assert.equal((await ask([...nodes, bystander, selecting(), current, former])).verdict.state, "fails");
    }
  });
});

describe("the pod that a selector may have meant", () => {
  const nearest = async (selector, labels, ...more) => {
    const candidate = declaring("x-1", 5, [8080], { labels, owner: "Deployment/x" });
    const report = await ask([
      ...nodes,
      targeting(8080, { selector }),
      candidate,
      workload("Deployment", "x", labels),
      ...more,
    ]);
    const isNamed = [report.verdict, report.findings].map((part) => JSON.stringify(part).includes("x-1"));
    assert.equal(isNamed[0], isNamed[1]);
    return isNamed[0] ? report.findings[0].severity : `none, ${report.findings[0].severity}`;
  };

  it("is none that has a Service of its own", async () => {
    const labels = { app: "orders", tier: "api" };
    assert.equal(await nearest({ app: "billing", tier: "api" }, labels), "warning");
    const own = service("orders", ["10.96.0.6"], { selector: labels });
    assert.equal(await nearest({ app: "billing", tier: "api" }, labels, own), "none, info");
  });

  it("is none that shares only a key", async () => {
    for (const [wanted, found] of [
      ["search", "queue"],
      ["db", "ui"],
      ["billing-api", "booking-api"],
    ]) {
      assert.equal(await nearest({ app: wanted }, { app: found }), "none, info");
    }
  });

  it("is one whose value is misspelt, or is the Service's name", async () => {
    for (const [wanted, found] of [
      ["log-in", "login"],
      ["Shop", "shop"],
      ["shop", "shop-v2"],
      ["frontend", "web"],
    ]) {
      assert.equal(await nearest({ app: wanted }, { app: found }), "warning");
    }
  });
});

describe("a target port that no pod declares", () => {
  const variables = (values) => ({ env: Object.entries(values).map(([name, value]) => ({ name, value })) });
  const objectsWith = (container) => [...nodes, targeting(7443), declaring("a", 5, [9090], { container })];
  const NAMED = [
    { args: ["--secure-port=7443"] },
    { args: ["--port", "7443"] },
    { args: ["--listen-address=:7443"] },
    { command: ["sh", "-c", "exec app -b '[::]:7443' --quiet"] },
    { command: ["python", "-m", "http.server", "7443"] },
    variables({ HTTPS_PORT: "7443" }),
    variables({ HOST: "0.0.0.0", PORT: "7443" }),
    variables({ JAVA_OPTS: "-Xmx512m -Dserver.port=7443" }),
    variables({ URLS: "http://+:9090;https://+:7443/" }),
  ];
  const NOT_NAMED = [
    { args: ["--port=17443", "--timeout=7443"] },
    { args: ["--upstream=https://api.example.com:7443"] },
    variables({ DB_HOST: "db", DB_PORT: "7443" }),
    variables({ ADMIN_PASSWORD: ":7443", SUPPORT_PIN: "7443", CACHE: "redis://:7443@cache" }),
  ];

  for (const container of NAMED) {
    it(`serves with ${JSON.stringify(container)}`, async () => {
      const report = await ask(objectsWith(container));
      assert.deepEqual([report.verdict.state, brief(report)], ["serves", []]);
      assert.ok(valuesOf(report, "target-ports").includes("their arguments or variables name 7443"));
    });
  }
  for (const container of NOT_NAMED) {
    it(`is doubtful with ${JSON.stringify(container)}`, async () => {
      const report = await ask(objectsWith(container));
      assert.deepEqual([report.verdict.state, brief(report)], ["doubtful", ["info service-target-port web"]]);
    });
  }

  it("is saved as a number, without the text around it", async () => {
    const container = { args: ["--port=7443", "--password", "4711", "--name=quince"], ...variables({ PIN: "2468" }) };
    const saved = (await savedObjects(objectsWith(container))).find(({ kind }) => kind === "Pod");
    assert.deepEqual(saved.spec.containers[0].env, [{ name: "PORTS", value: "7443" }]);
    assert.doesNotMatch(JSON.stringify(saved), /4711|quince|2468/);
  });

  it("does not make a pod foreign whose arguments name it", async () => {
    const canary = declaring("b", 6, [], { owner: "Deployment/canary", container: { args: ["--port=8080"] } });
    assert.deepEqual(brief(await ask([...nodes, targeting(8080), a, canary])), []);
  });
});

describe("a backend with a finding of its own", () => {
  const scratch = useScratch();

  it("gets the rule's fix in the verdict", async () => {
    const objects = [...nodes, targeting(8080), a, declaring("b", 6, [8080]), pod("twin", ["10.244.0.5"])];
    const { fix, rule } = problemOf(await ask(objects));
    assert.equal(rule, "pod-ip-duplicate");
    assert.match(fix, /recreate all of these pods, as one that stays may have lost its route/);
    const { stdout } = await cliOn(objects, ["pods", "--as-of", NOW]);
    assert.ok(stdout.replace(/\s+/g, " ").includes(fix));
  });

  const REVISIONS = {
    Deployment: (id) => ({ meta: ownedBy("ReplicaSet", `web-${id}`), labels: { "pod-template-hash": id } }),
    Rollout: (id) => ({ meta: ownedBy("ReplicaSet", `web-${id}`), labels: { "rollouts-pod-template-hash": id } }),
    DeploymentConfig: (id) => ({
      meta: ownedBy("ReplicationController", `web-${id}`),
      labels: { deploymentconfig: "web" },
    }),
  };
  for (const [kind, revision] of Object.entries(REVISIONS)) {
    it(`stays in a baseline after its ${kind} has rolled out`, async () => {
      const annotations = { "kubernetes.io/ingress-bandwidth": "plenty" };
      const objects = (id) => [...nodes, pod(`web-${id}-x`, ["10.244.0.5"], { annotations, ...revision(id) })];
      const before = await reportOn(objects("4"), ["pods"]);
      assert.deepEqual([before.code, before.findings[0].object.owner], [1, `${kind}/web`]);
      const baseline = scratch(`${kind}.json`, JSON.stringify(before));
      assert.equal((await reportOn(objects("5"), ["pods", "--baseline", baseline])).code, 0);
    });
  }
});

describe("a target port that only a sidecar names", () => {
  const sidecar = { name: "side", restartPolicy: "Always", ports: [{ name: "http", containerPort: 8080 }] };
  const objects = [targeting("http"), declaring("a", 5, [], { spec: { initContainers: [sidecar] } })];

  it("cannot be judged from the pods until the release is known", async () => {
    const stateWith = async (...args) => (await reportOn(objects, ["services", "web", ...args])).verdict.state;
    assert.equal(await stateWith(), "unknown");
    assert.equal(await stateWith("--server-version=1.33.0"), "serves");
    assert.equal(await stateWith("--server-version=1.32.0"), "fails");
  });
});
