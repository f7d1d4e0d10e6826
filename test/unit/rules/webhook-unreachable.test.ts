import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { brief, cli, cliOn, parseReport, reportOn } from "../../support/cli.ts";
import { condition, externalName, flannelNode, NOW, secondsAgo, workload } from "../../support/objects.ts";
import { admits, app, block, labelled, namespace } from "../../support/policy-traces.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { appPod, shopNodes } from "../../support/shop-cluster.ts";
import {
  admissionRule,
  apiService,
  calledShop,
  CONTROL_PLANE_LABELS,
  controlPlane,
  METRICS_API,
  mutating,
  unavailable,
  validating,
  webhook,
} from "../../support/webhooks.ts";

const ID = "webhook-unreachable";
const args = ["--complete", "--enforcer", "kubernetes"];
const found = (severity, says, on = "guard") => ({ on, severity, says, args });

const guard = (fields) => validating("guard", [webhook(fields)]);
const crashed = (since) => ({
  pods: [
    appPod("pay/payments-a", "10.244.2.20", [8080], {
      status: {
        conditions: [condition("Ready", "False", since)],
        containerStatuses: [{ name: "main", state: { waiting: { reason: "CrashLoopBackOff" } } }],
      },
    }),
  ],
});
const GONE = { service: { name: "gone" } };
const NEW_PODS = { rules: [admissionRule(["CREATE"], ["pods"])] };
const HEADLESS = { ip: "None" };
const FROM_NODE = { from: [block("192.0.2.3/32")] };
const optional = (count, fieldsOf = () => ({})) =>
  Array.from({ length: count }, (_, index) =>
    webhook({ name: `step${index}.example.com`, failurePolicy: "Ignore", ...NEW_PODS, ...fieldsOf(index) }),
  );
const scaledToZero = calledShop([guard(), workload("Deployment", "pay/payments", { app: "payments" }, { replicas: 0 })])
  .filter(({ metadata }) => !/^payments-[ab]$/.test(metadata.name))
  .map((object) => (object.metadata.name === "payments-x1" ? { ...object, endpoints: [] } : object));

describeRule(ID, {
  flags: {
    "a Service that does not exist": [
      calledShop([guard(GONE)]),
      {
        ...found("error", /^Requests to CREATE or UPDATE deployments.apps fail\..* pay\/gone does not exist/),
        reported: ["pay/gone:443"],
      },
    ],
    "the same under Ignore": [
      calledShop([guard({ ...GONE, failurePolicy: "Ignore" })]),
      found("warning", /skip the webhook/),
    ],
    "the target port in place of the Service's": [
      calledShop([guard({ service: { port: 8080 } })]),
      found("error", /no port 8080: that is its target port/),
    ],
    "a default port that the Service lacks": [
      calledShop([guard({ service: { port: undefined } })], { ports: [{ port: 80, targetPort: 8080 }] }),
      found("error", /no port 443, only 80/),
    ],
    "pods that crash, with the requests by their selectors": [
      calledShop(
        [guard({ namespaceSelector: labelled({ team: "a" }), objectSelector: app("web"), matchConditions: [{}] })],
        crashed(),
      ),
      found("error", /\(in namespaces with team=a; with the labels app=web; if its matchConditions hold\).*crashes/),
    ],
    "a workload that is scaled to zero": [scaledToZero, found("error", /scaled to zero/)],
    "the webhook that fails closed, and mentions the other": [
      calledShop([validating("guard", [webhook({ ...GONE, failurePolicy: "Ignore" }), webhook(NEW_PODS)])], crashed()),
      found("error", /^Requests to CREATE pods fail.*also, .* skip the webhook, as Service pay\/gone/s),
    ],
    "a headless Service": [calledShop([guard(), ...controlPlane()], HEADLESS), found("error", /is headless/)],
    "a headless Service, if the apiserver's flags are unseen": [
      calledShop([guard()], HEADLESS),
      found("info", /--enable-aggregator-routing/),
    ],
    "a Local traffic policy without a backend beside the apiserver": [
      calledShop([guard(), ...controlPlane()], { spec: { internalTrafficPolicy: "Local" } }),
      found("error", /Local/),
    ],
    "a policy that admits nobody, wherever the apiserver is": [
      calledShop([guard(), admits()]),
      found("error", /NetworkPolicy pay\/in isolates it.*TCP port 8080/s),
    ],
    "a policy that admits only pods": [
      calledShop([guard(), ...controlPlane(), admits({ from: [{ namespaceSelector: {} }] })]),
      found("error", /from node n3/),
    ],
    "a policy that admits one apiserver of two": [
      calledShop([guard(), ...controlPlane(), ...controlPlane([], 4), admits(FROM_NODE)]),
      found("error", /^Some requests .* from node n4/),
    ],
    "a denial in files that may lack the policy which allows the call": [
      calledShop([guard(), admits()]),
      { ...found("info", /lacks a policy that lets the apiserver past NetworkPolicy pay\/in/), args: args.slice(1) },
    ],
    "timeouts that stay within the deadline": [
      calledShop([mutating("guard", optional(3)), admits()]),
      found("warning", /wait up to 30s/),
    ],
    "timeouts that add up across configurations": [
      calledShop([mutating("first", optional(3)), validating("second", optional(1)), admits()]),
      found("error", /add up to 40s/, ["first", "second"]),
    ],
    "validating webhooks, which wait side by side": [
      calledShop([validating("guard", optional(4)), admits()]),
      found("warning", /wait up to 10s/),
    ],
    "webhooks whose selectors exclude each other": [
      calledShop([
        mutating(
          "guard",
          optional(4, (index) => ({ objectSelector: app(`a${index}`) })),
        ),
        admits(),
      ]),
      found("warning", /wait up to 10s/),
    ],
    "many optional webhooks that are refused at once": [
      calledShop([mutating("guard", optional(4))], crashed()),
      found("warning", /pods skip the webhook/),
    ],
    "an APIService without backends, with the apiserver's word": [
      calledShop([apiService(unavailable("MissingEndpoints", "no addresses"))], crashed()),
      found("error", /API metrics.k8s.io\/v1beta1 fail.*crashes.*Available=False \(MissingEndpoints\)/s, METRICS_API),
    ],
    "an APIService that is unavailable for no reason in the objects": [
      calledShop([apiService(unavailable("FailedDiscoveryCheck", "i/o timeout"))]),
      found("error", /FailedDiscoveryCheck\): "i\/o timeout".*--probe/s, METRICS_API),
    ],
    "such an APIService in files that hold nothing else": [
      [apiService(unavailable("ServiceNotFound"))],
      { ...found("error", /ServiceNotFound/, METRICS_API), args: [] },
    ],
    "a Service that plain files lack": [
      calledShop([guard(GONE)]),
      { ...found("info", /The input lacks Service pay\/gone/), args: [] },
    ],
    "pods that have only just failed": [
      calledShop([guard()], crashed(secondsAgo(20))),
      found("info", /may still settle/),
    ],
    "a configuration that is new": [
      calledShop([validating("guard", [webhook(GONE)], secondsAgo(20))]),
      found("info", /may still settle/),
    ],
  },
  accepts: {
    "a webhook and an APIService that are served": calledShop([guard(), apiService()]),
    "a URL": calledShop([guard({ clientConfig: { url: "https://hooks.example.com" } })]),
    "a webhook without rules": [calledShop([guard({ ...GONE, rules: [] })]), { args }],
    "an ExternalName": [calledShop([guard({ service: { name: "far" } }), externalName("pay/far")]), { args }],
    "a headless Service under aggregator routing": [
      calledShop([guard(), ...controlPlane(["--enable-aggregator-routing"])], HEADLESS),
      { args },
    ],
    "a policy that admits the apiserver's node": [
      calledShop([guard(), ...controlPlane(), admits({ from: [block("192.0.2.3/32"), block("10.244.3.0/32")] })]),
      { args },
    ],
    "a policy that opens the port to anyone": [calledShop([guard(), admits({ ports: [{ port: 8080 }] })]), { args }],
    "the same in plain files": [calledShop([guard(), admits({ ports: [{ port: 8080 }] })]), { args: args.slice(1) }],
    "an APIService that is available despite a policy": [calledShop([apiService(), admits()]), { args }],
  },
  skips: {
    "if a policy depends on where a managed apiserver is": [
      calledShop([guard(), admits(FROM_NODE)]),
      { code: "unknown-fact", says: /no pod shows where the apiserver connects from/, args },
    ],
    "if the apiserver may use a tunnel": [
      calledShop([
        guard(),
        ...controlPlane(["--egress-selector-config-file=/e"]),
        admits({ from: [{ podSelector: {} }] }),
      ]),
      { code: "unknown-fact", says: /tunnel/, args },
    ],
    "if the apiserver may run on the pods' own node": [
      calledShop([guard(), admits()], {
        nodes: [shopNodes[0], flannelNode("n2", ["10.244.2.0/24"], { labels: CONTROL_PLANE_LABELS })],
      }),
      { code: "unknown-fact", says: /unless the apiserver runs on its node n2/, args },
    ],
    "without Services": [[guard()], { code: "not-in-input", says: /no Services/ }],
  },
});

describe(`${ID}, on a webhook that admits its own pods`, () => {
  const notPay = { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["pay"] }] };
  const ofTeam = { namespaceSelector: labelled({ team: "a" }) };
  const cases = {
    "every pod": [NEW_PODS, [], "also blocks"],
    "every resource": [{ rules: [admissionRule(["*"], ["*"], ["*"])] }, [], "also blocks"],
    "only a subresource": [{ rules: [admissionRule(["CREATE"], ["pods/eviction"])] }, [], undefined],
    "other namespaces": [{ ...NEW_PODS, namespaceSelector: notPay }, [], undefined],
    "other pods": [{ ...NEW_PODS, objectSelector: app("web") }, [], undefined],
    "a label of its namespace": [{ ...NEW_PODS, ...ofTeam }, [namespace("pay", { team: "a" })], "also blocks"],
    "a label of an unread namespace": [{ ...NEW_PODS, ...ofTeam }, [], "may also block"],
    "every pod, under Ignore": [{ ...NEW_PODS, failurePolicy: "Ignore" }, [], undefined],
  };
  for (const [what, [fields, more, words]] of Object.entries(cases)) {
    it(`tells whether one for ${what} does`, async () => {
      const { findings } = await reportOn(calledShop([guard(fields), ...more], crashed()), ["routes", ...args]);
      assert.equal(/The webhook (.*) the creation of its own pods/.exec(findings[0].remedy)?.[1], words);
    });
  }
});

describe(`${ID}, through a snapshot`, () => {
  const saved = async (objects, ...flags) =>
    (await cliOn(objects, ["snapshot", "--as-of", NOW, ...args, ...flags])).stdout;
  const routesIn = async (stdin, ...flags) =>
    parseReport(await cli(["routes", "-f", "-", "-o", "json", ...flags], { stdin }));

  const faulty = {
    "a denied call": calledShop([guard(), ...controlPlane(), admits({ from: [{ podSelector: {} }] })]),
    "pods that crash": calledShop([guard(NEW_PODS)], crashed()),
    "an absent Service": calledShop([guard(GONE)]),
    "an unavailable APIService": calledShop([apiService(unavailable("FailedDiscoveryCheck", "i/o timeout"))]),
  };
  for (const [what, objects] of Object.entries(faulty)) {
    it(`finds ${what}, also in a snapshot of another namespace`, async () => {
      const { findings } = await reportOn(objects, ["routes", ...args]);
      assert.equal(findings[0].severity, "error");
      assert.deepEqual((await routesIn(await saved(objects))).findings, findings);
      assert.deepEqual((await routesIn(await saved(objects, "-n", "shop"))).findings, findings);
    });
  }

  it("keeps no certificate, URL or expression", async () => {
    const clientConfig = { url: "https://hooks.example.com/SECRET", caBundle: "SECRET" };
    const matchConditions = [{ name: "a", expression: "object.token == 'SECRET'" }];
    const api = apiService();
    const objects = [guard({ clientConfig, matchConditions }), { ...api, spec: { ...api.spec, caBundle: "SECRET" } }];
    const text = await saved(calledShop([...objects, mutating("path", [webhook({ service: { path: "/SECRET" } })])]));
    assert.match(text, /check\.example\.com/);
    assert.doesNotMatch(text, /SECRET/);
  });

  it("is not checked on one of an earlier release", async () => {
    const { skipped } = await routesIn(readFileSync("test/samples/snapshot-2-exec.json", "utf8"));
    assert.match(skipped.find(({ rule }) => rule === ID).reason, /an earlier release saved this snapshot/);
  });

  it("does not count a local APIService", async () => {
    const report = await reportOn(calledShop([guard(), apiService(undefined, null)]), ["routes", ...args]);
    assert.deepEqual([Object.values(report.inspected), brief(report)], [[1], []]);
  });
});
