import assert from "node:assert/strict";
import { assertRefused, brief, cli, cliOn, parseReport, useScratch } from "../../support/cli.ts";
import { asYAML, typedList, writeTree } from "../../support/dumps.ts";
import {
  componentPod,
  configMap,
  endpoint,
  externalName,
  flannelNode,
  list,
  node,
  NOW,
  pod,
  secondsAgo,
  selecting,
  service,
  serviceCIDR,
  slice,
} from "../../support/objects.ts";

const withUID = (uid) => ({ meta: { uid } });

describe("files of two clusters", () => {
  const scratch = useScratch();
  const both = (a, b) => cli(["all", "-ojson", "-f", scratch("a.json", a), "-f", scratch("b.json", b)]);
  const snapshotOf = async (objects, ...args) => (await cliOn(objects, ["snapshot", "--as-of", NOW, ...args])).stdout;

  const apiService = (id) => service("kubernetes", ["10.96.0.1"], {}, withUID(id));
  const ownNode = (id) => flannelNode(id, ["10.244.0.0/24"], { addresses: ["192.0.2.1"], ...withUID(id) });
  const ownPod = (id) => pod(`${id}/web`, ["10.244.0.5"], { on: id });
  const proxy = (id) =>
    componentPod("kube-proxy", {
      name: id,
      meta: { ownerReferences: [{ kind: "DaemonSet", name: "kube-proxy", uid: id }] },
    });

  const SIGNS = {
    "the API's own Service": [(id) => list([apiService(id)]), /UIDs for Service default\/kubernetes/],
    "a system namespace": [
      (id) => list([ownPod(id), { apiVersion: "v1", kind: "Namespace", metadata: { name: "kube-system", uid: id } }]),
      /UIDs for Namespace kube-system/,
    ],
    "the owners of system pods": [(id) => list([proxy(id)]), /UIDs for DaemonSet kube-system\/kube-proxy/],
    "nodes that were saved with pods": [(id) => list([ownNode(id), ownPod(id)]), /no node in common/],
    "nodes of the same name": [
      (id) => typedList("Node", [node("minikube", undefined, withUID(id))]),
      /no node in common/,
    ],
    "their snapshots": [(id) => snapshotOf([ownNode(id)]), /no node in common/],
  };
  for (const [sign, [make, says]] of Object.entries(SIGNS)) {
    it(`are told apart by ${sign}`, async () => {
      const result = await both(await make("east"), await make("west"));
      assertRefused(result, /a\.json and \S*b\.json hold two different clusters/);
      assert.match(result.stderr, says);
      assert.equal((await both(await make("east"), await make("east"))).code, 0);
    });
  }

  describe("of which only one has its nodes", () => {
    const onOwnNode = (on) => pod("a", ["10.100.0.5"], { on });
    const owned = { meta: { ownerReferences: [{ kind: "Service", name: "web", uid: "east" }] } };
    const DISAGREEMENTS = {
      "a Service's UID": [slice("web", [], owned), service("web", ["10.96.0.5"], {}, withUID("west"))],
      "the Service range": [
        configMap("kube-system/kubeadm-config", { ClusterConfiguration: "networking: {serviceSubnet: 10.96.0.0/16}" }),
        service("kubernetes", ["10.200.0.1"]),
      ],
    };
    for (const [about, [east, west]] of Object.entries(DISAGREEMENTS)) {
      it(`are told apart if they also disagree about ${about}`, async () => {
        const first = list([node("east"), east]);
        assertRefused(await both(first, list([west, onOwnNode("west")])), /hold two different clusters/);
        assert.notEqual((await both(first, list([west, onOwnNode("east")]))).code, 2);
        assert.notEqual((await both(first, list([onOwnNode("west")]))).code, 2);
      });
    }
  });

  it("are refused in one file, and by every command", async () => {
    for (const args of [["all"], ["ranges"], ["snapshot"], ["ip", "10.96.0.1"]])
      assertRefused(await cliOn([apiService("east"), apiService("west")], args), /standard input holds two different/);
  });

  it("are not seen in the parts of one cluster", async () => {
    const [east, west] = ["east", "west"].map((name, index) =>
      flannelNode(name, [`10.244.${index}.0/24`], { addresses: [`192.0.2.${index + 1}`], ...withUID(name) }),
    );
    const [onEast, onWest] = [pod("a", ["10.244.0.5"], { on: "east" }), pod("b", ["10.244.1.5"], { on: "west" })];
    const pairs = [
      [list([east]), list([west])],
      [typedList("Node", [east]), typedList("Node", [west])],
      [list([east, onEast]), list([west, onWest])],
      [list([east, west, apiService("old")]), list([east, west, apiService("new")])],
    ];
    for (const [a, b] of pairs) {
      const { code, inspected } = parseReport(await both(a, b));
      assert.deepEqual([code, inspected.Node], [0, 2]);
    }
  });

  it("are not seen where two nodes of one cluster really share a podCIDR", async () => {
    const [a, b] = ["east", "west"].map((id) => list([ownNode(id), apiService("same")]));
    assert.ok(brief(parseReport(await both(a, b))).includes("error node-cidr-overlap east"));
  });

  it("include two snapshots of one cluster from different times, but not those of two namespaces", async () => {
    const objects = [node("n1"), pod("a/web", ["10.244.0.5"]), pod("b/web", ["10.244.0.6"])];
    const earlier = ["--as-of", secondsAgo(3600)];
    assertRefused(await both(await snapshotOf(objects), await snapshotOf(objects, ...earlier)), /from different times/);
    const ofNamespaces = await both(
      await snapshotOf(objects, "-n", "a"),
      await snapshotOf(objects, "-n", "b", ...earlier),
    );
    assert.deepEqual(parseReport(ofNamespaces).inspected, { Pod: 2, Node: 1 });
  });
});

describe("a manifest that was never applied", () => {
  const scratch = useScratch();
  const unapplied = ({ metadata, ...object }) => ({
    ...object,
    metadata: { ...metadata, creationTimestamp: null },
    status: {},
  });
  const dump = list([
    flannelNode("n1", ["10.244.0.0/24"]),
    selecting(),
    slice("web", [endpoint("10.244.0.5", "web-1")]),
  ]);
  const outcome = ({ findings, inspected, skipped }) => ({ findings, inspected, skipped });

  const MANIFESTS = {
    "a pod": pod("debug"),
    "a list of pods": typedList("Pod", [unapplied(pod("debug"))]),
    "a pod with a mistake": pod("debug", [], { hostNetwork: "yes" }),
    "a node": node("n9"),
    "a Service": service("new", [], { selector: { app: "web" } }),
    "a Service with a fixed IP": service("dns", [], { clusterIP: "10.96.0.5" }),
    "a headless Service": service("db", [], { clusterIP: "None", sessionAffinity: "None" }),
    "a static pod with a UID": pod("proxy", [], withUID("fixed")),
    "an ExternalName Service": externalName("db"),
    "an EndpointSlice": slice("web", ["10.244.0.77"], { suffix: "more" }),
    "a ServiceCIDR": serviceCIDR(["10.97.0.0/16"], "extra"),
    "a ConfigMap": configMap("kube-system/kubeadm-config", {
      ClusterConfiguration: "networking: {podSubnet: 10.0.0.0/16}",
    }),
  };
  for (const [what, object] of Object.entries(MANIFESTS)) {
    it(`of ${what} is passed over beside a dump, with a note`, async () => {
      const manifest = asYAML(object.items ? object : unapplied(object));
      const folder = writeTree(scratch(what), { "a.yaml": manifest, "dump.json": JSON.stringify(dump) });
      const run = async (...paths) =>
        parseReport(await cli(["all", "-ojson", ...paths.flatMap((path) => ["-f", path])]));
      const alone = await run(`${folder}/dump.json`);
      for (const report of [await run(folder), await run(`${folder}/dump.json`, `${folder}/a.yaml`)]) {
        assert.deepEqual(outcome(report), outcome(alone));
        assert.match(report.notes.join(), /a\.yaml is taken for a manifest that was never applied, and passed over\.$/);
      }
    });
  }

  it("is told from a Service that has only lost its metadata", async () => {
    const files = [scratch("dump.json", dump), scratch("neat.json", unapplied(service("db", ["10.96.0.9"])))];
    const { inspected, notes } = parseReport(await cli(["all", "-ojson", ...files.flatMap((path) => ["-f", path])]));
    assert.deepEqual([inspected.Service, notes], [2, []]);
  });

  it("is checked if it is all that the user names", async () => {
    const annotations = { "kubernetes.io/ingress-bandwidth": "fast" };
    const file = scratch("pod.yaml", asYAML(unapplied(pod("debug", [], { annotations }))));
    const snapshot = scratch("snapshot.json", (await cli(["snapshot", "-f", file])).stdout);
    for (const path of [file, snapshot])
      assert.deepEqual(brief(parseReport(await cli(["pods", "-ojson", "-f", path]))), ["error pod-bandwidth debug"]);
  });

  it("is named as the cause if a folder holds nothing else", async () => {
    const folder = writeTree(scratch("chart"), { "pod.yaml": asYAML(unapplied(pod("debug"))) });
    assertRefused(await cli(["all", "-f", folder]), /nothing to inspect: .*pod\.yaml is taken for a manifest/);
  });
});
