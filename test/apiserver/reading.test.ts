import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { assertRefused, brief, nameOf } from "../support/cli.ts";
import { apiServerSlice, assertFilesAgree, createWithStatus, grant, liveReport, namespace } from "../support/live.ts";
import { node, pod, service, slice } from "../support/objects.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

// `npm test` runs this suite, so it has to stay short and use only the default release.
describe("reading a real apiserver through kubectl", function () {
  this.timeout(120_000);
  let plane;
  const stale = (id, labels) => pod(id, ["192.0.2.99"], { hostNetwork: true, labels });
  const flagged = async (...args) => (await liveReport(plane, ...args)).findings.map(({ object }) => nameOf(object));
  const write = (name, content) => {
    writeFileSync(plane.workspace.path(name), typeof content === "string" ? content : JSON.stringify(content));
    return plane.workspace.path(name);
  };
  /** The admin's kubeconfig, with another user or other cluster settings. */
  const kubeconfigWith = (user, cluster = {}) => {
    const config = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
    Object.assign(config.clusters[0].cluster, cluster);
    config.users[0].user = user;
    return `--kubeconfig=${write("other-kubeconfig", config)}`;
  };

  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  before(async () => {
    await plane.create(namespace("shop"), namespace("empty"), namespace("other"));
    await createWithStatus(
      plane,
      node("n1", ["192.0.2.1"], { labels: { zone: "a" } }),
      node("n2", ["192.0.2.2"], { nodeIP: "192.0.2.7" }),
      stale("agent", { app: "agent" }),
      stale("shop/web", { app: "web", tier: "3", version: "1234e567" }),
      stale("shop/db", { app: "db", tier: "12", "example.com/empty": "" }),
      pod("shop/odd", ["10.244.0.5", "fd00::5"], { on: "n1" }),
      pod("other/a", ["fd00::6", "10.244.0.6"]),
      pod("other/b", ["fd00::7", "10.244.0.7"]),
      service("shop/web", []),
      slice("shop/web", ["198.51.100.7"], { manager: "staff" }),
      apiServerSlice(),
    );
  });

  it("logs each request from -v=6 up, without the credentials", async () => {
    const server = `--server=${plane.server.replace("://", "://dana:hunter2@")}?key=hunter2#hunter2`;
    const logAt = async (...level) => (await liveReport(plane, "nodes", server, ...level)).stderr;
    const log = await logAt("-v", "6");
    assert.match(log, /^GET https:\/\/127\.0\.0\.1:\d+\/api\/v1\/nodes\?limit=50 200 in \d+ ms$/m);
    assert.doesNotMatch(log, /hunter2|-token/);
    assert.doesNotMatch(await logAt("-v=5"), /GET/);
  });

  describe("scope", () => {
    it("is the context's namespace unless told otherwise", async () => {
      const expectations = {
        pods: ["agent"],
        "pods -n shop": ["shop/db", "shop/web"],
        "pods web -n shop": ["shop/web"],
        "pods -A": ["agent", "shop/db", "shop/web", "shop/odd"],
        "nodes -n shop": ["n2"],
        "nodes -l zone=a": [],
      };
      // The commands run together, as most of them pause for two seconds to confirm a finding.
      const check = async ([command, expected]) =>
        assert.deepEqual(await flagged(...command.split(" ")), expected, command);
      await Promise.all(Object.entries(expectations).map(check));
    });

    it("lets rules see a named pod's node mates in other namespaces", async () => {
      assert.deepEqual(brief(await liveReport(plane, "pods", "odd", "-n", "shop")), ["warning pod-ip-order shop/odd"]);
    });

    it("goes by all of a node's pods where those of one namespace disagree", async () => {
      await plane.create(namespace("split"));
      await createWithStatus(
        plane,
        pod("split/a", ["10.244.0.8", "fd00::8"]),
        pod("split/b", ["fd00::9", "10.244.0.9"]),
        pod("other/c", ["fd00::a", "10.244.0.10"]),
      );
      assert.deepEqual(await flagged("pods", "-n", "split"), ["split/a"]);

      await grant(plane, [{ apiGroups: [""], resources: ["pods"], verbs: ["list"] }], "split");
      await plane.kubectl(["create", "clusterrole", "nodes", "--verb=list", "--resource=nodes"]);
      await plane.kubectl(["create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--user=limited"]);
      await waitFor(
        "the note",
        async () =>
          (await liveReport(plane, "pods", "-n", "split", "--context=limited")).notes.join().includes("could outvote"),
        20,
      );
      await plane.kubectl(["delete", "clusterrolebinding/nodes"]);
      await plane.kubectl(["delete", "pods", "--force", "-A", "--field-selector=metadata.namespace=split"]);
      await plane.kubectl(["delete", "pod", "c", "-n", "other", "--force"]);
    });

    it("selects by label exactly as kubectl does", async () => {
      const valid = [
        "app",
        "!tier",
        "app==web",
        "app != web",
        "app in (web, db),tier>4",
        "tier<4",
        "app notin (db,)",
        "example.com/empty=",
        "app in ()",
      ];
      const invalid = [
        "app=a b",
        "!app=web",
        "app in web",
        "a/b/c",
        "app,",
        "tier>x",
        "app=-x",
        "app=(web)",
        "Example.com/x",
      ];
      for (const selector of [...valid, ...invalid]) {
        const [theirs, ours] = await Promise.all([
          plane.tryKubectl(["get", "pods", "-A", "-l", selector, "-o", "name"]),
          plane.plugin(["pods", "-A", "-l", selector, "-o", "json"]),
        ]);
        const expected = theirs.code === 0 ? (theirs.stdout.match(/^pod/gm) ?? []).length : "refused";
        assert.equal(ours.code === 2 ? "refused" : JSON.parse(ours.stdout).inspected.Pod, expected, selector);
        assert.equal(expected === "refused", invalid.includes(selector), selector);
      }
    });

    it("says that a namespace is empty, and exits 0", async () => {
      const { code, stderr } = await plane.plugin(["pods", "-n", "empty"]);
      assert.deepEqual([code, stderr], [0, 'No pods found in namespace "empty".\n']);
    });

    it("says the same for all, although the cluster has nodes", async () => {
      const { stderr } = await plane.plugin(["all", "-n", "empty", "--skip-rule=node-ip-unmatched"]);
      assert.equal(stderr, 'No pods or Services found in namespace "empty".\n');
      assertRefused(await plane.plugin(["all", "-n", "shpo"]), /namespace "shpo" not found/);
      assert.equal(
        (await plane.plugin(["all", "-n", "other", "--rule=pod-ip-invalid,service-ip-families"])).stderr,
        "",
      );
    });

    it("refuses an unknown name", async () => {
      assertRefused(
        await plane.plugin(["pods", "web"]),
        /pod "web" not found in namespace "default" of context "admin"/,
      );
      assertRefused(await plane.plugin(["nodes", "n1", "n9"]), /node "n9" not found/);
    });
  });

  it("reads in pages of --chunk-size, and only what the chosen rules need", async () => {
    const { result, requests } = await audited(plane, () =>
      liveReport(plane, "pods", "-A", "--chunk-size=4", "--rule=pod-ip-invalid"),
    );
    assert.deepEqual(result.inspected, { Pod: 6 });
    const lists = requests.filter((request) => isFromPlugin(request) && request.verb === "list");
    assert.deepEqual(
      lists.map(({ objectRef }) => objectRef.resource),
      ["pods", "pods"],
    );
  });

  it("finds the same in kubectl's JSON and YAML, without a kubeconfig", async () => {
    const findings = await assertFilesAgree(plane, "nodes,pods,services,endpointslices,ipaddresses,servicecidrs");
    const infos = findings.filter(({ severity }) => severity === "info").map(({ rule }) => rule);
    assert.deepEqual([findings.length - infos.length, infos], [5, ["service-dns-down"]]);
  });

  it("answers a bad token or the wrong trust with one message, without the token", async () => {
    assertRefused(
      await plane.plugin(["all", kubeconfigWith({ token: "hunter2" })]),
      /^(?![^]*hunter2).*does not accept the credentials of user "admin"/,
    );
    assertRefused(
      await plane.plugin(["all", kubeconfigWith({}, { "certificate-authority": undefined })]),
      /certificate[^]*Check the certificates/,
    );
  });

  it("names the context in the report, and the server if it is not the context's", async () => {
    assert.deepEqual((await liveReport(plane, "nodes")).source, { context: "admin" });
    assert.deepEqual((await liveReport(plane, "nodes", "--cluster=test")).source, {
      context: "admin",
      server: plane.server,
    });
  });

  describe("limited rights", () => {
    const limited = ["--context=limited", "-n", "shop"];

    it("that cover none of what is asked for are exit code 2", async () => {
      assertRefused(
        await plane.plugin(["pods", "--context=guest"]),
        /user "guest" may not list pods in namespace "default"/,
      );
      assertRefused(await plane.plugin(["all", "--context=guest"]), /user "guest" may not/);
      assertRefused(await plane.plugin(["pods", kubeconfigWith({})]), /the context supplies no credentials/);
    });

    it("that keep rules from running are exit code 3, unless allowed", async () => {
      await grant(plane, [{ apiGroups: [""], resources: ["pods", "services"], verbs: ["list"] }], "shop");
      const report = await liveReport(plane, "all", ...limited);
      assert.equal(report.code, 3);
      assert.match(report.stderr, /^warning: .*--allow-partial/);
      assert.deepEqual(report.inspected, { Pod: 3, Service: 1 });
      assert.deepEqual(
        report.skipped.find(({ rule }) => rule === "pod-host-ip"),
        {
          rule: "pod-host-ip",
          code: "forbidden",
          reason: 'user "limited" may not list nodes',
        },
      );
      assert.match(
        report.skipped.find(({ rule }) => rule === "service-cluster-ip-duplicate").reason,
        /services in all namespaces/,
      );
      assert.equal((await plane.plugin(["all", ...limited, "--allow-partial"])).code, 0);
    });

    it("to get but not list still reach a named object", async () => {
      await grant(plane, [{ apiGroups: [""], resources: ["nodes"], verbs: ["get"] }]);
      assert.deepEqual(await flagged("nodes", "n2", ...limited), ["n2"]);
      assertRefused(await plane.plugin(["nodes", "n9", ...limited]), /node "n9" not found/);
    });

    it("to get a pod but list none leave its duplicates unchecked", async () => {
      await grant(plane, [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }]);
      const { code, skipped } = await liveReport(plane, "pods", "odd", "--rule=pod-ip-duplicate", ...limited);
      assert.deepEqual([code, skipped[0].reason], [3, 'user "limited" may not list pods in namespace "shop"']);
    });

    it("that lack only evidence from kube-system are exit code 0", async () => {
      const resources = ["services", "endpointslices", "ipaddresses", "servicecidrs", "nodes"];
      await grant(plane, [{ apiGroups: ["", "discovery.k8s.io", "networking.k8s.io"], resources, verbs: ["list"] }]);
      await plane.kubectl(["create", "role", "pods", "-n", "shop", "--verb=list", "--resource=pods"]);
      await plane.kubectl(["create", "rolebinding", "pods", "-n", "shop", "--role=pods", "--user=limited"]);
      await waitFor("the role", async () => (await plane.tryKubectl(["get", "pods", ...limited])).code === 0);
      const { code, skipped } = await liveReport(plane, "services", ...limited);
      assert.deepEqual([code, skipped], [0, []]);
    });
  });
});
