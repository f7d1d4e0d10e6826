import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { Traefik } from "../cluster/traefik.ts";
import { SEED } from "../support/arbitraries.ts";
import { parseReport } from "../support/cli.ts";
import { liveReport } from "../support/live.ts";
import { useReadableCluster } from "../support/readable-nodes.ts";
import { bestRouters, disagreement, isLeftToChance, send, stateOf } from "../support/real-requests.ts";
import { createBackends, NAMESPACES } from "../support/route-backends.ts";
import {
  faultsOfBackends,
  HIGHEST_TOTAL_WEIGHT,
  MANNERS,
  mayConflict,
  seededRequests,
  seededRoutes,
} from "../support/seeded-routes.ts";

const FIRST_SEED = Number(process.env.ROUTES_SEED ?? SEED);
const ROUNDS = [
  { title: "with its default flags", flags: [], hasDefaultBackend: false },
  {
    title: "with allowEmptyServices, strictPrefixMatching and a default backend",
    flags: ["allowEmptyServices", "strictPrefixMatching"].map((name) => `--providers.kubernetesingress.${name}=true`),
    hasDefaultBackend: true,
  },
];
const PROVIDERS = { Ingress: "kubernetes", HTTPRoute: "kubernetesgateway" };
const COLLECTIONS = {
  "networking.k8s.io": ["ingresses"],
  "gateway.networking.k8s.io": ["httproutes", "gateways", "referencegrants"],
};

const idOf = (kind, { namespace, name }) => `${kind} ${namespace}/${name}`;
const isTakenBy =
  (kind) =>
  ({ routers: [first] }) =>
    first?.provider === PROVIDERS[kind];

function disagreements(requests, hasLookedIntoPods) {
  return requests.flatMap((request) => {
    const { manner, url, answers, trace } = request;
    const how = disagreement(request, hasLookedIntoPods);
    return how
      ? `${how}: ${JSON.stringify(manner)} ${url} gets ${answers}, but is ${trace.state}: ${trace.because}`
      : [];
  });
}

describe("routes, against the real Traefik", function () {
  this.timeout(300_000);
  let cluster, plane, traefik;
  // Hooks run in their order, and the last suite's hook from `useReadableCluster` stops the cluster.
  after(async () => {
    if (traefik) await Promise.all([traefik.uninstall(), plane.kubectl(["delete", "namespaces", ...NAMESPACES])]);
  });
  useReadableCluster((shared) => ({ plane } = cluster = shared));

  before(async () => {
    traefik = new Traefik(cluster, cluster.node("n1"));
    await Promise.all([traefik.install(), createBackends(plane, "n2")]);
  });

  /** One request for each collection is far quicker than kubectl's one for each object. */
  async function deleteRoutes() {
    for (const [group, resources] of Object.entries(COLLECTIONS))
      for (const resource of resources)
        for (const namespace of NAMESPACES)
          await plane.kubectl(["delete", "--raw", `/apis/${group}/v1/namespaces/${namespace}/${resource}`]);
  }

  /** Gives the requests, each with its `trace`. */
  async function traced(requests, ...flags) {
    const traces = new Map();
    for (const manner of MANNERS) {
      const own = requests.filter((request) => request.manner === manner);
      if (own.length === 0) continue;
      const headers = Object.entries(manner.headers).map(([name, value]) => `--header=${name}: ${value}`);
      const command = ["trace", "--checks=-", `--method=${manner.method}`, ...headers, ...flags, "-o", "json"];
      const input = own.map(({ url }) => `outside ${url}\n`).join("");
      parseReport(await plane.plugin(command, { input })).traces.forEach((trace, at) => traces.set(own[at], trace));
    }
    return requests.map((request) => ({ ...request, trace: traces.get(request) }));
  }

  ROUNDS.forEach(({ title, flags, hasDefaultBackend }, round) => {
    describe(title, () => {
      const seed = FIRST_SEED + round;
      let requests;

      before(async () => {
        await plane.create(...seededRoutes(seed, hasDefaultBackend));
        await traefik.start(flags);
        const routers = await traefik.routers();
        const seeded = seededRequests(seed);
        const answers = await send(cluster, seeded, HIGHEST_TOTAL_WEIGHT);
        requests = seeded.map((each, index) => ({
          ...each,
          answers: answers[index],
          routers: bestRouters(routers, each),
        }));
      });
      after(async () => {
        await traefik.stop();
        await deleteRoutes();
      });

      it("has over 100 requests for each kind of route, and every outcome", () => {
        for (const kind of Object.keys(PROVIDERS)) {
          const { length } = requests.filter(isTakenBy(kind)).filter((request) => !isLeftToChance(request));
          assert.ok(length > 100, `only ${length} requests are taken by an ${kind}`);
        }
        const outcomes = requests.flatMap((request) => [stateOf(request), ...request.answers]);
        for (const outcome of ["reaches", "partly", "blocked", 500, 502, 503, ...(hasDefaultBackend ? [] : [404])])
          assert.ok(outcomes.includes(outcome), `no request ends as ${outcome}`);
      });

      it("names the Services that answer and the status code, and is seldom unknown, with --exec", async () => {
        const all = await traced(requests, "--exec");
        assert.deepEqual(disagreements(all, true), []);
        const { length } = all.filter(({ trace }) => trace.state === "unknown");
        assert.ok(length < all.length / 10, `${length} traces are unknown`);
      });

      it("does so without --exec, and gives the same traces from a snapshot", async () => {
        const path = plane.workspace.path("routes.json");
        writeFileSync(path, await plane.kubectl(["network-inspect", "snapshot", "-A"]));
        const [live, saved] = await Promise.all([traced(requests), traced(requests, "-f", path)]);
        assert.deepEqual(disagreements(live, false), []);
        const answerOf = ({ url, trace: { state, certainty, because, hops } }) => ({
          url,
          state,
          certainty,
          because,
          hops,
        });
        live.forEach((request, index) => assert.deepEqual(answerOf(saved[index]), answerOf(request)));
      });

      it("names each broken route, and no sound one", async () => {
        const { items } = await plane.get("ingresses,httproutes", "-A");
        const { findings } = await liveReport(plane, "routes", "-A");
        const found = (wanted) => {
          const ids = findings.filter(({ rule }) => rule === wanted).map(({ object }) => idOf(object.kind, object));
          return [...new Set(ids)].sort();
        };
        const those = (isWanted) =>
          items
            .filter(isWanted)
            .map(({ kind, metadata }) => idOf(kind, metadata))
            .sort();
        const withFault = (...faults) =>
          those((route) => faultsOfBackends(route).some((each) => faults.includes(each)));
        // The statuses are Traefik's own word. It writes none for a Gateway that is not its own.
        const hasNoAddress = ({ kind, status }) => kind === "Ingress" && !status.loadBalancer.ingress;
        const isAccepted = ({ conditions }) =>
          conditions.some(({ type, status }) => type === "Accepted" && status === "True");
        const isRefused = ({ kind, spec, status }) =>
          kind === "HTTPRoute" &&
          !status?.parents.some(isAccepted) &&
          !spec.parentRefs.some(({ name }) => name === "unclaimed");
        const expected = {
          "route-backend-missing": withFault("missing"),
          "route-no-ready-backend": withFault("podless", "unready", "wrong-target-name"),
          "route-unclaimed": ["Gateway site/unclaimed", ...those(hasNoAddress)],
          "route-not-accepted": those(isRefused),
        };
        for (const [rule, ids] of Object.entries(expected)) assert.deepEqual(found(rule), ids, rule);

        const rivals = those((route) => mayConflict(route, items));
        const isExpected = ({ rule, object }) =>
          rule in expected || (rule === "route-conflict" && rivals.includes(idOf(object.kind, object)));
        assert.deepEqual(
          findings.filter((finding) => !isExpected(finding)),
          [],
        );
      });

      if (round > 0) return;
      describe("with --probe", () => {
        const urlGiving = (answer) =>
          requests.find(
            (each) => each.manner === MANNERS[0] && !isLeftToChance(each) && String(each.answers) === answer,
          ).url;

        it("observes the proxy's connection to the Service that answers", async () => {
          const { hops, state, because } = await cluster.trace("outside", urlGiving("site/red"), "--exec", "--probe");
          const { status } = await plane.get("pod/servers", "-n", "site");
          assert.ok(!["blocked", "partly"].includes(state), because);
          const observed = hops.flatMap(({ observed }) => observed?.values ?? []);
          assert.ok(observed.includes(`${status.podIP}:8080 connects`), String(observed));
        });

        it("observes the refusal behind a 502", async () => {
          const { code, state, certainty, because } = await cluster.trace("outside", urlGiving("502"), "--probe");
          assert.deepEqual([code, state, certainty], [1, "blocked", "observed"], because);
          assert.match(because, /refused.*wrong-target.*9999/);
        });
      });
    });
  });
});
