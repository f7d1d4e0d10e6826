import assert from "node:assert/strict";
import { split } from "shlex";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { assertRefused, brief, parseReport } from "../support/cli.ts";
import { apiServerSlice, createWithStatus, grant, liveReport, namespace } from "../support/live.ts";
import { configMap, event, flannelNode, pod, service, slice } from "../support/objects.ts";
import { networkPolicy } from "../support/policies.ts";
import { manifest } from "../support/service-shapes.ts";
import { useSharedControlPlane } from "../support/tiers.ts";
import { useWatches } from "../support/watch.ts";

/** It allows neither workloads nor ConfigMaps. */
const NARROW_ROLE = [
  { apiGroups: [""], resources: ["events", "nodes", "pods", "services"], verbs: ["list"] },
  { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list"] },
  {
    apiGroups: ["networking.k8s.io"],
    resources: ["ingresses", "ipaddresses", "networkpolicies", "servicecidrs"],
    verbs: ["list"],
  },
  { apiGroups: ["admissionregistration.k8s.io", "apiregistration.k8s.io"], resources: ["*"], verbs: ["list"] },
];
const serving = (id, ip, app) =>
  pod(id, [ip], {
    labels: { app },
    spec: { containers: [{ name: "main", image: "x", ports: [{ containerPort: 80 }] }] },
  });

describe("what is read to tell whether Services serve", function () {
  this.timeout(120_000);
  let plane;
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  const requestsOf = async (...args) => {
    const { result, requests } = await audited(plane, () => liveReport(plane, ...args));
    const paths = requests.filter(isFromPlugin).map(({ requestURI }) => decodeURIComponent(requestURI));
    return { report: result, matching: (pattern) => paths.filter((path) => pattern.test(path)) };
  };

  before(async () => {
    await plane.create(namespace("shop"), namespace("store"));
    await createWithStatus(
      plane,
      flannelNode("n1", ["10.244.1.0/24"]),
      serving("shop/web", "10.244.1.5", "web"),
      service("shop/web", [], { selector: { app: "web" } }),
      slice("shop/web", ["10.244.1.5"]),
      apiServerSlice(),
      service("kube-system/kube-dns", ["10.96.0.53"], { ports: [{ port: 53 }] }),
      slice("kube-system/kube-dns", ["198.51.100.53"], { manager: "staff", ports: [{ port: 53 }] }),
    );
  });

  it("is no workload but DaemonSets and no event on a healthy cluster, and for pods no Service", async () => {
    const { report, matching } = await requestsOf("all", "-A");
    assert.deepEqual([brief(report), matching(/\/apps\/(?!v1\/daemonsets)|\/events/)], [[], []]);
    assert.deepEqual((await requestsOf("pods", "-A")).matching(/\/services/), []);
  });

  it("is the NetworkPolicies of a named Service's namespace, and one list in a sweep", async () => {
    const ask = ["services", "web", "-n", "shop"];
    const stateOf = ({ verdict, code }) => [verdict.state, verdict.path.at(-1).state, code];
    const open = await requestsOf(...ask);
    assert.deepEqual(stateOf(open.report), ["serves", "ok", 0]);
    assert.deepEqual(
      open.matching(/policies/).map((path) => path.split("?")[0]),
      ["/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies"],
    );

    // The apiserver fills in the type Ingress, although there are only egress rules.
    const podSelector = { matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] };
    await plane.create(networkPolicy("out", { podSelector, egress: [{}] }));
    try {
      const { report } = await requestsOf(...ask);
      assert.deepEqual(stateOf(report), ["unknown", "unknown", 3]);
      assert.match(report.verdict.because, /^NetworkPolicy shop\/out may keep every client .* unknown who enforces/);
      assert.deepEqual(
        (await requestsOf("all", "-A"))
          .matching(/policies|ingresses/)
          .map((path) => path.split("?")[0])
          .sort(),
        ["/apis/networking.k8s.io/v1/ingresses", "/apis/networking.k8s.io/v1/networkpolicies"],
      );

      const { stdout: input } = await plane.plugin(["snapshot", "-n", "shop"]);
      const saved = parseReport(await plane.plugin([...ask, "-f", "-", "-o", "json"], { input }));
      assert.equal(saved.verdict.because, report.verdict.because);
    } finally {
      await plane.kubectl(["delete", "networkpolicy", "out", "-n", "shop"]);
    }
  });

  describe("with Services in doubt", () => {
    before(async () => {
      const balancer = service("store/balancer", [], { type: "LoadBalancer" });
      await createWithStatus(
        plane,
        serving("store/api", "10.244.1.6", "api"),
        service("store/api", [], { selector: { app: "apy" } }),
        service("store/by-hand", []),
        slice("store/by-hand", ["10.244.1.5"], { manager: "staff" }),
        balancer,
        { ...event(balancer, "AllocationFailed", "no available IPs"), type: "Warning" },
        configMap("kube-system/kubelet-config", { kubelet: "clusterDNS: [10.96.0.10]" }),
      );
    });
    const alarms = (report) => brief(report).filter((line) => !line.startsWith("info"));

    it("is the workloads of their namespace, and their own events", async () => {
      const { report, matching } = await requestsOf("services", "-A");
      assert.deepEqual(alarms(report), [
        "error service-dns-address kube-system/kube-dns",
        "error service-load-balancer-pending store/balancer",
        "warning service-selector-unmatched store/api",
      ]);
      assert.deepEqual(
        matching(/\/apps\//).map((path) => path.split("/")[5]),
        Array(4).fill("store"),
      );
      assert.deepEqual(
        matching(/\/events/).map((path) => path.includes("involvedObject.name=balancer")),
        [true],
      );
    });

    it("is the pods of other namespaces, before an endpoint in one of them is called dead", async () => {
      const { report, matching } = await requestsOf("services", "-n", "store", "--rule=service-endpoint-unheld");
      assert.deepEqual([report.findings, report.skipped], [[], []]);
      assert.equal(matching(/^\/api\/v1\/pods/).length, 1);
    });

    it("is the matching pods of other namespaces, but only for a Service that is named", async () => {
      await plane.create(service("store/web", [], { selector: { app: "web" }, ports: [{ port: 81 }] }));
      const named = await requestsOf("services", "web", "-n", "store");
      const sweep = await requestsOf("services", "-n", "store", "--rule=service-selector-unmatched");
      await plane.kubectl(["delete", "service", "web", "-n", "store"]);
      assert.match(named.report.verdict.because, /no pod of namespace store, only pods of shop$/);
      assert.deepEqual(sweep.matching(/^\/api\/v1\/pods/), []);
    });

    it("exits 3 with a role that lacks the workloads, and points to the whole one", async () => {
      await grant(plane, NARROW_ROLE);
      const args = ["-A", "--context=limited"];
      const { code, skipped, ...report } = await liveReport(
        plane,
        "all",
        ...args,
        "--skip-rule=service-load-balancer-pending",
      );
      assert.deepEqual([code, alarms(report)], [3, []]);
      const forbidden = skipped.filter((skip) => skip.code === "forbidden");
      assert.deepEqual(
        forbidden.map(({ rule }) => rule),
        ["node-agent-down", "service-selector-unmatched", "service-dns-address", "service-dns-config"],
      );
      assert.match(report.stderr, /rules --role/);

      const junit = await plane.plugin(["services", ...args, "--fail-on=never", "-o", "junit"]);
      assert.deepEqual([junit.code, junit.stdout.includes("<error")], [3, true]);
      const saved = await plane.plugin(["snapshot", ...args]);
      const readBack = await plane.plugin(["all", "-f", "-", "--fail-on=never"], { input: saved.stdout });
      assert.deepEqual([saved.code, readBack.code], [3, 3]);
    });
  });

  it("lets preflight warn of a selector that would match nothing", async () => {
    const input = JSON.stringify(manifest("web", { selector: { app: "wbe" }, ports: [{ port: 80 }] }));
    const { code, services } = parseReport(
      await plane.plugin(["preflight", "-", "-n", "shop", "-o", "json"], { input }),
    );
    assert.deepEqual([code, services[0].outcome], [1, "changed"]);
    assert.match(
      services[0].warnings.join(),
      /no backend: its selector app=wbe matches no pod; the nearest, web, has app=web$/,
    );
  });
});

describe("names as people write them, on a real apiserver", function () {
  this.timeout(120_000);
  let plane;
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  const startWatch = useWatches();
  const stale = (id) => pod(id, ["192.0.2.99"], { hostNetwork: true });

  before(async () => {
    await plane.create(...["shop", "pay", "blog"].map(namespace));
    await createWithStatus(
      plane,
      flannelNode("n1", ["10.244.1.0/24"]),
      serving("pay/payments-0", "10.244.1.4", "payments"),
      service("pay/payments", [], { selector: { app: "payments" } }),
      slice("pay/payments", ["10.244.1.4"]),
      serving("shop/web-0", "10.244.1.5", "web"),
      service("shop/web", [], { selector: { app: "web" } }),
      slice("shop/web", ["10.244.1.5"]),
      service("blog/web", [], { selector: { app: "web" } }),
      stale("shop/agent"),
      stale("shop/payments-0.pay"),
      apiServerSlice(),
    );
  });

  it("gives each Service the verdict that it gets with -n", async () => {
    const alone = async (name, within) => (await liveReport(plane, "services", name, "-n", within)).verdict;
    const [blog, pay, shop] = [await alone("web", "blog"), await alone("payments", "pay"), await alone("web", "shop")];
    assert.notEqual(blog.state, shop.state);
    assert.deepEqual((await liveReport(plane, "services", "payments.pay.svc.cluster.local.")).verdict, pay);
    assert.deepEqual((await liveReport(plane, "services", "payments.pay", "shop/web")).verdicts, [pay, shop]);
    const everywhere = await liveReport(plane, "services", "web", "-A");
    assert.deepEqual([everywhere.verdicts, everywhere.code], [[blog, shop], 1]);
  });

  it("takes a pod's literal name first", async () => {
    const scopeOf = async (...args) => (await liveReport(plane, "pods", "payments-0.pay", ...args)).scope;
    assert.deepEqual(await scopeOf("-n", "shop"), {
      allNamespaces: false,
      namespace: "shop",
      names: ["payments-0.pay"],
    });
    assert.deepEqual(await scopeOf(), { allNamespaces: false, namespace: "pay", names: ["payments-0"] });
  });

  it("finds a name in all namespaces by a field selector", async () => {
    const { result, requests } = await audited(plane, () => plane.plugin(["explain", "pod/web-0", "-A", "-ojson"]));
    assert.equal(parseReport(result).object.namespace, "shop");
    const first = requests.find((request) => isFromPlugin(request) && request.objectRef?.resource === "pods");
    assert.match(decodeURIComponent(first.requestURI), /^\/api\/v1\/pods\?.*fieldSelector=metadata.name=web-0/);
  });

  it("says which namespace has a name, with a command that works", async () => {
    const result = await plane.plugin(["services", "payments", "-n", "shop", "--context=admin"]);
    assertRefused(result, /not found in namespace "shop" of context "admin", but namespace "pay" has one\n/);
    const offered = /^Run: kubectl network-inspect (.*)$/m.exec(result.stderr)[1];
    assert.equal(offered, "services payments -n pay --context=admin");
    assert.equal((await plane.plugin(split(offered))).code, 0);
    assertRefused(await plane.plugin(["pods", "web-0", "--watch"]), /but namespace "shop" has one/);
  });

  it("resolves names in each context, and tells a user of one namespace nothing of the others", async () => {
    await grant(plane, [{ apiGroups: [""], resources: ["pods"], verbs: ["list"] }], "shop");
    const argv = ["pods", "shop/payments-0", "--contexts=admin,limited"];
    assert.match((await plane.plugin(argv)).stdout, /pods payments-0 -n pay\s+--context=admin/);
    const { stdout } = await plane.plugin([...argv, "-ojson"]);
    const [admin, limited] = JSON.parse(stdout).failures;
    assert.match(admin.reason, /but namespace "pay" has one$/);
    assert.doesNotMatch(limited.reason, /namespace "pay"/);
    assert.equal((await liveReport(plane, "pods", "web-0.shop", "--context=limited")).scope.namespace, "shop");
    assertRefused(
      await plane.plugin(["pods", "web-0", "-A", "--context=limited"]),
      /may not list pods in all namespaces/,
    );
  });

  it("watches a name in all namespaces, as its pods come and go", async () => {
    const watch = await startWatch(plane, "pods", "agent", "-A", "--grace=0", "--rule=pod-host-network-ip");
    await watch.untilChange("ADDED pod-host-network-ip shop/agent");
    await plane.kubectl(["delete", "pod", "agent", "-n", "shop", "--force"]);
    await watch.untilChange("RESOLVED pod-host-network-ip shop/agent");
    await createWithStatus(plane, stale("blog/agent"));
    await watch.untilChange("ADDED pod-host-network-ip blog/agent");
  });
});
