import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { split } from "shlex";
import { SERVICE_RANGE } from "../cluster/control-plane.ts";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { audited, isFromPlugin, startAuditedControlPlane } from "../support/connections/audit.ts";
import { parseReport } from "../support/cli.ts";
import { list } from "../support/objects.ts";
import { ALL_PAIRS, generatedPairs, manifest } from "../support/service-shapes.ts";
import { useReal, useSharedControlPlane } from "../support/tiers.ts";

const COMPARED = [
  "type",
  "clusterIP",
  "clusterIPs",
  "ipFamilies",
  "ipFamilyPolicy",
  "ports",
  "selector",
  "externalName",
  "externalIPs",
  "externalTrafficPolicy",
  "healthCheckNodePort",
  "allocateLoadBalancerNodePorts",
  "loadBalancerClass",
  "loadBalancerIP",
];

/**
 * kubectl parses the whole OpenAPI document again for each object that it changes, which takes a fifth of a second. With
 * this flag it takes the merge keys from its built-in types. Only the tests that apply hundreds of Services use it.
 */
const WITHOUT_OPENAPI = ["--openapi-patch=false"];

/** Rewrites a stored spec as a prediction would have it: an IP or node port that the allocator has just picked is "new". */
function asPredicted(spec, ...earlier) {
  const isKnown = (value) => new RegExp(`[":]${value}[",}]`).test(JSON.stringify(earlier));
  const ip = (text) => (text === "None" || isKnown(text) ? text : `new ${text.includes(":") ? "IPv6" : "IPv4"}`);
  const marked = (key, value) => {
    if (key === "clusterIP" && value) return ip(value);
    if (key === "clusterIPs") return value?.map(ip);
    return /odePort$/.test(key) && value && !isKnown(value) ? "new" : value;
  };
  return JSON.parse(JSON.stringify(Object.fromEntries(COMPARED.map((field) => [field, spec[field]])), marked));
}

for (const release of ["1.21.2", DEFAULT_RELEASE]) {
  for (const range of [SERVICE_RANGE, "10.96.0.0/16"]) {
    describe(`preflight and real kubectl apply, on apiserver ${release} with ${range},`, function () {
      this.timeout(600_000);
      let plane;
      if (range === SERVICE_RANGE) {
        useSharedControlPlane(release, (shared) => (plane = shared));
      } else {
        const apiserverFlags = [`--service-cluster-ip-range=${range}`];
        useReal(async () => (plane = await startAuditedControlPlane({ release, apiserverFlags })));
      }
      // The API shows the Service range only from 1.33 on.
      const rangeFlags = release === DEFAULT_RELEASE ? [] : [`--service-cidr=${range}`];
      const preflight = async (manifests) =>
        parseReport(
          await plane.plugin(["preflight", "-", "-ojson", ...rangeFlags], { input: JSON.stringify(list(manifests)) }),
        );
      const specs = async () =>
        new Map((await plane.get("services")).items.map(({ metadata, spec }) => [metadata.name, spec]));

      const deleteServices = (names) =>
        plane.api.delete(names.map((name) => `/api/v1/namespaces/default/services/${name}`));

      /** Asserts that kubectl apply does what preflight has predicted, and gives the outcomes by Service name. */
      async function assertPredicted(manifests, applyFlags = []) {
        const before = await specs();
        const { services } = await preflight(manifests);
        const { stdout, stderr } = await plane.tryKubectl(["apply", "--validate=false", ...applyFlags, "-f", "-"], {
          input: JSON.stringify(list(manifests)),
        });
        const after = await specs();
        const errorLines = stderr.split("\n");
        const wrong = manifests.flatMap(({ metadata: { name }, spec }, index) => {
          const { outcome, after: predictedSpec, reason } = services[index];
          const panicked = new RegExp(`services/${name}\\?[^\\n]*INTERNAL_ERROR`).test(stderr);
          const real = stdout.includes(`service/${name} `)
            ? asPredicted(after.get(name), before.get(name), spec)
            : panicked
              ? "panic"
              : "refused";
          const refusal =
            errorLines.find((line) => line.includes(`"${name}" is invalid`)) ??
            errorLines.find((line) => line.includes("HealthCheck NodePort"));
          const predicted = predictedSpec ?? outcome;
          const isChanged = !isDeepStrictEqual(asPredicted(before.get(name) ?? {}, before.get(name)), real);
          const isRight =
            isDeepStrictEqual(predicted, real) &&
            outcome !== "unknown" &&
            outcome !== (isChanged ? "unchanged" : "changed");
          // By chance, the allocator can give an earlier Service the very IP or node port that this one names.
          const wasUnlucky = name.startsWith("generated") && predictedSpec && /already allocated/.test(refusal);
          return isRight || wasUnlucky
            ? []
            : JSON.stringify({ was: services[index].before, spec, outcome, predicted, reason, real, refusal });
        });
        assert.equal(wrong.length, 0, `${wrong.length} wrong, such as\n${wrong.slice(0, 6).join("\n\n")}`);
        return new Map(services.map(({ object, outcome }) => [object.name, outcome]));
      }

      async function assertPairs(prefix, pairs) {
        const side = (index) => pairs.map((pair, n) => manifest(`${prefix}-${n}`, pair[index]));
        const created = await assertPredicted(side(0), WITHOUT_OPENAPI);
        const outcomes = await assertPredicted(
          side(1).filter(({ metadata }) => created.get(metadata.name) === "created"),
          WITHOUT_OPENAPI,
        );
        await deleteServices([...outcomes.keys()]);
        return [...outcomes.values()];
      }

      // This comes first, before the allocator has picked any IP or node port at random.
      it("agree on what is taken or out of range, also within one run, and preflight only reads", async () => {
        const asking = (name, clusterIP, nodePort) =>
          manifest(name, { type: "NodePort", clusterIP, ports: [{ port: 80, nodePort }] });
        const manifests = [
          asking("a", "10.96.0.9", 30009),
          asking("b", "10.96.0.9"),
          asking("c", "10.96.0.10", 30009),
          asking("d", "10.96.0.1"),
          asking("e", "10.97.0.1"),
          asking("f", "10.96.255.255"),
        ];
        const { result, requests } = await audited(plane, () => assertPredicted(manifests));
        assert.deepEqual([...result.values()], ["created", ...Array(5).fill("refused")]);
        assert.deepEqual(new Set(requests.filter(isFromPlugin).map(({ verb }) => verb)), new Set(["get", "list"]));
        await deleteServices(["a"]);
      });

      it("agree on 240 generated pairs that name IPs, families and node ports", async () => {
        const pairs = generatedPairs(240);
        const outcomes = [];
        // The pairs' node ports repeat after 40, so only 40 can exist at a time.
        for (let start = 0; start < pairs.length; start += 40)
          outcomes.push(...(await assertPairs("generated", pairs.slice(start, start + 40))));
        assert.ok(["changed", "refused"].every((outcome) => outcomes.filter((each) => each === outcome).length > 10));
      });

      it("agree on every pair of type and policy", async () => {
        const outcomes = await assertPairs("pair", ALL_PAIRS);
        assert.equal(outcomes.length, range === SERVICE_RANGE ? 504 : 408);
        assert.equal(outcomes.includes("panic"), release === "1.21.2" || range !== SERVICE_RANGE);
      });

      it("agree that nothing is removed from a Service that was never applied", async () => {
        const ports = [{ port: 80 }];
        await plane.create(manifest("created", { ports, selector: { app: "web" } }));
        const { services } = await preflight([manifest("created", { ports })]);
        assert.deepEqual(services[0].notes, ["it has no last-applied annotation, so apply removes nothing from it"]);
        assert.equal((await assertPredicted([manifest("created", { ports })])).get("created"), "unchanged");
      });

      it("agree on values that are not valid", async () => {
        const ports = [
          { port: 80, targetPort: "8080" },
          { port: 80, targetPort: 99999 },
          { port: 80, name: "HTTP_web" },
          { port: 80, nodePort: 70000 },
        ];
        const specs = [
          ...ports.map((port) => ({ type: "NodePort", ports: [port] })),
          { ports: [{ port: 80 }], externalIPs: ["nope"] },
          { type: "ExternalName", externalName: "https://db.example.com" },
          ...[
            { ipFamilyPolicy: "" },
            { selector: { chart: "web-1.0+build" } },
            { selector: { version: 1 } },
            { selector: { canary: true } },
            { type: "LoadBalancer", loadBalancerSourceRanges: ["192.0.2.1"] },
            ...(release === DEFAULT_RELEASE ? [{ type: "LoadBalancer", loadBalancerClass: "" }] : []),
          ].map((rest) => ({ ports: [{ port: 80 }], ...rest })),
        ];
        const outcomes = await assertPredicted([
          ...specs.map((spec, n) => manifest(`bad-${n}`, spec)),
          manifest("My.Svc", { clusterIP: "None" }),
        ]);
        assert.deepEqual(new Set(outcomes.values()), new Set(["refused"]));
      });

      it("agree on an annotation that lacks its quotes", async () => {
        const scraped = manifest("scraped", { ports: [{ port: 80 }] });
        scraped.metadata.annotations = { "prometheus.io/port": 9090 };
        // This is no item of a list, from which kubectl would drop the annotations instead.
        const input = JSON.stringify(scraped);
        const real = await plane.tryKubectl(["apply", "-f", "-"], { input });
        assert.match(real.stderr, /annotations/);
        const { services } = parseReport(await plane.plugin(["preflight", "-", "-ojson"], { input }));
        assert.deepEqual([real.code, services[0].outcome], [1, "refused"]);
      });

      it("agree on another loadBalancerIP", async () => {
        const at = (loadBalancerIP) => [
          manifest("lb", { type: "LoadBalancer", ports: [{ port: 80 }], loadBalancerIP }),
        ];
        await assertPredicted(at("192.0.2.50"));
        assert.equal((await assertPredicted(at("192.0.2.51"))).get("lb"), "changed");
      });

      if (release !== "1.21.2") return;
      it("agree that the advised sequence avoids the panic", async () => {
        const converted = [manifest("db", { type: "ExternalName", externalName: "db.example.com" })];
        await assertPredicted([manifest("db", { clusterIP: "None" })]);
        const { code, services } = await preflight(converted);
        assert.deepEqual([code, services[0].outcome], [1, "panic"]);
        await plane.kubectl(split(services[0].commands[0]).slice(1));
        assert.equal((await assertPredicted(converted)).get("db"), "changed");
      });
    });
  }
}
