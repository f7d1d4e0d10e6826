import assert from "node:assert/strict";
import fc from "fast-check";
import { evaluate } from "../../../src/inspect/evaluate/index.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { INSPECTED_RESOURCES } from "../../../src/resources/index.ts";
import { usualRules } from "../../../src/rules/index.ts";
import { holds } from "../../support/arbitraries.ts";
import { condition, endpoints, node, NOW, pod, service, slice } from "../../support/objects.ts";
import { overlappingServices } from "../../support/overlapping-services.ts";
import { resourceOfRaw, snapshotOf } from "../../support/snapshots.ts";

const OPTIONS = {
  scope: { resources: INSPECTED_RESOURCES, names: [] },
  rules: usualRules(),
  origin: { files: ["cluster.json"] },
  asOf: Date.parse(NOW),
  isTimeInferred: false,
  kubectlFlags: [],
  listsAgreements: true,
};

/** Runs every rule, and counts how often a field of any pod is read. */
function work(raws) {
  let podReads = 0;
  const counting = { get: (target, field) => (podReads++, target[field]) };
  const listings = raws.map((raw) => {
    const resource = resourceOfRaw(raw);
    const object = resource.decode(raw);
    return { resource, objects: [raw.kind === "Pod" ? new Proxy(object, counting) : object], covers: "all" };
  });
  const { findings } = evaluate(new Snapshot(listings), OPTIONS).report;
  return { podReads, findings };
}

describe("more Services over the same pods", () => {
  const EXTRA_SERVICES = 30;
  const asEndpoints = (raw) => (raw.kind === "EndpointSlice" ? endpoints(raw.metadata.name.slice(0, -2), {}) : raw);
  const withOwnPortName = (raw) =>
    raw.kind === "Service"
      ? { ...raw, spec: { ...raw.spec, ports: [{ port: 80, targetPort: raw.metadata.name }] } }
      : raw;
  const situations = {
    "equal selectors": [{ overlap: "equal selectors" }],
    "different selectors": [{ overlap: "different selectors" }],
    "selectors that differ by a few pods": [{ overlap: "nearly the same pods" }],
    "port names that no pod has": [{ overlap: "equal selectors" }, withOwnPortName],
    "equal selectors and empty slices": [{ overlap: "equal selectors", slices: true }],
    "different selectors and empty slices": [{ overlap: "different selectors", slices: true }],
    "empty Endpoints": [{ overlap: "different selectors", slices: true }, asEndpoints],
  };
  for (const [situation, [options, change = (raw) => raw]] of Object.entries(situations)) {
    it(`cost the same for few pods as for many, with ${situation}`, () => {
      const reads = (serviceCount, podCount) =>
        work(overlappingServices({ ...options, serviceCount, podCount }).map(change)).podReads;
      const extraReads = (podCount) => reads(6 + EXTRA_SERVICES, podCount) - reads(6, podCount);
      assert.equal(extraReads(120), extraReads(40));
    });
  }

  it("share the long lists of their findings", () => {
    const options = { overlap: "different selectors", slices: true, serviceCount: 30, podCount: 40 };
    const findings = work(overlappingServices(options)).findings.filter(
      ({ rule }) => rule === "service-endpoint-missing",
    );
    assert.equal(findings.length, 30);
    const lists = new Set(findings.map(({ computed }) => computed));
    assert.deepEqual(
      [...lists].map(({ length }) => length),
      [40, 40, 80],
    );
  });

  it("change no Service's findings", () => {
    const labels = fc.dictionary(fc.constantFrom("a", "b"), fc.constant("1"), { noNullPrototype: true });
    const pods = fc.array(
      fc.record({
        labels,
        ips: fc.subarray(["10.244.0.", "fd00::"]),
        ready: fc.constantFrom("True", "True", "False"),
        port: fc.constantFrom("http", "other"),
      }),
    );
    const services = fc.array(
      fc.record({
        selector: labels,
        ipFamilies: fc.subarray(["IPv4", "IPv6"], { minLength: 1 }),
        publishNotReadyAddresses: fc.boolean(),
        targetPort: fc.constantFrom(80, "http"),
        offered: fc.subarray(["10.244.0.1", "10.244.0.2"]),
      }),
      { maxLength: 5 },
    );
    const gist = (objects) =>
      evaluate(snapshotOf(objects), OPTIONS)
        .report.findings.filter(({ object }) => object.kind === "Service")
        // The nearest pod is never one that another Service has, so that alone does depend on the others.
        .map((finding) => (finding.rule === "service-selector-unmatched" ? { ...finding, related: [] } : finding))
        .map(({ object, rule, severity, computed, related }) =>
          [object.name, rule, severity, computed.toSorted(), related.map(({ name }) => name).sort()].join(" "),
        )
        .sort();
    holds(pods, services, fc.boolean(), (podSpecs, serviceSpecs, usesSlices) => {
      const backends = podSpecs.map(({ labels, ips, ready, port }, n) =>
        pod(
          `p${n}`,
          ips.map((prefix) => `${prefix}${n + 1}`),
          {
            labels,
            spec: { containers: [{ name: "main", ports: [{ name: port }] }] },
            status: { conditions: [condition("Ready", ready)] },
          },
        ),
      );
      const each = serviceSpecs.map(({ targetPort, offered, ...spec }, n) => [
        service(`s${n}`, [], { ...spec, clusterIP: "None", ports: [{ port: 80, targetPort }] }),
        usesSlices ? slice(`s${n}`, offered) : endpoints(`s${n}`, Object.fromEntries(offered.map((ip) => [ip, "p"]))),
      ]);
      const alone = each.flatMap((own) => gist([node("n1"), ...backends, ...own]));
      assert.deepEqual(gist([node("n1"), ...backends, ...each.flat()]), alone);
    });
  });
});
