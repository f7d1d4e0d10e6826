import assert from "node:assert/strict";
import { agentSet } from "../../support/agents.ts";
import { assertRefused, brief, cli, cliOn, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { calicoCluster } from "../../support/networks.ts";
import { list, node, pod, service } from "../../support/objects.ts";
import { calicoPolicy, calicoPolicyV3, globalPolicy, networkPolicy } from "../../support/policies.ts";
import { WatchOutput } from "../../support/watch.ts";

const deny = (name, meta = {}) => networkPolicy(name, { podSelector: {} }, { meta });
const ofCalico = { selector: "all()" };
const base = [node("n1", ["192.0.2.1"]), pod("shop/web", ["10.244.1.5"]), pod("pay/api", ["10.244.1.6"])];
const policies = [
  deny("deny"),
  deny("web"),
  deny("vault", { namespace: "pay" }),
  calicoPolicy("deny", ofCalico),
  calicoPolicyV3("deny", ofCalico),
  globalPolicy("guard", ofCalico),
];
const cluster = [...base, ...policies];

const UNENFORCED = ["--enforcer=none", "--rule=policy-not-enforced"];
const LIST = "/apis/networking.k8s.io/v1/networkpolicies";
const forbidden = (_, response) => response.writeHead(403).end();
const policyPaths = ({ requests }) => requests.map(({ url }) => url.pathname).filter((path) => /policies$/.test(path));
const flagged = (report) => brief(report).map((line) => line.split(" ")[2]);

describe("the policies command", () => {
  const against = useFakeServer();
  const scratch = useScratch();
  const sources = {
    files: (objects, argv) => cliOn(objects, [...argv, "--complete"]),
    "a cluster": (objects, argv) => against(servedCluster(objects), argv),
  };

  for (const [source, run] of Object.entries(sources)) {
    describe(`on ${source}`, () => {
      const scopes = {
        "-A": [5, "guard pay/vault shop/deny"],
        "-n pay": [2, "guard pay/vault"],
        "web -n shop": [1, "shop/web"],
        "deny -n shop": [2, "shop/deny shop/deny"],
        "vault -A": [1, "pay/vault"],
        "guard -n shop": [1, "guard"],
        "guard shop/web": [2, "guard shop/web"],
        "shop/web vault -A": [2, "pay/vault"],
        "netpol/shop/web": [1, "shop/web"],
        "networkpolicy.networking.k8s.io/web -n shop": [1, "shop/web"],
      };
      for (const [words, [count, objects]] of Object.entries(scopes)) {
        it(`takes ${words}`, async () => {
          const report = parseReport(await run(cluster, ["policies", ...words.split(" "), ...UNENFORCED, "-ojson"]));
          assert.deepEqual([report.code, report.inspected, flagged(report).join(" ")], [1, { Policy: count }, objects]);
        });
      }

      const misses = {
        "vault -n shop": /policy "vault" not found .* namespace "pay" has one\nRun: .* policies vault -n pay/,
        "wen -n shop": /there is "shop\/web"\nTry: .* policies web -n shop/,
        "gaurd -n shop": /there is "guard"/,
        "a/b/c": /is not a name/,
      };
      for (const [words, message] of Object.entries(misses)) {
        it(`refuses ${words}`, async () => assertRefused(await run(cluster, ["netpol", ...words.split(" ")]), message));
      }

      it("says so if there are none", async () => {
        const { code, stderr } = await run(base, ["policy", "-n", "shop"]);
        assert.deepEqual([code, stderr], [0, 'No policies found in namespace "shop".\n']);
      });

      it("goes unmentioned by all if there are none", async () => {
        for (const format of ["wide", "json", "junit", "markdown"]) {
          const { stdout, stderr } = await run(base, ["all", "-A", "-o", format]);
          assert.doesNotMatch(stdout + stderr, /Policy|policy-[n*]|\d policies/);
        }
      });

      it("is part of all, where an unrecognised network is no reason for exit code 3", async () => {
        const report = parseReport(await run(cluster, ["all", "-A", "-ojson"]));
        assert.deepEqual([report.code, report.inspected.Policy], [0, 5]);
        assert.equal(report.skipped.find(({ rule }) => rule === "policy-not-enforced").code, "unknown-fact");
      });
    });
  }

  it("tells Calico's NetworkPolicy from Kubernetes', and calls no unenforced policy ok", async () => {
    const { stdout } = await cliOn(cluster, ["policies", "-n", "shop", "-owide", ...UNENFORCED]);
    assert.match(stdout, /^warning +networkpolicy shop\/deny [^]*^warning +calico networkpolicy shop\/deny /m);
    assert.doesNotMatch(stdout, /^ok/m);
  });

  it("is counted in the summary of all, beside every other kind", async () => {
    const { stdout } = await cliOn([...calicoCluster(), service("web", ["10.96.0.5"]), deny("deny")], ["all"]);
    assert.match(stdout, /^2 pods, 2 nodes, 1 Service, \d pools? and 1 policy inspected/m);
  });

  it("reads several contexts", async () => {
    const argv = ["policies", "-A", "--all-contexts", ...UNENFORCED, "-ojson"];
    const { code, reports } = parseReport(await against(servedCluster(cluster), argv));
    assert.deepEqual([code, reports.map(({ inspected }) => inspected)], [1, [{ Policy: 5 }]]);
  });

  it("prints every format", async () => {
    for (const format of ["table", "yaml", "junit", "markdown", "html", "prometheus"]) {
      const { code, stdout } = await cliOn(cluster, ["policies", "-o", format, ...UNENFORCED]);
      assert.equal(code, 1);
      assert.match(stdout, /policy-not-enforced/);
    }
  });

  it("completes the names of every kind", async () => {
    const file = scratch("cluster.json", list(cluster));
    const { stdout } = await cli(["__complete", "policies", "-f", file, "-n", "shop", ""]);
    assert.deepEqual(stdout.trim().split("\n").sort(), [":4", "deny", "guard", "web"]);
  });

  it("refuses plain files that hold none, of which all says nothing", async () => {
    assertRefused(await cliOn(base, ["policies"]), /holds no policies\nSave them with: kubectl get networkpolicies -A/);
    const { code, skipped } = await reportOn(base);
    assert.deepEqual([code, skipped.filter(({ rule }) => rule.startsWith("policy-"))], [0, []]);
  });

  it("lets all run on files that hold nothing else", async () => {
    const report = await reportOn([deny("deny")], ["all", "--enforcer=none"]);
    assert.deepEqual([report.inspected, flagged(report)], [{ Policy: 1 }, ["shop/deny"]]);
  });

  it("keeps a baseline valid while policies come and go, but not for a new kind", async () => {
    const baseline = scratch("baseline.json", (await cliOn([deny("m")], ["policies", ...UNENFORCED, "-ojson"])).stdout);
    const later = [deny("a", { namespace: "pay" }), deny("z")];
    const codeOn = async (objects) => (await cliOn(objects, ["policies", ...UNENFORCED, "--baseline", baseline])).code;
    assert.deepEqual([await codeOn(later), await codeOn([...later, globalPolicy("guard", ofCalico)])], [0, 1]);
  });

  describe("on a server", () => {
    it("costs all one list if no add-on is served, and other commands none", async () => {
      const routes = { ...servedCluster(base), "/apis": () => ({ groups: [] }) };
      assert.deepEqual(policyPaths(await against(routes, ["all", "-A"])), [LIST]);
      for (const line of ["pods -A", "nodes", "services -A", "pools", "ranges", "ip 10.244.1.5", "explain node/n1"])
        assert.deepEqual(policyPaths(await against(routes, line.split(" "))), [], line);
    });

    it("finds Calico's policies in the second group if only that is served", async () => {
      const routes = servedCluster([...base, calicoPolicyV3("v3", ofCalico)], {
        withoutGroup: "crd.projectcalico.org",
      });
      const report = parseReport(await against(routes, ["policies", "-A", ...UNENFORCED, "-ojson"]));
      assert.deepEqual([flagged(report), report.findings[0].object.group], [["shop/v3"], "projectcalico.org"]);
    });

    it("refuses a namespace that does not exist", async () => {
      const routes = {
        ...servedCluster(base),
        "/apis": () => ({ groups: [] }),
        "/apis/networking.k8s.io/v1/namespaces/shpo/networkpolicies": () => page("NetworkPolicy", []),
        "/api/v1/namespaces/shpo": (_, response) => response.writeHead(404).end(),
      };
      assertRefused(await against(routes, ["policies", "-n", "shpo"]), /namespace "shpo" not found/);
    });

    for (const path of [LIST, "/apis/cilium.io/v2/ciliumnetworkpolicies"]) {
      it(`is partial if ${path} is forbidden`, async () => {
        const routes = { ...servedCluster(base), [path]: forbidden };
        for (const command of ["all", "policies"]) {
          const { code, stdout } = await against(routes, [command, "-A"]);
          assert.equal(code, 3);
          assert.match(stdout, /may not\s+list\s+\w*networkpolicies/);
        }
        assertRefused(await against(routes, ["policies", "deny", "-A"]), /may not list/);
      });
    }

    it("drops a finding whose policy is gone at the second read", async () => {
      let reads = 0;
      const routes = {
        ...servedCluster(cluster.filter(({ apiVersion }) => !apiVersion.includes("calico"))),
        "/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies": () =>
          page("NetworkPolicy", reads++ === 0 ? [deny("deny")] : []),
      };
      const report = parseReport(await against(routes, ["policies", "-n", "shop", ...UNENFORCED, "-ojson"]));
      assert.deepEqual([report.code, report.findings, reads], [0, [], 2]);
    });
  });

  describe("on Flannel", () => {
    const spec = { containers: [{ name: "kube-flannel", image: "localhost/flannel:1" }] };
    const routes = servedCluster([...base, agentSet("kube-flannel-ds", [1], spec), deny("deny")]);

    for (const scope of ["-A", "-n=shop"]) {
      it(`needs no flag with ${scope}, on the cluster or on its snapshot`, async () => {
        const argv = ["policies", "--rule=policy-not-enforced", "-ojson"];
        const live = parseReport(await against(routes, [...argv, scope]));
        assert.match(live.findings[0].message, /not enforced by Flannel/);
        const { stdout } = await against(routes, ["snapshot", scope]);
        assert.deepEqual(parseReport(await cli([...argv, "-f", "-"], { stdin: stdout })).findings, live.findings);
      });
    }

    it("is partial if a forbidden read hides the network", async () => {
      const { code, stdout } = await against({ ...routes, "/apis/apps/v1/daemonsets": forbidden }, ["policies", "-A"]);
      assert.equal(code, 3);
      assert.match(stdout, /Not checked: policy-not-enforced \(may not list daemonsets/);
    });
  });

  describe("through a snapshot", () => {
    for (const scope of ["-A", "-n=pay"]) {
      it(`gives the findings of the cluster with ${scope}`, async () => {
        const routes = servedCluster(cluster);
        const argv = ["policies", ...UNENFORCED, "-ojson"];
        const live = parseReport(await against(routes, [...argv, scope]));
        const { stdout } = await against(routes, ["snapshot", scope]);
        const saved = parseReport(await cli([...argv, "-f", "-"], { stdin: stdout }));
        assert.deepEqual([saved.code, saved.inspected, saved.findings], [1, live.inspected, live.findings]);
      });
    }

    it("knows that the cluster had none", async () => {
      const { stdout } = await against(servedCluster(base), ["snapshot", "-A"]);
      const { code, stderr } = await cli(["policies", "-f", "-"], { stdin: stdout });
      assert.deepEqual([code, stderr], [0, "No policies found.\n"]);
    });
  });

  describe("in a diff", () => {
    const saved = async (name, objects) =>
      scratch(name, (await against(servedCluster(objects), ["snapshot", "-A"])).stdout);
    async function changes(before, after) {
      const argv = ["diff", before, "--enforcer=none", "-ojson"];
      const { code, findings } = parseReport(await against(servedCluster([...base, ...after]), argv));
      const ofRule = (some) => some.filter((each) => JSON.stringify(each).includes("policy-not-enforced")).length;
      return [code, ...["added", "resolved", "changed", "unknown"].filter((change) => ofRule(findings[change]) > 0)];
    }

    it("adds and resolves the finding with the first and the last policy", async () => {
      assert.deepEqual(await changes(await saved("none.json", base), [deny("a")]), [1, "added"]);
      assert.deepEqual(await changes(await saved("one.json", [...base, deny("a")]), []), [0, "resolved"]);
    });

    it("sees no change if the finding only moves to another policy", async () => {
      assert.deepEqual(await changes(await saved("two.json", [...base, deny("a"), deny("b")]), [deny("b")]), [0]);
    });

    it("does not call a finding new if the earlier side never read policies", async () => {
      assert.deepEqual(await changes(scratch("plain.json", list(base)), [deny("a")]), [3, "unknown"]);
      const argv = ["diff", "test/samples/snapshot-1.json", scratch("after.json", list([deny("a")])), "-A"];
      const { findings } = parseReport(await cli([...argv, ...UNENFORCED, "-ojson"]));
      assert.deepEqual([findings.added, findings.unknown.length], [[], 1]);
    });
  });

  describe("in a watch", () => {
    it("shows a finding from the first policy until the last is deleted", async () => {
      const output = new WatchOutput();
      const stopping = new AbortController();
      let stream;
      let version = 1;
      const send = (type, name) =>
        stream.write(`${JSON.stringify({ type, object: deny(name, { resourceVersion: String(++version) }) })}\n`);
      const routes = {
        "/apis": () => ({ groups: [] }),
        [LIST]: (query, response) =>
          query.has("watch")
            ? void (stream = response).flushHeaders()
            : { kind: "NetworkPolicyList", metadata: { resourceVersion: "1" }, items: [] },
      };
      const argv = ["policies", "-Aw", "-ojson", ...UNENFORCED];
      const running = against(routes, argv, { written: output, signal: stopping.signal });
      try {
        await output.untilSaid(/^Watching/m);
        await output.until("the watch", () => stream);
        send("ADDED", "a");
        await output.untilChange("ADDED policy-not-enforced shop/a");
        send("DELETED", "a");
        await output.untilChange("RESOLVED policy-not-enforced shop/a");
      } finally {
        stopping.abort();
      }
      assert.equal((await running).code, 0);
      assert.deepEqual(output.findings, []);
    });

    it("does not start if the policies may not be listed", async () => {
      assertRefused(await against({ ...servedCluster(base), [LIST]: forbidden }, ["policies", "-Aw"]), /may not list/);
    });
  });
});
