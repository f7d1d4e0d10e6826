import assert from "node:assert/strict";
import yaml from "js-yaml";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE, RELEASES } from "../cluster/tools.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { addOnsOf } from "../support/crds.ts";
import { corefile, KUBERNETES, server } from "../support/dns.ts";
import { createWithStatus, grant, liveReport, namespace } from "../support/live.ts";
import { balanced, ovnNode } from "../support/networks.ts";
import { condition, flannelNode, pod, service, waitingPod } from "../support/objects.ts";
import { networkPolicy } from "../support/policies.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

const RUNS = [
  ["all", "-A"],
  ["all", "-n", "shop"],
  ["pods", "web", "-n", "shop"],
  ["nodes", "n1"],
  ["services", "-n", "shop"],
  ["pods", "-n", "kube-public"],
];

/** Each decides which Corefile is read, and takes the place of those before it as the cluster's DNS Service. */
const DNS_SERVICES = ["openshift-dns/dns-default", "kube-system/rke2-coredns-rke2-coredns", "kube-system/kube-dns"].map(
  (name) => service(name, [], { ports: [{ port: 53 }] }, { labels: { "k8s-app": "kube-dns" } }),
);

const OPEN_TO_ALL = ["get /apis", "get /version"];

function permissionFor({ verb, objectRef, requestURI }) {
  if (!objectRef) return `${verb} ${requestURI.split("?")[0]}`;
  return [verb, objectRef.resource, verb === "get" && objectRef.resource !== "namespaces" ? objectRef.name : ""].join(
    " ",
  );
}

/** Leaves out the kinds that the plugin declares as those of add-ons. */
function permissionsIn({ verbs, apiGroups = [], resources = [], resourceNames = [""], nonResourceURLs = [] }) {
  const addOns = addOnsOf(...apiGroups).map(({ apiName }) => apiName);
  const targets = resources
    .filter((resource) => !addOns.includes(resource))
    .flatMap((resource) => resourceNames.map((name) => `${resource} ${name}`));
  return verbs.flatMap((verb) => [...targets, ...nonResourceURLs].map((target) => `${verb} ${target}`));
}

for (const release of RELEASES) {
  describe(`access to apiserver ${release}`, function () {
    this.timeout(120_000);
    let plane;
    useSharedControlPlane(release, (shared) => (plane = shared));
    // These objects give the plugin a reason to make every read that it can make.
    before(async () => {
      const labels = { "node.openshift.io/os_id": "rhcos" };
      const annotations = { "projectcalico.org/IPv4Address": "192.0.2.1/24" };
      await plane.create(namespace("shop"));
      await plane.create(namespace("openshift-dns"));
      await createWithStatus(
        plane,
        flannelNode("n1", ["10.244.1.0/24"], {
          labels,
          annotations,
          conditions: [condition("NetworkUnavailable", "True")],
        }),
        ovnNode("n2", ["10.244.2.0/24"]),
        balanced("pending", undefined, { spec: { clusterIP: undefined, clusterIPs: undefined } }),
        pod("shop/web", ["10.244.1.5"]),
        waitingPod("shop/stuck"),
        service("shop/web", [], { externalIPs: ["192.0.2.1"], selector: { app: "none" } }),
        networkPolicy("vault", { podSelector: { matchLabels: { app: "web" } } }),
        corefile(server(KUBERNETES, "import custom/*.override")),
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
      const { result, requests } = await audited(plane, async () => {
        for (const dnsService of DNS_SERVICES) {
          await createWithStatus(plane, dnsService);
          // Only a snapshot reads all that a verdict or a trace could, such as policies and Ingresses.
          await plane.plugin(["snapshot", "-A", "--token=guest-token"]);
        }
        return reportsOf("guest");
      });
      assert.deepEqual(result, await reportsOf("admin"));
      const ours = requests.filter(isFromPlugin);
      assert.deepEqual(
        ours.filter(({ responseStatus }) => responseStatus.code === 403),
        [],
      );

      const used = new Set(ours.map(permissionFor).filter((permission) => !OPEN_TO_ALL.includes(permission)));
      const granted = yaml
        .loadAll(role)
        .flatMap(({ rules }) => rules)
        // networks.test.ts shows that the kinds of add-ons are listed where a cluster has them.
        .flatMap(permissionsIn)
        // Only Calico's policies select by these, and policies.test.ts shows that they are listed then.
        .filter((permission) => permission !== "list serviceaccounts ")
        // watch.test.ts shows that --watch uses this verb.
        .filter((permission) => !permission.startsWith("watch "))
        // A release with ServiceCIDRs states its Service range, so its metrics are left alone.
        .filter((permission) => release !== DEFAULT_RELEASE || permission !== "get /metrics");
      assert.deepEqual([...used].sort(), [...new Set(granted)].sort());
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
      unlisted.push('deployments in namespace "shop"', 'networkpolicies in namespace "shop"');
      unlisted.push('ingresses in namespace "shop"', "services in all namespaces");
      assert.deepEqual(
        [
          ...new Set(skipped.filter((skip) => skip.code === "forbidden").map(({ reason }) => reason.split(";")[0])),
        ].sort(),
        unlisted.sort().map((resource) => `user "limited" may not list ${resource}`),
      );
    });
  });
}
