import assert from "node:assert/strict";
import fc from "fast-check";
import { parseCIDR } from "../../src/address/cidr.ts";
import { parseIP } from "../../src/address/ip.ts";
import { firstServiceIP, isAllocatable } from "../../src/replay/apiserver/service-allocation.ts";
import { ControlPlane, SERVICE_RANGE } from "../cluster/control-plane.ts";
import { waitFor } from "../cluster/processes.ts";
import { ipLikeText, SEED } from "../support/arbitraries.ts";
import { brief } from "../support/cli.ts";
import { assertFilesAgree, liveReport } from "../support/live.ts";
import { componentPod, externalName, ipAddress, service } from "../support/objects.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";

const selector = { app: "web" };
/** These suites are about a Service's addresses. They run no pods and no load balancer. */
const SKIP_BACKENDS = "--skip-rule=service-selector-unmatched,service-slice-ports,service-load-balancer-pending";

describe("Services on a real apiserver", function () {
  this.timeout(120_000);
  let plane;
  const dryRun = (object) =>
    plane.tryKubectl(["create", "--dry-run=server", "--validate=false", "-f", "-"], { input: JSON.stringify(object) });
  // This suite damages what is in etcd, so it cannot share a control plane.
  useReal(async () => (plane = await ControlPlane.onLoopback()));

  it("reads IPs as the apiserver does", async () => {
    const samples = [...new Set(fc.sample(ipLikeText, { seed: SEED, numRuns: 600 }))];
    const podWith = (ips) => ({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "aliases" },
      spec: { containers: [{ name: "a", image: "a" }], hostAliases: ips.map((ip) => ({ ip, hostnames: ["a"] })) },
    });
    const { stderr } = await dryRun(podWith(samples));
    const refused = new Set(
      [...stderr.matchAll(/hostAliases\[(\d+)\]\.ip: Invalid/g)].map(([, index]) => samples[index]),
    );
    assert.ok(refused.size > 100 && samples.length - refused.size > 100);
    assert.deepEqual(
      samples.filter((text) => refused.has(text) === Boolean(parseIP(text))),
      [],
    );

    // For most unusual spellings, the apiserver warns with its own. One answer holds only a few warnings, hence the batches.
    const odd = samples.filter((text) => parseIP(text) && parseIP(text).text !== text);
    const spellings = [];
    for (let start = 0; start < odd.length; start += 15) {
      const batch = odd.slice(start, start + 15);
      const warnings = (await dryRun(podWith(batch))).stderr.matchAll(/hostAliases\[(\d+)\].*"([^"]+)"$/gm);
      for (const [, index, spelling] of warnings) spellings.push([batch[index], spelling]);
    }
    assert.ok(spellings.length > 100);
    assert.deepEqual(
      spellings.filter(([text, spelling]) => parseIP(text).text !== spelling),
      [],
    );
  });

  it("agrees with the allocator at the edges of its ranges", async () => {
    const ranges = SERVICE_RANGE.split(",").map(parseCIDR);
    assert.equal((await plane.get("service", "kubernetes")).spec.clusterIP, firstServiceIP(ranges[0]).text);
    const edges = [
      "10.95.255.255",
      "10.96.0.0",
      "10.96.255.254",
      "10.96.255.255",
      "10.97.0.0",
      "fd00:96::",
      "fd00:96::1",
      "fd00:96::ffff",
      "fd00:96::1:0",
    ];
    for (const text of edges) {
      const { code } = await plane.tryKubectl(["create", "-f", "-"], {
        input: JSON.stringify(service("edge", [text])),
      });
      assert.equal(
        ranges.some((range) => isAllocatable(range, parseIP(text))),
        code === 0,
        text,
      );
      if (code === 0) await plane.api.delete(["/api/v1/namespaces/default/services/edge"]);
    }
  });

  it("finds nothing in any shape of Service that the apiserver makes", async () => {
    const shapes = [
      { selector },
      { selector, clusterIP: "None" },
      { clusterIP: "None" },
      { type: "NodePort" },
      { type: "LoadBalancer" },
    ];
    const families = [
      {},
      { ipFamilies: ["IPv6"] },
      { ipFamilyPolicy: "PreferDualStack" },
      { ipFamilyPolicy: "RequireDualStack", ipFamilies: ["IPv6", "IPv4"] },
    ];
    const services = shapes.flatMap((shape, i) =>
      families.map((family, j) => service(`shape-${i}-${j}`, [], { ...shape, ...family })),
    );
    await plane.create(...services, externalName("outside", { selector }));
    await plane.kubectl([
      "patch",
      "service",
      "shape-0-3",
      "-p",
      JSON.stringify({ spec: { type: "ExternalName", externalName: "example.com" } }),
    ]);
    const { code, findings, skipped, inspected } = await liveReport(plane, "services", "--fail-on=info", SKIP_BACKENDS);
    assert.deepEqual(
      { code, findings, skipped, inspected },
      { code: 0, findings: [], skipped: [], inspected: { Service: 22 } },
    );
    assert.equal((await liveReport(plane, "services")).code, 0, "an unused Service is only an info");
  });

  describe("with states that validation refuses, written into etcd", () => {
    const damaged = [
      service("garbled", ["10.96.0.300"]),
      service("swapped", ["10.96.0.21", "fd00:96::21"], { ipFamilies: ["IPv6", "IPv4"] }),
      externalName("leftover", { clusterIP: "10.96.0.22", clusterIPs: ["10.96.0.22"] }),
      service("outside-range", ["10.97.0.5"]),
      service("twin", ["10.96.0.1"]),
      service("squatter", ["10.96.0.24"]),
    ];
    before(async () => {
      // The apiserver would repair IPAddresses within moments, so an admission policy freezes them.
      const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "freeze" } };
      const resourceRules = [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["ipaddresses"], operations: ["*"] }];
      await plane.create(
        {
          ...common,
          kind: "ValidatingAdmissionPolicy",
          spec: { matchConstraints: { resourceRules }, validations: [{ expression: "false" }] },
        },
        {
          ...common,
          kind: "ValidatingAdmissionPolicyBinding",
          spec: { policyName: "freeze", validationActions: ["Deny"] },
        },
      );
      await waitFor(
        "the policy to take effect",
        async () => (await dryRun(ipAddress("10.96.0.99", "probe"))).code !== 0,
      );

      const records = ["10.96.0.21", "fd00:96::21"].map((ip) => ipAddress(ip, "swapped"));
      await plane.etcd.store([...damaged, ...records, ipAddress("10.96.0.23", "gone")]);
    });

    it("fires each rule, live and from kubectl's output", async () => {
      const findings = await assertFilesAgree(plane, "services,endpointslices,ipaddresses,servicecidrs", SKIP_BACKENDS);
      assert.deepEqual(brief({ findings }), [
        "error service-cluster-ip-invalid garbled",
        "error service-cluster-ip-duplicate kubernetes",
        "error service-cluster-ip-range outside-range",
        "error service-ip-families swapped",
        "error service-cluster-ip-duplicate twin",
        "warning service-ip-allocation 10.96.0.23",
        "warning service-external-name leftover",
        "warning service-ip-allocation squatter",
      ]);
    });

    it("says of a named Service what a sweep does, when the IPAddresses are too many to read whole", async () => {
      const ofOthers = Array.from({ length: 300 }, (_, n) => ipAddress(`fd00:7::${n + 1}`, "lb", { manager: "other" }));
      await plane.etcd.store([...ofOthers, ipAddress("10.96.0.25", "swapped")]);
      const about = (...names) => liveReport(plane, "services", ...names, "--rule=service-ip-allocation");
      const [sweep, swapped, squatter, twin] = await Promise.all([
        about(),
        ...["swapped", "squatter", "twin"].map((name) => about(name)),
      ]);
      const said = ({ findings }) => findings.map(({ object, evidence }) => `${object.name}: ${evidence[0]}`);
      const answers = [swapped, squatter, twin].map(said);
      assert.deepEqual(answers, [
        ["10.96.0.25: spec.parentRef of IPAddress 10.96.0.25 names services default/swapped"],
        ["squatter: there is no IPAddress named 10.96.0.24"],
        ["twin: spec.parentRef of IPAddress 10.96.0.1 names services default/kubernetes"],
      ]);
      for (const answer of answers.flat()) assert.ok(said(sweep).includes(answer), answer);
    });
  });
});

describe("Services on a real apiserver that has no ServiceCIDRs", function () {
  this.timeout(120_000);
  let plane;
  useSharedControlPlane("1.21.2", (shared) => (plane = shared));

  it("does not check the range until a control plane pod shows it", async () => {
    const { code, skipped } = await liveReport(plane, "services");
    assert.equal(code, 0);
    assert.deepEqual(
      skipped.map(({ rule, code }) => `${rule} ${code}`),
      ["service-cluster-ip-range unknown-fact", "service-ip-allocation not-applicable"],
    );

    await plane.create(componentPod("kube-apiserver", { flags: ["--service-cluster-ip-range=10.52.0.0/16"] }));
    assert.deepEqual(
      (await liveReport(plane, "services", SKIP_BACKENDS)).findings.map(({ computed }) => computed),
      [["10.52.0.1"]],
    );
  });

  it("warns of exactly the conversions that panic it, and its remedy avoids that", async () => {
    await plane.create(service("two", [], { clusterIP: "None" }), service("one", [], { clusterIP: "None", selector }));
    assert.deepEqual(brief(await liveReport(plane, "services", "one", "two", SKIP_BACKENDS)), [
      "info service-headless-conversion two",
    ]);

    const patch = (name, spec) => plane.tryKubectl(["patch", "service", name, "-p", JSON.stringify({ spec })]);
    const convert = async (name) =>
      (await patch(name, { type: "ExternalName", externalName: "example.com", clusterIP: null })).stderr;
    assert.equal(await convert("one"), "");
    assert.match(await convert("two"), /INTERNAL_ERROR/);
    await patch("two", { ipFamilyPolicy: "SingleStack" });
    assert.equal(await convert("two"), "");
  });
});
