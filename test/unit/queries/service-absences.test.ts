import assert from "node:assert/strict";
import { brief, reportOn } from "../../support/cli.ts";
import {
  backend,
  configMap,
  endpoint,
  flannelNode,
  ipAddress,
  pod,
  selecting,
  service,
  slice,
  workload,
} from "../../support/objects.ts";
import { byHand, declaring, sliceOf, targeting, unready } from "../../support/serving.ts";

const controlPlane = { labels: { "node-role.kubernetes.io/control-plane": "" } };
const nodes = [flannelNode("n1", ["10.244.0.0/24"], controlPlane), flannelNode("n2", ["10.244.1.0/24"], controlPlane)];
const a = declaring("a", 5, [8080]);
const b = backend("b", ["10.244.1.5"], { on: "n2", spec: { containers: a.spec.containers } });
const web = targeting(8080);
const bystander = pod("other", ["10.244.0.9"]);
const otherSlice = slice("other", []);
const ask = (objects, ...args) => reportOn(objects, ["services", "web", ...args]);
const alarms = (report) => brief(report).filter((line) => !line.startsWith("info"));

// Each row has a file that lacks something, the rule, what it says is lacking, and the verdict once the file is complete.
const ABSENCES = {
  "a backend": [[...nodes, web, a, sliceOf([a, b])], "service-endpoint-stale", /lacks pod default\/b/, "partly"],
  "its slice": [[...nodes, web, a, otherSlice], "service-endpoint-missing", /lacks an .*EndpointSlice/, "fails"],
  "the slice of its second family": [
    [
      selecting({}, {}, ["10.96.0.5", "fd00:96::5"]),
      backend("a", ["10.244.0.5", "fd00::5"]),
      slice("web", [endpoint("10.244.0.5", "a")]),
    ],
    "service-endpoint-missing",
    /lacks an .*EndpointSlice/,
    "partly",
  ],
  "any pod that it selects": [[...nodes, web, bystander], "service-selector-unmatched", /a pod with app=web/, "fails"],
  "its hand-written slice": [
    [service("web", ["10.96.0.5"]), otherSlice],
    "service-slice-ports",
    /lacks an EndpointSlice/,
    "fails",
  ],
  "the pod behind a hand-written endpoint": [
    [...nodes, bystander, service("web", ["10.96.0.5"]), byHand(["10.244.1.77"])],
    "service-endpoint-unheld",
    /lacks a pod at 10.244.1.77/,
    "fails",
  ],
  "a backend for a Local policy": [
    [...nodes, targeting(8080, { internalTrafficPolicy: "Local" }), a],
    "service-local-policy",
    /lacks a backend of default\/web on some nodes/,
    "partly",
  ],
};

describe("a Service in plain files", () => {
  for (const [what, [objects, rule, says, stateIfComplete]] of Object.entries(ABSENCES)) {
    it(`that lack ${what} cannot be judged without --complete`, async () => {
      const report = await ask(objects);
      assert.deepEqual([report.code, report.verdict.state, alarms(report)], [3, "unknown", []]);
      assert.match(report.verdict.because, says);
      assert.match(report.verdict.because, /pass --complete$/);
      const finding = report.findings.find((each) => each.rule === rule);
      assert.match(finding.message, says);
      assert.deepEqual(finding.commands, []);
      assert.doesNotMatch(JSON.stringify(report), /has gone|kube-controller-manager/);

      const complete = await ask(objects, "--complete");
      assert.deepEqual([complete.code, complete.verdict.state], [1, stateIfComplete]);
      assert.doesNotMatch(complete.findings.find((each) => each.rule === rule).message, /The input lacks/);
    });
  }

  it("raises no alarm, whichever object of a healthy cluster is left out", async () => {
    const addresses = { web: "10.96.0.5", kubernetes: "10.96.0.1", db: "10.96.0.6", resolver: "10.96.0.10" };
    const whole = [
      ...[...nodes, web, a, b, sliceOf([a, b]), workload("Deployment", "web", { app: "web" })],
      ...[
        service("kubernetes", [addresses.kubernetes]),
        slice("kubernetes", ["192.0.2.1", "192.0.2.2"], { manager: "" }),
      ],
      ...[service("db", [addresses.db]), slice("db", ["10.244.0.9"], { manager: "staff" }), bystander],
      ...[service("resolver", [addresses.resolver]), slice("resolver", ["198.51.100.53"], { manager: "staff" })],
      service("kube-system/kube-dns", ["10.96.0.53"], { ports: [{ port: 53 }] }),
      slice("kube-system/kube-dns", ["198.51.100.53"], { manager: "staff", ports: [{ port: 53 }] }),
      configMap("kube-system/kubelet-config", { kubelet: `clusterDNS: [${addresses.resolver}]` }),
      ...Object.entries(addresses).map(([name, ip]) => ipAddress(ip, name)),
      ipAddress("10.96.0.53", "kube-system/kube-dns"),
    ];
    const alarmsIfComplete = new Set();
    for (const absent of whole) {
      const objects = whole.filter((object) => object !== absent);
      const label = `without ${absent.kind} ${absent.metadata.name}`;
      assert.deepEqual(alarms(await reportOn(objects, ["services", "-A"])), [], label);
      const names = objects.filter(({ kind }) => kind === "Service").map(({ metadata }) => metadata.name);
      const { verdicts } = await reportOn(objects, ["services", ...names]);
      for (const { state, because } of verdicts) assert.match(state, /serves|unknown/, `${label}: ${because}`);
      const complete = await reportOn(objects, ["services", "-A", "--complete"]);
      for (const line of alarms(complete)) alarmsIfComplete.add(line.split(" ")[1]);
    }
    assert.deepEqual([...alarmsIfComplete].sort(), [
      "service-apiserver-endpoint",
      "service-dns-address",
      "service-dns-down",
      "service-endpoint-missing",
      "service-endpoint-stale",
      "service-endpoint-unheld",
      "service-ip-allocation",
    ]);
  });

  it("calls no link ok that it could not follow a connection to", async () => {
    const { verdict } = await ask([...nodes, web, bystander]);
    assert.deepEqual(
      verdict.path.map(({ state }) => state),
      ["ok", "ok", "unknown", "unreached", "unreached"],
    );
  });

  it("reports only the stale endpoints that the objects show", async () => {
    const done = declaring("done", 7, [8080], { status: { phase: "Failed" } });
    const { findings, verdict, code } = await ask([...nodes, web, a, done, sliceOf([a, b, done])]);
    assert.deepEqual([code, verdict.state, findings[0].severity], [1, "partly", "error"]);
    assert.match(findings[0].message, /still sends traffic to 10.244.0.7\.$/);
  });

  it("reports only the missing endpoints that a slice which is there leaves out", async () => {
    const dual = selecting({}, {}, ["10.96.0.5", "fd00:96::5"]);
    const { findings } = await ask([dual, backend("a", ["10.244.0.5", "fd00::5"]), slice("web", [])]);
    assert.match(findings[0].message, /sends no traffic to 10.244.0.5, which/);
  });

  it("does not take one slice for all of a Service that needs several", async () => {
    const pods = Array.from({ length: 120 }, (_, n) => declaring(`p${n}`, n + 2, [8080]));
    const objects = [web, ...pods, sliceOf(pods.slice(100))];
    assert.deepEqual(alarms(await ask(objects)), []);
    assert.deepEqual(alarms(await ask(objects, "--complete")), ["error service-endpoint-missing web"]);
  });

  it("does not judge by the pods that are there while its slice offers others", async () => {
    const failing = declaring("a", 5, [8080], unready({ running: {} }));
    const typo = declaring("typo", 8, [8080], { labels: { app: "wbe" } });
    const inputs = [
      [web, failing, sliceOf([failing, b])],
      [web, typo, workload("Deployment", "typo", { app: "wbe" }), sliceOf([b])],
      [targeting("http"), a, sliceOf([b])],
    ];
    for (const objects of inputs) {
      const report = await reportOn(
        [...nodes, ...objects],
        ["services", "--rule=service-no-ready-backend,service-selector-unmatched,service-backend-omitted"],
      );
      assert.deepEqual(alarms(report), []);
      assert.doesNotMatch(JSON.stringify(report.findings), /has no backend/);
    }
  });
});
