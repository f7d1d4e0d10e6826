import assert from "node:assert/strict";
import { kubectlName } from "../../src/resources/resource.ts";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { brief, parseReport } from "../support/cli.ts";
import { audited, isFromPlugin, startAuditedControlPlane } from "../support/connections/audit.ts";
import { ADD_ONS, addOnsOf, installDefinitions, PARTS_OF_POLICIES, removeDefinitions } from "../support/crds.ts";
import { apiServerSlice, bind, createWithStatus, liveReport, namespace, shippedRoles } from "../support/live.ts";
import {
  advertisement,
  attachedTo,
  azureOverlay,
  balanced,
  calicoAffinity,
  calicoBlock,
  calicoNode,
  calicoPool,
  ciliumConfig,
  ciliumEndpoint,
  ciliumNodes,
  ciliumPodPool,
  heldByTunnel,
  inV3,
  metalLBPool,
  nodeNetworkConfig,
  speaker,
  whereaboutsNetwork,
  whereaboutsPool,
  whereaboutsReservation,
} from "../support/networks.ts";
import { node, pod, service, slice } from "../support/objects.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";

/** These clusters have no DNS, which has nothing to do with their address plans. */
const faultsIn = (report) => brief(report).filter((line) => line !== "info service-dns-down kubernetes");

// An address leaks only after some minutes, whatever --grace says.
const LATER = "--as-of=2099-01-01T00:00:00Z";
const CORE_KINDS = ["nodes", "pods", "services", "endpointslices", "ipaddresses", "servicecidrs", "configmaps"];

/** A role without any add-on, as far as it applies to the whole cluster. */
const NARROW_RULES = [
  { apiGroups: [""], resources: ["events", "nodes", "pods", "services"], verbs: ["list"] },
  { apiGroups: ["config.openshift.io"], resources: ["networks"], resourceNames: ["cluster"], verbs: ["get"] },
  { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list"] },
  { apiGroups: ["networking.k8s.io"], resources: ["ipaddresses", "servicecidrs"], verbs: ["list"] },
  { apiGroups: ["apps"], resources: ["daemonsets", "deployments", "replicasets", "statefulsets"], verbs: ["list"] },
];
const NARROW_CONFIG_MAPS = ["cilium-config", "kube-proxy", "kubeadm-config", "kubelet-config"];

function narrowRole() {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const rules = [{ apiGroups: [""], resources: ["configmaps"], resourceNames: NARROW_CONFIG_MAPS, verbs: ["get"] }];
  return [
    { apiVersion, kind: "ClusterRole", metadata: { name: "narrow" }, rules: NARROW_RULES },
    { apiVersion, kind: "Role", metadata: { name: "narrow", namespace: "kube-system" }, rules },
  ];
}

const pathOf = ({ requestURI }) => requestURI.split("?")[0];

describe("the address plans of CNIs and load balancers on a real apiserver", function () {
  this.timeout(120_000);
  let plane, shippedRole;
  // The definitions would stay in the discovery of a shared control plane.
  useReal(async () => (plane = await startAuditedControlPlane({ release: DEFAULT_RELEASE })));
  before(async () => (shippedRole = await shippedRoles(plane)));

  const report = (...args) => liveReport(plane, ...args, LATER);
  const output = async (...args) => {
    const { code, stdout, stderr } = await plane.plugin(args);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  };
  const withRequests = async (act) => {
    const { result, requests } = await audited(plane, act);
    return { result, requests: requests.filter(isFromPlugin) };
  };

  /** Fills the cluster for one suite. The user `guest` has the shipped role, and `limited` has one without the networks' kinds. */
  function useCluster(resources, create) {
    before(async () => {
      await installDefinitions(plane.api, resources);
      await Promise.all([bind(plane, "guest", shippedRole), bind(plane, "limited", narrowRole())]);
      await plane.create(apiServerSlice());
      await create();
    });
    after(async () => {
      await removeDefinitions(plane.api, resources);
      await plane.api.deleteObjectsOfTests();
    });
  }

  /** Declares the tests that every network has to pass. `unchecked` are rules that need its objects. */
  function itIsReadRightly(resources, { findings, unchecked }) {
    let admin, guest, limited, requests, snapshot, dump;
    const kinds = [...CORE_KINDS, ...resources.map(kubectlName)].join();
    // The commands run together, as most of them pause for two seconds to confirm a finding.
    before(async () => {
      const reports = ["admin", "guest", "limited"].map((user) => () => report("all", "-A", `--token=${user}-token`));
      const files = [
        () => output("snapshot", "-A", "--token=guest-token", LATER),
        () => plane.kubectl(["get", kinds, "-A", "-o", "json"]),
      ];
      const all = await withRequests(() => Promise.all([...reports, ...files].map((start) => start())));
      [admin, guest, limited, snapshot, dump] = all.result;
      requests = all.requests.filter(({ user }) => user.username === "guest");
    });

    it("finds the faults, and nothing else", () => {
      assert.deepEqual(faultsIn(admin).sort(), findings.toSorted());
    });

    it("finds the same in kubectl's JSON and in a snapshot", async () => {
      const env = { KUBECONFIG: plane.workspace.path("absent") };
      for (const input of [dump, snapshot]) {
        const saved = await plane.plugin(
          ["all", "-f", "-", ...(input === dump ? ["--complete"] : []), "--grace=0", LATER, "-o", "json"],
          { input, env },
        );
        assert.deepEqual(parseReport(saved).findings, admin.findings);
      }
    });

    it("with the shipped role is refused nothing, and lists each of its kinds", () => {
      assert.deepEqual([guest.findings, guest.skipped], [admin.findings, admin.skipped]);
      assert.deepEqual(requests.filter(({ responseStatus }) => responseStatus.code === 403).map(pathOf), []);
      const listed = requests.flatMap(({ verb, objectRef }) =>
        verb === "list" && addOnsOf(objectRef.apiGroup).length > 0 ? `${objectRef.resource}.${objectRef.apiGroup}` : [],
      );
      // What policies refer to is listed only where there are some, as policies.test.ts shows.
      const expected = resources.filter((resource) => !PARTS_OF_POLICIES.includes(resource));
      assert.deepEqual([...new Set(listed)].sort(), expected.map(kubectlName).sort());
    });

    it("with a role that lacks its kinds says what is not checked, and does not exit 0", () => {
      assert.equal(limited.code, limited.findings.some(({ severity }) => severity !== "info") ? 1 : 3);
      const skipped = limited.skipped.filter(({ reason }) => reason.includes("may not list")).map(({ rule }) => rule);
      assert.deepEqual(
        unchecked.filter((rule) => !skipped.includes(rule)),
        [],
        JSON.stringify(limited.skipped),
      );
      const subjects = ({ findings }) => findings.map(({ rule, object }) => `${rule} ${object.name}`);
      assert.deepEqual(
        subjects(limited).filter((each) => !subjects(admin).includes(each)),
        [],
      );
    });
  }

  /** Changes an object of an add-on for the time of one report. */
  async function reportWithPatch(path, patch, undo) {
    await plane.api.request("PATCH", path, patch);
    try {
      return await report("all", "-A");
    } finally {
      await plane.api.request("PATCH", path, undo);
    }
  }
  const remarks = ({ notes, skipped }) => [...notes, ...skipped.map(({ reason }) => reason)].join("\n");

  describe("without any of these systems", () => {
    useCluster([], () => createWithStatus(plane, node("n1"), pod("a", ["10.244.0.1"]), service("web", [])));

    it("costs one discovery request, and none for an add-on or the metrics", async () => {
      const { result, requests } = await withRequests(() => report("all", "-A"));
      assert.deepEqual(
        requests
          .filter(({ objectRef }) => !objectRef)
          .map(pathOf)
          .sort(),
        ["/apis", "/version"],
      );
      const reads = requests.filter(({ objectRef }) => objectRef).map(({ requestURI }) => requestURI);
      assert.deepEqual(
        reads.filter((uri) => ADD_ONS.some(({ group }) => uri.includes(group))),
        [],
      );
      assert.deepEqual(reads, [...new Set(reads)]);
      assert.deepEqual(
        result.skipped.filter(({ rule }) => rule.startsWith("pool-")),
        [],
      );
    });
  });

  for (const [group, asServed] of [
    ["crd.projectcalico.org", (object) => object],
    ["projectcalico.org", inV3],
  ]) {
    describe(`Calico in ${group}`, () => {
      const resources = addOnsOf(group);
      const blocks = `/apis/${resources[0].apiVersion}/ipamblocks`;
      const gone = Object.fromEntries([3, 4, 5, 6, 7].map((n) => [`10.244.0.${n}`, `gone-${n}`]));
      // The pool is one full block, which holds the address of the pod `stray` for a pod that is gone.
      const holders = { "10.244.0.0": heldByTunnel("n1"), "10.244.0.1": "a", "10.244.0.2": "b", ...gone };
      const block = calicoBlock("10.244.0.0/29", "n1", holders);
      useCluster(resources, () =>
        createWithStatus(
          plane,
          calicoNode("n1", { tunnel: "10.244.0.0" }),
          pod("a", ["10.244.0.1"]),
          pod("b", ["10.244.0.2"]),
          pod("stray", ["10.244.0.3"]),
          ...[
            calicoPool("small", "10.244.0.0/29", { blockSize: 29 }),
            block,
            calicoAffinity("n1", "10.244.0.0/29"),
          ].map(asServed),
        ),
      );

      itIsReadRightly(resources, {
        findings: ["error pod-ip-unallocated stray", "warning pool-exhausted small", "warning pool-leak small"],
        unchecked: ["pod-ip-unallocated", "pool-exhausted", "pool-leak"],
      });

      it("reads the block again before it reports an unallocated IP", async () => {
        const { result, requests } = await withRequests(() => report("pods", "--rule=pod-ip-unallocated"));
        assert.deepEqual(faultsIn(result), ["error pod-ip-unallocated stray"]);
        const reads = requests.filter((request) => pathOf(request).startsWith(blocks));
        assert.deepEqual(
          reads.map(({ objectRef }) => objectRef.name),
          [undefined, block.metadata.name],
        );
      });

      it("shows the pool in `ranges`, and a tunnel and a leak in `ip`", async () => {
        const [ranges, tunnel, leak] = await Promise.all([
          output("ranges"),
          output("ip", "10.244.0.0"),
          output("ip", "10.244.0.7"),
        ]);
        assert.match(ranges, /^10\.244\.0\.0\/29 .* 8\/8 +Calico small \(4 leaked\)$/m);
        assert.match(tunnel, /node n1 +tunnel/);
        assert.match(leak, /leaked +for pod default\/gone-7/);
      });

      it("names a malformed block, and concludes nothing from its absence", async () => {
        const path = `${blocks}/${block.metadata.name}`;
        const damaged = await reportWithPatch(path, { spec: { allocations: "many" } }, { spec: block.spec });
        assert.deepEqual(faultsIn(damaged), []);
        assert.match(remarks(damaged), /10-244-0-0-29/);
        assert.ok(damaged.skipped.some(({ rule }) => rule === "pod-ip-unallocated"));
      });
    });
  }

  describe("Cilium", () => {
    const resources = addOnsOf("cilium.io");
    const fromPool = (cidr) => ({ pools: { allocated: [{ pool: "default", cidrs: [cidr] }] } });
    const endpointReads = (requests) => requests.filter(({ objectRef }) => objectRef?.resource === "ciliumendpoints");
    useCluster(resources, async () => {
      await createWithStatus(
        plane,
        ciliumConfig({ ipam: "multi-pool" }),
        ciliumPodPool("default", ["10.0.0.0/16"]),
        ...ciliumNodes("n1", fromPool("10.0.1.0/24"), { router: "10.0.1.200" }),
        ...ciliumNodes("n2", fromPool("10.0.2.0/24"), { router: "10.0.2.200" }),
        pod("a", ["10.0.1.5"]),
        pod("b", ["10.0.2.5"], { on: "n2" }),
      );
      const [a, b] = (await plane.get("pods", "a", "b")).items.map(({ metadata: { uid } }) => ({ uid }));
      await plane.create(ciliumEndpoint("a", ["10.0.1.5"], a), ciliumEndpoint("b", ["10.0.2.6"], b));
    });

    itIsReadRightly(resources, { findings: ["error pod-cni-record b"], unchecked: ["pod-cni-record"] });

    it("asks for one endpoint for a named pod, and for none for the nodes", async () => {
      const named = await withRequests(() => report("pods", "a"));
      assert.deepEqual(
        endpointReads(named.requests).map(({ objectRef }) => [objectRef.namespace, objectRef.name]),
        [["default", "a"]],
      );
      assert.deepEqual(endpointReads((await withRequests(() => report("nodes"))).requests), []);
    });

    it("shows the pool in `ranges`, and a router in `ip`", async () => {
      const [ranges, router] = await Promise.all([output("ranges"), output("ip", "10.0.2.200")]);
      assert.match(ranges, /10\.0\.0\.0\/16 .*2\/256/);
      assert.match(router, /node n2 +router/);
    });

    it("names a malformed CiliumNode, and does not take its node for one without a range", async () => {
      const undo = { spec: { ipam: fromPool("10.0.1.0/24") } };
      const damaged = await reportWithPatch("/apis/cilium.io/v2/ciliumnodes/n1", { spec: { ipam: 7 } }, undo);
      assert.deepEqual(
        faultsIn(damaged).filter((line) => line !== "error pod-cni-record b"),
        [],
      );
      assert.match(remarks(damaged), /CiliumNode "n1"/);
    });
  });

  describe("MetalLB", () => {
    const resources = addOnsOf("metallb.io");
    useCluster(resources, async () => {
      const served = balanced("served", "203.0.113.1", { pool: "one" });
      await createWithStatus(
        plane,
        namespace("metallb-system"),
        node("n1"),
        speaker(),
        metalLBPool("one", ["203.0.113.1/32"]),
        advertisement({ ipAddressPools: ["another"] }),
        served,
        balanced("waiting"),
        slice("served", ["198.51.100.7"], { manager: "staff" }),
        slice("waiting", ["198.51.100.7"], { manager: "staff" }),
      );
      await plane.setStatus(["service", "served"], served.status);
    });

    itIsReadRightly(resources, {
      findings: [
        "error pool-exhausted metallb-system/one",
        "error service-load-balancer-pending waiting",
        "warning service-load-balancer-unannounced served",
      ],
      unchecked: ["pool-exhausted", "service-load-balancer-unannounced"],
    });

    it("shows the pool in `ranges`", async () => {
      assert.match(await output("ranges"), /203\.0\.113\.1.* 1\/1/);
    });

    it("reads the labels of namespaces, to tell whether a Service waits for a pool that selects by them", async () => {
      const path = "/apis/metallb.io/v1beta1/namespaces/metallb-system/ipaddresspools/one";
      const serviceAllocation = { namespaceSelectors: [{ matchLabels: { team: "a" } }] };
      const severityOfPool = async () => {
        const { findings } = await report("pools", "--rule=pool-exhausted", "--token=guest-token");
        return findings.map(({ severity }) => severity);
      };
      await plane.api.request("PATCH", path, { spec: { serviceAllocation } });
      assert.deepEqual(await severityOfPool(), ["info"]);
      await plane.kubectl(["label", "namespace", "default", "team=a"]);
      const selected = await severityOfPool();
      await plane.kubectl(["label", "namespace", "default", "team-"]);
      assert.deepEqual(selected, ["error"]);
    });
  });

  describe("Multus with Whereabouts", () => {
    const resources = addOnsOf("k8s.cni.cncf.io", "whereabouts.cni.cncf.io");
    const attached = (name, ip, secondary) => pod(name, [ip], { annotations: attachedTo("storage", secondary) });
    useCluster(resources, () =>
      createWithStatus(
        plane,
        node("n1"),
        whereaboutsNetwork("storage"),
        whereaboutsPool({ 1: "a", 9: "gone" }),
        whereaboutsReservation("198.51.100.1", "a"),
        attached("a", "10.244.0.1", "198.51.100.1"),
        attached("stray", "10.244.0.2", "198.51.100.2"),
      ),
    );

    itIsReadRightly(resources, {
      findings: ["error pod-ip-unallocated stray", "info pool-leak kube-system/198.51.100.0-24"],
      unchecked: ["pod-ip-unallocated", "pool-leak"],
    });

    it("finds a secondary address with `ip`", async () => {
      assert.match(await output("ip", "198.51.100.1"), /default\/a\b[^]*storage/);
    });
  });

  describe("Azure", () => {
    const resources = addOnsOf("acn.azure.com");
    useCluster(resources, () =>
      createWithStatus(
        plane,
        node("n1"),
        nodeNetworkConfig("n1", azureOverlay("10.244.1.0/24")),
        pod("a", ["10.244.1.5"]),
        pod("b", ["10.244.1.6"]),
        pod("stray", ["10.244.2.5"]),
      ),
    );

    itIsReadRightly(resources, { findings: ["warning pod-ip-outside-cidr stray"], unchecked: ["pod-ip-outside-cidr"] });
  });
});

describe("the Service range of an apiserver without ServiceCIDRs", function () {
  this.timeout(120_000);
  let plane;
  useSharedControlPlane("1.29.4", (shared) => (plane = shared));

  it("comes from its metrics, which the shipped role may read", async () => {
    await plane.create(service("web", []));
    await bind(plane, "guest", await shippedRoles(plane));
    const { result, requests } = await audited(plane, () => plane.plugin(["ranges", "--context=guest"]));
    assert.match(result.stdout, /^10\.96\.0\.0\/16 .* Services \(inferred\)$/m);
    const reads = requests.filter((request) => isFromPlugin(request) && pathOf(request) === "/metrics");
    assert.deepEqual(
      reads.map(({ responseStatus }) => responseStatus.code),
      [200],
    );
  });
});
