import assert from "node:assert/strict";
import { brief, cli, cliOn, parseReport, reportOn } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { service, workload } from "../../support/objects.ts";
import { networkPolicy } from "../../support/policies.ts";
import { appPod, clusterWithDNS, inNamespace, withApp } from "../../support/policy-rules.ts";

const toLedger = { to: [{ namespaceSelector: inNamespace("pay") }], ports: [{ port: 80 }] };
const cluster = [
  ...clusterWithDNS,
  appPod("shop/web", 21),
  appPod("pay/ledger", 22),
  workload("Deployment", "shop/idle", { app: "idle" }, { replicas: 0 }),
  service("pay/ledger", ["10.96.0.20"], {
    selector: { app: "ledger" },
    ports: [{ port: 80, protocol: "TCP", targetPort: 8080 }],
  }),
  networkPolicy("out", { podSelector: withApp("web"), egress: [toLedger] }, { meta: { labels: { team: "a" } } }),
  networkPolicy("typo", { podSelector: withApp("wbe") }, { meta: { labels: { team: "b" } } }),
  networkPolicy("idle", { podSelector: withApp("idle") }),
];
const FLAGS = ["--enforcer=kubernetes", "-ojson"];
const found = (result) =>
  parseReport(result)
    .findings.map(({ rule, object }) => `${rule} ${object.name}`)
    .sort();
const OF_OUT = ["policy-blocks-dns out", "policy-service-port out"];
const OF_TYPO = ["policy-selects-nothing typo"];
const OF_ALL = [...OF_OUT, ...OF_TYPO].sort();

describe("the scopes of the policy rules", () => {
  const against = useFakeServer();
  const scopes = {
    "-A": OF_ALL,
    "-n shop": OF_ALL,
    "out -n shop": OF_OUT,
    "typo -n shop": OF_TYPO,
    "-n shop -l team=a": OF_OUT,
    "-A -l team=b": OF_TYPO,
  };

  for (const [words, expected] of Object.entries(scopes)) {
    it(`finds the same with ${words} on a cluster and in files`, async () => {
      const argv = ["policies", ...words.split(" "), ...FLAGS];
      const live = await against(servedCluster(cluster), argv);
      assert.deepEqual([found(live), found(await cliOn(cluster, [...argv, "--complete"]))], [expected, expected]);
      const isWhole = ({ url }) => url.pathname === "/api/v1/pods" && !url.search.includes("Selector");
      const listsAllPods = live.requests.some(isWhole);
      assert.equal(listsAllPods, words === "-A");
    });
  }

  for (const scope of ["-A", "-n=shop"]) {
    it(`finds the same in a snapshot with ${scope}`, async () => {
      const { stdout } = await against(servedCluster(cluster), ["snapshot", scope]);
      assert.deepEqual(found(await cli(["policies", "-f", "-", ...FLAGS], { stdin: stdout })), OF_ALL);
    });
  }

  it("finds the clients of other namespaces that a policy keeps from the DNS pods", async () => {
    const closed = networkPolicy("in", { podSelector: {} }, { meta: { namespace: "kube-system" } });
    const result = await against(servedCluster([...cluster, closed]), ["policies", "kube-system/in", ...FLAGS]);
    assert.match(parseReport(result).findings[0].message, /StatefulSet pay\/ledger/);
  });

  it("reads no pods, Services or workloads while no policy is in scope", async () => {
    const { requests } = await against(servedCluster(cluster), ["policies", "-n", "pay", ...FLAGS]);
    assert.deepEqual(
      requests.filter(({ url }) => /(pods|services|deployments|jobs)$/.test(url.pathname)),
      [],
    );
  });

  it("says only that policies are not enforced, where they are not", async () => {
    const report = await reportOn(cluster, ["policies", "--complete", "--enforcer=none"]);
    assert.deepEqual(brief(report), ["warning policy-not-enforced shop/idle"]);
  });
});
