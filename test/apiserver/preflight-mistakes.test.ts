import assert from "node:assert/strict";
import { ControlPlane } from "../cluster/control-plane.ts";
import { waitFor } from "../cluster/processes.ts";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { compareWithApply } from "../support/apply-comparison.ts";
import { SEED } from "../support/arbitraries.ts";
import { parseReport } from "../support/cli.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { pod, service, serviceCIDR } from "../support/objects.ts";
import { manifest } from "../support/service-shapes.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";

const BATCH_COUNT = 5;
const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const ports = [{ port: 80 }];

async function assertAgreeOnMistakes(plane, seed, flags) {
  const result = await compareWithApply(plane, { seed, batchCount: BATCH_COUNT, flags });
  assert.deepEqual(result.wrong, []);
  assert.deepEqual(result.wrongWarnings, []);
  // The agreement has to be earned: both answers occur, and few predictions are left open.
  assert.ok(result.accepted.length > 30 && result.refused.length > 100 && result.unknown.length < 5);
  return result;
}

/** Predicts and then applies the manifests in turn. Asserts that both accept the same ones, and gives the predictions. */
async function assertPredicted(plane, manifests, flags = []) {
  const input = manifests.map((each) => JSON.stringify(each)).join("\n");
  const { services } = parseReport(await plane.plugin(["preflight", "-", "-ojson", ...flags], { input }));
  const { stdout, stderr } = await plane.tryKubectl(["apply", "-f", "-"], { input });
  const accepted = services.filter(({ after }) => after).map(({ object }) => object.name);
  assert.deepEqual(accepted, stdout.match(/(?<=^service\/)\S+/gm) ?? [], stderr);
  return services;
}

const outcomesOf = (changes) => changes.map(({ outcome }) => outcome);

describe(`preflight and real kubectl apply of mistaken manifests, on apiserver ${DEFAULT_RELEASE},`, function () {
  this.timeout(600_000);
  let plane;
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));

  it("agree on generated mistakes, and on the warnings about addresses", async () => {
    const { warned } = await assertAgreeOnMistakes(plane, SEED);
    assert.ok(warned.length > 0);
  });

  it("agree on which ports may share a node port", async () => {
    const tcpAndUDP = (udpPort, nodePort) => [
      { name: "a", port: 53, nodePort },
      { name: "b", port: udpPort, protocol: "UDP", nodePort },
    ];
    const local = (nodePort, rest) => ({ type: "LoadBalancer", ports: [{ port: 80, nodePort }], ...rest });
    const checkedAt = (healthCheckNodePort) => ({ externalTrafficPolicy: "Local", healthCheckNodePort });
    const changes = await assertPredicted(plane, [
      manifest("same-number", { type: "NodePort", ports: tcpAndUDP(53, 30001) }),
      manifest("two-numbers", { type: "NodePort", ports: tcpAndUDP(54, 30002) }),
      manifest("updated", { ports: tcpAndUDP(54) }),
      manifest("updated", { type: "NodePort", ports: tcpAndUDP(54, 30003) }),
      manifest("check", local(30004, checkedAt(30004))),
      manifest("check", local(30004)),
      manifest("check", local(30005, checkedAt(30004))),
      manifest("check", local(30004, checkedAt(30005))),
      manifest("check", local(30005, { externalTrafficPolicy: "Cluster" })),
    ]);
    assert.equal(
      outcomesOf(changes).join(" "),
      "created refused created changed refused created refused changed refused",
    );
  });

  it("agree on a source-ranges annotation that apply removes, and on one that it keeps", async () => {
    const restricted = (name) => ({
      ...manifest(name, { type: "LoadBalancer", ports }),
      metadata: { name, annotations: { [SOURCE_RANGES]: "198.51.100.0/24" } },
    });
    await plane.create(restricted("by-create"));
    await assertPredicted(plane, [restricted("by-apply")]);
    const opened = ["by-create", "by-apply"].map((name) => manifest(name, { type: "ClusterIP", ports }));
    assert.deepEqual(outcomesOf(await assertPredicted(plane, opened)), ["refused", "changed"]);
  });

  it("agree on a missing ---, and on the items of lists", async () => {
    const yaml = (name, rest = "") =>
      `apiVersion: v1\nkind: Service\nmetadata: {name: ${name}${rest}}\nspec: {clusterIP: None}\n`;
    const item = (text) => `apiVersion: v1\nkind: List\nitems:\n- ${text.replaceAll("\n", "\n  ")}\n`;
    const input = [
      yaml("lost") + yaml("kept"),
      item(yaml("stripped", ", annotations: {port: 9090}")),
      "apiVersion: v1\nkind: ServiceList\nitems:\n- {metadata: {name: untyped}, spec: {clusterIP: None}}\n",
      item(yaml("empty-label", ", labels: {app: null}")),
    ].join("---\n");
    const { services } = parseReport(await plane.plugin(["preflight", "-", "-ojson"], { input }));
    const { stdout } = await plane.tryKubectl(["apply", "-f", "-"], { input });
    assert.deepEqual(outcomesOf(services), ["no-effect", "created", "created", "created", "refused"]);
    assert.equal(stdout, "service/kept created\nservice/stripped created\nservice/untyped created\n");
    assert.match(services[2].warnings[0], /drops all of its annotations/);
    assert.equal((await plane.get("service", "stripped")).metadata.annotations.port, undefined);
  });

  it("warns of a family that no selected pod has, and reads only the pods of its namespace", async () => {
    await plane.create(pod("old", [], { labels: { app: "old" } }));
    await plane.setStatus(["pod", "old"], {
      podIP: "10.244.1.5",
      podIPs: [{ ip: "10.244.1.5" }],
      conditions: [{ type: "Ready", status: "True" }],
    });
    const wanted = manifest("old", { selector: { app: "old" }, ports, ipFamilyPolicy: "RequireDualStack" });
    const { result, requests } = await audited(plane, () => assertPredicted(plane, [wanted]));
    assert.match(
      result[0].warnings.join(),
      /^it would have no backend in IPv6: none of its ready pods has an IPv6 address$/,
    );
    const podReads = requests.filter(isFromPlugin).filter(({ objectRef }) => objectRef?.resource === "pods");
    assert.deepEqual(
      podReads.map(({ requestURI }) => requestURI),
      ["/api/v1/namespaces/default/pods?limit=50"],
    );
  });
});

// These two feature gates are what 1.36 changes about validating a Service.
describe(`preflight for 1.36 and real kubectl apply, on apiserver ${DEFAULT_RELEASE} with the gates of 1.36,`, function () {
  this.timeout(600_000);
  const flags = ["--server-version=1.36.0"];
  let plane;
  const apiserverFlags = ["--feature-gates=StrictIPCIDRValidation=true,RelaxedServiceNameValidation=true"];
  useReal(async () => (plane = await ControlPlane.onLoopback({ apiserverFlags })));

  it("agree on generated mistakes", async () => {
    const { refused } = await assertAgreeOnMistakes(plane, SEED + 10_000, flags);
    assert.ok(refused.some(({ reason }) => reason.includes("invalid from 1.36")));
  });

  it("agree that a Service may keep an ambiguous address, but not get one", async () => {
    const spec = { type: "LoadBalancer", ports, externalIPs: ["192.0.02.7"], loadBalancerSourceRanges: ["10.0.0.1/8"] };
    const annotated = (ranges) => ({
      ...manifest("annotated", { type: "LoadBalancer", ports }),
      metadata: { name: "annotated", annotations: { [SOURCE_RANGES]: ranges } },
    });
    const allocated = (nodePort) => ({ type: "LoadBalancer", ports: [{ port: 80, nodePort }] });
    const stored = [
      service("legacy", ["10.96.0.077"], { ...spec, ...allocated(30001) }),
      service("annotated", ["10.96.0.78"], allocated(30002), { annotations: { [SOURCE_RANGES]: "10.0.0.1/8" } }),
    ];
    // The apiserver updates no object that lacks a UID.
    await plane.etcd.store(
      stored.map((each) => ({ ...each, metadata: { ...each.metadata, uid: each.metadata.name } })),
    );
    await waitFor("the stored Services", async () => (await plane.get("services")).items.length === 3);
    const changes = await assertPredicted(
      plane,
      [
        manifest("legacy", { ...spec, externalIPs: ["192.0.2.8", "192.0.02.7"] }),
        manifest("legacy", { ...spec, externalIPs: ["192.0.02.8"] }),
        manifest("legacy", { ...spec, loadBalancerSourceRanges: ["10.0.0.2/8"] }),
        annotated("10.0.0.1/8"),
        annotated("10.0.0.1/8,192.0.2.0/24"),
        manifest("3scale", { ports }),
      ],
      flags,
    );
    assert.equal(outcomesOf(changes).join(" "), "changed refused refused unchanged refused created");
  });

  it("agree that a ServiceCIDR gives out no address while it is being deleted", async () => {
    const extra = serviceCIDR(["10.97.0.0/24"]);
    await plane.create({ ...extra, metadata: { name: "extra", finalizers: ["example.com/hold"] } });
    // The allocator learns of a ServiceCIDR a moment after it is written.
    let probeCount = 0;
    const givesOut = async () => {
      const input = JSON.stringify(manifest(`probe-${++probeCount}`, { ports, clusterIP: `10.97.0.${probeCount}` }));
      return (await plane.tryKubectl(["create", "-f", "-"], { input })).code === 0;
    };
    const asking = (name, clusterIP) => [manifest(name, { ports, clusterIP })];
    await waitFor("the range to open", givesOut);
    assert.deepEqual(outcomesOf(await assertPredicted(plane, asking("early", "10.97.0.250"), flags)), ["created"]);

    await plane.kubectl(["delete", "servicecidr", "extra", "--wait=false"]);
    await waitFor("the range to close", async () => !(await givesOut()));
    const changes = await assertPredicted(
      plane,
      [...asking("late", "10.97.0.251"), ...asking("early", "10.97.0.250")],
      flags,
    );
    assert.deepEqual(outcomesOf(changes), ["refused", "unchanged"]);
    assert.match(changes[0].reason, /ServiceCIDR extra is being deleted/);
  });
});
