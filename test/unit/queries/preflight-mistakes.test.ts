import assert from "node:assert/strict";
import fc from "fast-check";
import { cidrMisspelling, ipMisspelling } from "../../../src/replay/apiserver/service-write/validation/spelling.ts";
import { parseYAML } from "../../../src/util/syntax.ts";
import { holds } from "../../support/arbitraries.ts";
import { assertRefused, cli, parseReport, useScratch } from "../../support/cli.ts";
import { list, service, serviceCIDR } from "../../support/objects.ts";
import { manifest } from "../../support/service-shapes.ts";

const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const BASE = [service("kubernetes", ["10.96.0.1"]), serviceCIDR(["10.96.0.0/16", "fd00:96::/112"])];
const PORTS = "ports: [{port: 80}]";
const ports = [{ port: 80 }];

const yaml = (spec = PORTS, metadata = "name: web", head = "apiVersion: v1\nkind: Service") =>
  `${head}\nmetadata: {${metadata}}\nspec: {${spec}}\n`;

// test/apiserver/preflight-mistakes.test.ts compares the outcomes with real kubectl. This is about what the user is told.
describe("preflight on mistaken manifests", () => {
  const scratch = useScratch();
  const run = (stdin, objects = BASE, flags = ["--server-version=1.34.3"]) =>
    cli(["preflight", "-", "-f", scratch("cluster", list(objects)), ...flags], { stdin });
  const answer = async (stdin, { objects, release = "1.34.3" } = {}) => {
    const report = parseReport(
      await run(stdin, objects, ["-ojson", ...(release ? [`--server-version=${release}`] : [])]),
    );
    return { code: report.code, report, ...report.services[0] };
  };

  const REFUSALS = {
    "a misspelt field": [yaml(`${PORTS}, selecter: {a: b}`), /no field "selecter" in spec Spell it selector/],
    "a field that slipped into a port": [yaml("ports: [{port: 80, type: NodePort}]"), /belongs directly under spec/],
    "a field of Object.prototype": [yaml(`${PORTS}, constructor: a`), /no field "constructor"/],
    "an unknown field deep down": [
      yaml(`${PORTS}, sessionAffinityConfig: {clientIP: {timeout: 1}}`),
      /"timeout" in spec.sessionAffinityConfig.clientIP/,
    ],
    "a field that was removed": [yaml(`${PORTS}, topologyKeys: [a]`), /only up to 1.21/],
    "a version without quotes": [
      yaml(`${PORTS}, selector: {v: 1.0}`),
      /selector.v should be text.*number Put it in quotes/,
    ],
    "yes without quotes": [yaml(PORTS, "name: web, labels: {a/b: yes}"), /labels\["a\/b"\] should be text.*boolean/],
    "a port in quotes": [yaml('ports: [{port: "80"}]'), /ports\[0\].port should be a whole number.*without quotes/],
    "a port without a number": [yaml("ports: [{targetPort: 80}]"), /ports\[0\].port is missing/],
    "a Deployment's selector": [yaml(`${PORTS}, selector: {matchLabels: {a: b}}`), /matchLabels should be text/],
    "a lowercase kind": [yaml(PORTS, "name: web", "apiVersion: v1\nkind: service"), /no kind "service" \(line 1 of/],
    "the apiVersion of a Deployment": [
      yaml(PORTS, "name: web", "apiVersion: apps/v1\nkind: Service"),
      /"apps\/v1" has no/,
    ],
    "no apiVersion": [yaml(PORTS, "name: web", "kind: Service"), /no apiVersion/],
    "no name": [yaml(PORTS, "generateName: web-"), /line 1 of standard input has no name/],
    "a loopback external IP": [yaml(`${PORTS}, externalIPs: [127.0.0.1]`), /is a loopback address/],
    "source ranges on a ClusterIP Service": [
      yaml(PORTS, `name: web, annotations: {${SOURCE_RANGES}: 10.0.0.0/8}`),
      /only for a LoadBalancer/,
    ],
    "a negative node port": [yaml("type: NodePort, ports: [{port: 80, nodePort: -1}]"), /nodePort -1 lies outside/],
    "annotations that apply doubles past the limit": [
      yaml(PORTS, `name: web, annotations: {a: ${"x".repeat(140_000)}}`),
      /exceed 256 KiB/,
    ],
  };
  for (const [mistake, [text, message]] of Object.entries(REFUSALS)) {
    it(`names ${mistake}`, async () => {
      const { code, outcome, reason, wayRound } = await answer(text);
      assert.deepEqual([code, outcome], [1, "refused"]);
      assert.match(`${reason} ${wayRound}`, message);
    });
  }

  it("does not print the value of an annotation", async () => {
    const { code, stdout } = await run(yaml(PORTS, "name: web, annotations: {pin: 73914628}"));
    assert.equal(code, 1);
    assert.doesNotMatch(stdout, /73914628/);
  });

  it("passes over custom kinds that resemble a Service", async () => {
    const heads = [
      "serving.knative.dev/v1\nkind: Service",
      "devices.example.com/v1\nkind: Device",
      "v1\nkind: ServiceAccount",
    ];
    const { report } = await answer(heads.map((head) => yaml("", "name: a", `apiVersion: ${head}`)).join("---\n"));
    assert.deepEqual(report.services, []);
  });

  it("tells which objects a missing --- hides from kubectl", async () => {
    const deployment = yaml("replicas: 1", "name: web", "apiVersion: apps/v1\nkind: Deployment");
    const { code, report } = await answer(yaml(PORTS, "name: a") + deployment + yaml(PORTS, "name: b"));
    assert.deepEqual([code, ...report.services.map(({ outcome }) => outcome)], [1, "no-effect", "created"]);
    assert.match(report.services[0].reason, /line 1 of standard input.*only the object at line 9/);
    assert.match(report.warnings.join(), /^kubectl ignores the object at line 5 of standard input/);
  });

  it("takes the last of two specs, as kubectl does", async () => {
    const { report, after } = await answer(`${yaml()}spec: {ports: [{port: 81}]}\n`);
    assert.deepEqual([report.services.length, after.ports[0].port], [1, 81]);
  });

  it("does not repair what kubectl cannot read", async () => {
    assertRefused(await run(`${yaml()}--- oops\n`), /at line 5: only a comment may follow ---/);
    assertRefused(await run(JSON.stringify([manifest("web", { ports })])), /without a kind: List/);
    assertRefused(await run(`${yaml()}---\nkind: [\n`), /not valid YAML at line [67]/);
    assert.match(
      (await run(`Pulled: chart\n---\n${yaml()}`)).stdout,
      /Warning: The text above line 2[^]*: 1 warning\./,
    );
  });

  it("says what it does not examine, in text and in JSON", async () => {
    assert.match(
      (await run(yaml())).stdout,
      /no obstacle found\.\nNot examined: [^]*are not examined: [^]*ownerReferences/,
    );
    const { report } = await answer(yaml());
    assert.ok(report.notExamined.includes("quotas") && report.fieldsNotExamined.includes("metadata.ownerReferences"));
  });

  describe("by release", () => {
    const outcomes = async (text, ...releases) => {
      const results = [];
      for (const release of releases) results.push((await answer(text, { release })).outcome);
      return results.join(" ");
    };
    const ambiguous = yaml(`${PORTS}, externalIPs: [192.0.02.7]`);

    it("refuses an ambiguous address from 1.36, warns before, and does not guess", async () => {
      assert.equal(await outcomes(ambiguous, "1.35", "1.36", "1.37.2", ""), "created refused refused unknown");
      assert.match((await answer(ambiguous)).warnings.join(), /"192.0.02.7" has leading zeros.*1.36.*write 192.0.2.7$/);
      assert.match(
        (await answer(ambiguous, { release: "" })).notes[0],
        /1.36 or later \(pass --server-version\), it fails/,
      );
    });

    it("allows a name to start with a digit from 1.36", async () => {
      assert.equal(
        await outcomes(yaml(PORTS, "name: 3d"), "1.35", "1.36", "1.37", ""),
        "refused created created unknown",
      );
    });

    it("follows trafficDistribution from its first release", async () => {
      const text = yaml(`${PORTS}, trafficDistribution: PreferSameNode`);
      assert.equal(await outcomes(text, "1.29", "1.30", "1.33", "1.34"), "refused created refused created");
    });

    it("warns of a deprecation from its release on", async () => {
      const text = yaml(`${PORTS}, externalIPs: [192.0.2.7], trafficDistribution: PreferClose`);
      const deprecated = async (release) =>
        (await answer(text, { release })).warnings.map((each) => /\w+(?=:| is)/.exec(each)[0]);
      assert.deepEqual(await deprecated("1.34"), []);
      assert.deepEqual(await deprecated("1.35"), ["trafficDistribution"]);
      assert.deepEqual(await deprecated("1.37"), ["externalIPs", "trafficDistribution"]);
    });
  });

  describe("on a ServiceCIDR that gives out no addresses", () => {
    const deleted = (cidr, name = "extra") => {
      const object = serviceCIDR([cidr], name);
      return { ...object, metadata: { ...object.metadata, deletionTimestamp: "2025-01-01T00:00:00Z" } };
    };
    const unready = {
      ...serviceCIDR(["10.97.0.0/24"], "extra"),
      status: { conditions: [{ type: "Ready", status: "False" }] },
    };
    const pinned = yaml(`${PORTS}, clusterIP: 10.97.0.9`);

    it("refuses its addresses, unless an open range has them too", async () => {
      const on = (...more) => answer(pinned, { objects: [...BASE, ...more] });
      assert.match((await on(deleted("10.97.0.0/24"))).reason, /ServiceCIDR extra is being deleted/);
      assert.match((await on(unready)).reason, /ServiceCIDR extra is not ready/);
      for (const cidr of ["10.97.0.0/24", "10.97.0.0/16"])
        assert.equal((await on(deleted("10.97.0.0/24"), serviceCIDR([cidr], "successor"))).outcome, "created");
    });

    it("refuses to allocate if no range of the family is open", async () => {
      const objects = [BASE[0], deleted("10.96.0.0/16", "kubernetes")];
      assert.match((await answer(yaml(), { objects })).reason, /10.96.0.0\/16 gives out no more ClusterIPs/);
    });

    it("is shown without room by ranges, also from a snapshot", async () => {
      const file = scratch("closed", list([...BASE, deleted("10.97.0.0/24"), service("old", ["10.97.0.5"])]));
      for (const path of [file, scratch("snapshot", (await cli(["snapshot", "-f", file])).stdout)]) {
        const [{ cidr, used, total, closed }] = parseReport(await cli(["ranges", "-f", path, "-ojson"])).ranges;
        assert.deepEqual([cidr, used, total, closed], ["10.97.0.0/24", "1", "1", "ServiceCIDR extra is being deleted"]);
        assert.match((await cli(["ranges", "-f", path])).stdout, /1\/1 +Services \(closed\)[^]*adds no room/);
      }
    });
  });

  describe("on a snapshot", () => {
    const spec = { type: "LoadBalancer", ports, loadBalancerSourceRanges: ["198.51.100.0/24"] };
    const annotations = { [SOURCE_RANGES]: "203.0.113.0/24", "example.com/token": "hunter2" };
    const lastApplied = JSON.stringify({
      metadata: { annotations },
      spec: { ...spec, other: "hunter2" },
      more: "hunter2",
    });
    const STATES = {
      "source ranges that apply wrote": [spec, { ...annotations, [LAST_APPLIED]: lastApplied }, "changed"],
      "source ranges that it did not write": [spec, {}, "refused"],
      "an annotation that it did not write": [{ type: "LoadBalancer", ports }, annotations, "refused"],
      "a damaged last-applied annotation": [spec, { [LAST_APPLIED]: "{hunter2" }, "refused"],
    };
    for (const [state, [stored, storedAnnotations, outcome]] of Object.entries(STATES)) {
      it(`answers as on the file, without a secret, for ${state}`, async () => {
        const objects = [...BASE, service("web", ["10.96.0.5"], stored, { annotations: storedAnnotations })];
        const { stdout } = await cli(["snapshot", "-f", scratch("file", list(objects))]);
        assert.doesNotMatch(stdout, /hunter2/);
        const stdin = yaml(`type: ClusterIP, ${PORTS}`);
        const on = async (path) => parseReport(await cli(["preflight", "-", "-ojson", "-f", path], { stdin })).services;
        const fromFile = await on(scratch("file"));
        assert.equal(fromFile[0].outcome, outcome);
        assert.deepEqual(await on(scratch("snapshot", stdout)), fromFile);
      });
    }
  });
});

describe("the YAML of a manifest", () => {
  const read = (text) => parseYAML(`a: ${text}`, "manifest")[0].a;

  it("has kubectl's booleans and numbers", () => {
    const texts = "yes Off yEs 1.0 010 089 1_000 1e3 12e4567 1:30 2024-01-01".split(" ");
    assert.deepEqual(texts.map(read), [true, false, "yEs", 1, 8, 89, 1000, 1000, "12e4567", "1:30", "2024-01-01"]);
  });

  it("has the same integer in each base, and text in quotes", () => {
    holds(fc.nat(), (number) => {
      const spellings = [`${number}`, `0x${number.toString(16)}`, `0${number.toString(8)}`, `0b${number.toString(2)}`];
      for (const text of spellings) assert.deepEqual([read(text), read(`"${text}"`)], [number, text]);
    });
  });
});

describe("the advice for a misspelt address", () => {
  it("is itself spelt as it should be", () => {
    holds(fc.oneof(fc.ipV4(), fc.ipV6()), fc.nat(32), (ip, length) => {
      assert.equal(ipMisspelling(ipMisspelling(ip)?.better ?? ip), undefined);
      const cidr = `${ip}/${length}`;
      assert.equal(cidrMisspelling(cidrMisspelling(cidr)?.better.split(" ")[0] ?? cidr), undefined);
    });
  });
});
