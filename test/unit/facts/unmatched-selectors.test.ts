import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fc from "fast-check";
import { likelyPods } from "../../../src/connections/service/likely-pods.ts";
import { nearestAmong } from "../../../src/connections/service/nearest-pod.ts";
import { matchingWorkloads, wouldSelect } from "../../../src/facts/services/workloads.ts";
import { selects } from "../../../src/replay/controllers/endpoints.ts";
import { WORKLOADS } from "../../../src/resources/apps/workloads.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { Service } from "../../../src/resources/core/service.ts";
import { holds } from "../../support/arbitraries.ts";
import { condition, pod, service, workload } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const word = (n) => createHash("sha256").update(String(n)).digest("hex").slice(0, 10);
const serviceWith = (selector, port = 80) =>
  Service.decode(service("web", ["10.96.0.5"], { selector, ports: [{ port, protocol: "TCP" }] }));

function podWith(n, labels, port = 80, isReady = true) {
  const spec = { containers: [{ name: "main", ports: [{ containerPort: port }] }] };
  const status = { conditions: [condition("Ready", isReady ? "True" : "False")] };
  return pod(`pod-${n}`, [], { labels, spec, status });
}

function searchesOf(raws) {
  const cluster = snapshotOf(raws);
  const pods = cluster.all(Pod);
  const likely = (one) => likelyPods(one, pods, cluster);
  return { pods, likely, indexed: (one) => nearestAmong(likely(one), one), plain: (one) => nearestAmong(pods, one) };
}

describe("the search for the nearest pod", () => {
  const value = fc.constantFrom("web", "wep", "webs", "db", "cart", "crat", "x");
  const labels = fc.dictionary(fc.constantFrom("app", "tier", "constructor"), value);

  it("gives the same as a comparison with every pod, in a small namespace", () => {
    const somePods = fc.array(fc.tuple(labels, fc.constantFrom(80, 81), fc.boolean()), { maxLength: 30 });
    holds(somePods, labels, (all, selector) => {
      const { indexed, plain } = searchesOf(all.map((each, n) => podWith(n, ...each)));
      assert.deepEqual(indexed(serviceWith(selector)), plain(serviceWith(selector)));
    });
  });

  it("finds as few differences, and a near miss as often, in a large one", () => {
    const labelsOf = (n) => ({ tier: `t${n % 2}`, zone: `z${n % 3}`, ...(n % 5 > 0 && { app: word(n) }) });
    const { pods, indexed, plain } = searchesOf(
      times(700, (n) => podWith(n, labelsOf(n), n % 97 === 0 ? 81 : 80, n % 7 > 0)),
    );
    const wanted = fc.record(
      {
        tier: fc.constantFrom("t0", "t1"),
        zone: fc.constantFrom("z0", "z1", "z9"),
        app: fc.nat(1400).map(word),
        other: value,
      },
      { requiredKeys: ["tier"] },
    );
    const essence = ({ differences, isNearMiss }) => [differences.length, isNearMiss];
    holds(wanted, fc.constantFrom(80, 81, 82), (selector, port) => {
      const one = serviceWith(selector, port);
      fc.pre(!pods.some((each) => selects(one, each)));
      assert.deepEqual(essence(indexed(one)), essence(plain(one)));
    });
  });

  for (const shared of [{}, { tier: "web" }]) {
    it(`finds a typo among 2,000 pods that share ${JSON.stringify(shared)}, and compares only a few of them`, () => {
      const { likely, indexed } = searchesOf(times(2000, (n) => podWith(n, { ...shared, app: `shop-${word(n)}` })));
      holds(fc.nat(1999), fc.nat(14), fc.constantFrom("", "x"), fc.nat(1), (n, place, added, removed) => {
        fc.pre(added !== "" || removed > 0);
        const app = `shop-${word(n)}`;
        const one = serviceWith({ ...shared, app: app.slice(0, place) + added + app.slice(place + removed) });
        assert.equal(indexed(one).pod.name, `pod-${n}`);
        assert.ok(likely(one).length < 50);
      });
    });
  }
});

describe("the index of workloads", () => {
  it("agrees with a search of them all, also for the labels that controllers add", () => {
    const keys = ["app", "tier", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];
    const labels = fc.dictionary(fc.constantFrom(...keys), fc.constantFrom("w0", "w0-1", "w1-0"), { maxKeys: 2 });
    holds(fc.array(fc.tuple(fc.constantFrom("Deployment", "StatefulSet"), labels)), labels, (all, selector) => {
      const cluster = snapshotOf(all.map(([kind, each], n) => workload(kind, `w${n}`, each)));
      const one = serviceWith(selector);
      const expected = WORKLOADS.flatMap((kind) => cluster.all(kind)).filter((each) => wouldSelect(one, each));
      assert.deepEqual(matchingWorkloads(one, cluster), expected);
    });
  });
});
