import assert from "node:assert/strict";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { brief, cliOn, parseReport, reportOn, savedObjects } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { node, pod, secondsAgo, service, slice } from "../../support/objects.ts";
import { containerWithSecret } from "../../support/planted-secrets.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { unready } from "../../support/serving.ts";

const COMPLETE = { args: ["--complete"], command: "pods" };
const ONLY = { args: ["--complete", "--rule", "pod-dials-nothing"] };
const services = [
  service("kube-system/kube-dns", ["10.96.0.10"], { ports: [{ port: 53, protocol: "UDP" }] }),
  service("payments", ["10.96.0.5"], { ports: [{ port: 80, targetPort: 8080 }] }),
  service("data/ledger", ["10.96.0.6"], { ports: [{ port: 5432 }] }),
];

function client(variables, { isReady = false, spec, ...options } = {}) {
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const state = isReady ? {} : unready({ running: {} });
  const ip = options.hostNetwork ? "192.0.2.1" : "10.244.0.5";
  return pod("a", [ip], { ...state, ...options, spec: { containers: [{ name: "main", env }], ...spec } });
}
const dialling = (variables, options) => [node("n1"), ...services, client(variables, options)];
const warning = (says, more = {}) => ({ on: "a", severity: "warning", says, ...COMPLETE, ...more });

describeRule("pod-dials-nothing", {
  flags: {
    "a Service that does not exist": [
      dialling({ CACHE_HOST: "cache" }),
      warning(/has no Service cache[^]*variable of container main names cache/, { reported: ["cache"] }),
    ],
    "a mistyped name": [dialling({ API_URL: "http://paymnets/v1" }), warning(/default\/payments is meant/)],
    "a short name of another namespace": [dialling({ PGHOST: "ledger" }), warning(/dial ledger\.data/)],
    "a hostNetwork pod that asks its node": [
      dialling({ PGHOST: "ledger.data.svc" }, { hostNetwork: true }),
      warning(/ClusterFirstWithHostNet/),
    ],
    "the target port in place of the port": [
      dialling({ API_ADDR: "payments:8080" }),
      warning(/no port 8080[^]*target port[^]*Dial port 80\b/, { reported: ["payments:8080"] }),
    ],
    "a name that only lacks a ready endpoint": [
      [...dialling({ PEERS: "db-1.db:2380" }), service("db", ["None"]), slice("db", ["10.244.0.9"])],
      warning(/no ready endpoint named db-1/, { severity: "info" }),
    ],
    "several hosts at once": [
      dialling({ A_HOST: "cache", B_HOST: "payments", C_ADDR: "queue:1" }),
      warning(/names queue:1/, { reported: ["cache", "queue:1"] }),
    ],
    "a pod that has only just been created": [
      dialling({ CACHE_HOST: "cache" }, { created: secondsAgo(10) }),
      warning(undefined, { severity: "info" }),
    ],
    "a Service that plain files may just lack": [
      dialling({ CACHE_HOST: "cache" }),
      warning(/--complete/, { severity: "info", args: [] }),
    ],
  },
  accepts: {
    "names and ports that exist": [dialling({ A_URL: "http://payments", B_ADDR: "ledger.data:5432" }), ONLY],
    "any port of a headless Service": [
      [...dialling({ DB_ADDR: "db:2380" }), service("db", ["None"]), slice("db", ["10.244.0.9"])],
      ONLY,
    ],
    "a ready pod in a sweep": [dialling({ CACHE_HOST: "cache" }, { isReady: true }), ONLY],
    "names outside the cluster": [dialling({ A_HOST: "db.example.com", B_HOST: "vault.corp" }), ONLY],
    "a node's name, and the pod's own": [dialling({ A_HOST: "n1", B_HOST: "a" }), ONLY],
    "a name in hostAliases": [
      dialling({ CACHE_HOST: "cache" }, { spec: { hostAliases: [{ ip: "192.0.2.9", hostnames: ["cache"] }] } }),
      ONLY,
    ],
    "a reference that cannot be expanded": [dialling({ CACHE_HOST: "$(RELEASE)-cache" }), ONLY],
  },
  skips: { "without Services": [[node("n1"), client({ CACHE_HOST: "cache" })], { code: "not-in-input" }] },
});

describe("pod-dials-nothing", function () {
  this.timeout(20_000);
  const against = useFakeServer();

  it("finds the same in a snapshot", async () => {
    const objects = dialling({ PGHOST: "ledger", PGPORT: "5432" });
    const findingsOn = async (input) => (await reportOn(input, ["pods", "--complete"])).findings;
    const findings = await findingsOn(objects);
    assert.deepEqual(findings[0].reported, ["ledger:5432"]);
    assert.deepEqual(await findingsOn(await savedObjects(objects)), findings);
  });

  it("looks into a ready pod that is named, also in a snapshot", async () => {
    const objects = dialling({ PGHOST: "ledger" }, { isReady: true });
    for (const input of [objects, await savedObjects(objects)]) {
      const { findings } = await reportOn(input, ["pods", "a", ...ONLY.args]);
      assert.deepEqual(brief({ findings }), ["info pod-dials-nothing a"]);
      assert.match(findings[0].remedy, /ledger\.data/);
    }
  });

  it("reads Services only if a pod that is not ready dials a name", async () => {
    const sweep = async (own) => {
      let readsServices = false;
      const routes = {
        "/api/v1/nodes": () => page("Node", [node("n1")]),
        "/api/v1/pods": () => page("Pod", [own]),
        "/api/v1/namespaces/default/pods": () => page("Pod", [own]),
        "/api/v1/namespaces/default/services": () => page("Service", [services[1]]),
        "/api/v1/services": () => {
          readsServices = true;
          return page("Service", services);
        },
      };
      const report = parseReport(await against(routes, ["pods", "--rule", "pod-dials-nothing", "-ojson"]));
      return [readsServices, ...brief(report)];
    };
    assert.deepEqual(await sweep(client({ CACHE_HOST: "cache" }, { isReady: true })), [false]);
    assert.deepEqual(await sweep(client({ CACHE_HOST: "cache.example.com" })), [false]);
    assert.deepEqual(await sweep(client({ CACHE_HOST: "cache" })), [true, "warning pod-dials-nothing a"]);
  });

  it("lets no planted secret into any format or a snapshot", async () => {
    const planted = fc.sample(containerWithSecret, { seed: SEED, numRuns: 200 });
    const pods = planted.map(({ container }, n) =>
      pod(`p${n}`, [`10.244.0.${n + 2}`], {
        ...unready({ running: {} }),
        spec: { containers: [{ name: "main", ...container }] },
      }),
    );
    const formats = ["table", "wide", "json", "yaml", "markdown", "html", "junit", "prometheus"];
    for (const argv of [["snapshot"], ...formats.map((format) => ["pods", "--complete", "-o", format])]) {
      const { stdout, stderr } = await cliOn([node("n1"), ...services, ...pods], argv);
      assert.match(stdout, argv[0] === "snapshot" ? /db\|5432/ : /pod-dials-nothing/);
      // The page's content security policy has hashes, in which any two letters can come up.
      assert.doesNotMatch((stdout + stderr).replaceAll(/sha256-[\w+/=]+/g, ""), planted[0].leak);
    }
  });
});
