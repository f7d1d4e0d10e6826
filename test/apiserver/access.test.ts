import assert from "node:assert/strict";
import yaml from "js-yaml";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, RELEASES } from "../cluster/tools.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { createWithStatus, grant, liveReport, namespace } from "../support/live.ts";
import { condition, flannelNode, pod, service, waitingPod } from "../support/objects.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

const RUNS = [
  ["all", "-A"],
  ["all", "-n", "shop"],
  ["pods", "web", "-n", "shop"],
  ["nodes", "n1"],
  ["services", "-n", "shop"],
];

for (const release of RELEASES) {
  describe(`access to apiserver ${release}`, function () {
    this.timeout(120_000);
    let plane;
    useSharedControlPlane(release, (shared) => (plane = shared));
    // These objects give the plugin a reason to make every read that it can make.
    before(async () => {
      const labels = { "node.openshift.io/os_id": "rhcos" };
      await plane.create(namespace("shop"));
      await createWithStatus(
        plane,
        flannelNode("n1", ["10.244.1.0/24"], { labels, conditions: [condition("NetworkUnavailable", "True")] }),
        pod("shop/web", ["10.244.1.5"]),
        waitingPod("shop/stuck"),
        service("shop/web", [], { externalIPs: ["192.0.2.1"], selector: { app: "none" } }),
        service("kube-system/kube-dns", [], { ports: [{ port: 53 }] }),
      );
    });

    it("with the shipped role is refused nothing, and all of the role is used", async () => {
      const { stdout: role } = await plane.plugin(["rules", "--role"]);
      await plane.kubectl(["create", "-f", "-"], { input: role });
      await plane.kubectl(["create", "clusterrolebinding", "guest", "--clusterrole=network-inspect", "--user=guest"]);
      await plane.kubectl([
        "create",
        "rolebinding",
        "guest",
        "-n",
        "kube-system",
        "--role=network-inspect",
        "--user=guest",
      ]);
      const probe = ["auth", "can-i", "get", "configmaps/kube-proxy", "-n", "kube-system", "--context=guest"];
      await waitFor("the role", async () => (await plane.tryKubectl(probe)).code === 0);

      const reportsOf = (user) =>
        Promise.all(
          RUNS.map(async (args) => liveReport(plane, ...args, `--token=${user}-token`, "--as-of=2099-01-01T00:00:00Z")),
        );
      const { result, requests } = await audited(plane, () => reportsOf("guest"));
      assert.deepEqual(result, await reportsOf("admin"));
      const ours = requests.filter((request) => isFromPlugin(request) && request.objectRef);
      assert.deepEqual(
        ours.filter(({ responseStatus }) => responseStatus.code === 403),
        [],
      );

      const used = new Set(
        ours.map(({ verb, objectRef }) => [verb, objectRef.resource, verb === "get" ? objectRef.name : ""].join(" ")),
      );
      const granted = yaml
        .loadAll(role)
        .flatMap(({ rules }) => rules)
        .flatMap(({ verbs, resources, resourceNames = [""] }) =>
          verbs.flatMap((verb) =>
            resources.flatMap((resource) => resourceNames.map((name) => [verb, resource, name].join(" "))),
          ),
        );
      assert.deepEqual([...used].sort(), granted.sort());
    });

    it("for one named pod or node never lists the cluster's pods", async () => {
      const { requests } = await audited(plane, () =>
        Promise.all(RUNS.slice(2, 4).map((args) => liveReport(plane, ...args))),
      );
      const wide = requests.filter(({ requestURI }) => requestURI.startsWith("/api/v1/pods"));
      assert.ok(wide.length > 0 && wide.every(({ requestURI }) => requestURI.includes("spec.nodeName%3Dn1")));
    });

    it("can be impersonated with --as-user-extra, which the tested kubectl lacks", async () => {
      const flags = ["--as=dana", "--as-user-extra=scope=a=b", "--as-user-extra=scope=c"];
      const { requests } = await audited(plane, () => plane.plugin(["nodes", ...flags]));
      assert.deepEqual(requests.find(isFromPlugin).impersonatedUser.extra, { scope: ["a=b", "c"] });
    });

    it("in one namespace runs what it can, and names each missing permission", async () => {
      const resources = ["pods", "services", "endpointslices", "events"];
      await grant(plane, [{ apiGroups: ["", "discovery.k8s.io"], resources, verbs: ["list"] }], "shop");
      const { code, findings, skipped } = await liveReport(
        plane,
        "all",
        "-n",
        "shop",
        "--context=limited",
        "--fail-on=error",
      );
      assert.deepEqual(
        [code, findings.map(({ rule }) => rule)],
        [3, ["pod-sandbox-stuck", "service-selector-unmatched"]],
      );
      const unlisted = release === DEFAULT_RELEASE ? ["ipaddresses", "nodes", "servicecidrs"] : ["nodes"];
      unlisted.unshift('deployments in namespace "shop"');
      assert.deepEqual(
        [
          ...new Set(skipped.filter((skip) => skip.code === "forbidden").map(({ reason }) => reason.split(";")[0])),
        ].sort(),
        unlisted.map((resource) => `user "limited" may not list ${resource}`),
      );
    });
  });
}
