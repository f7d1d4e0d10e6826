import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { brief, cli, cliOn, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import {
  backend,
  condition,
  endpoint,
  endpoints,
  list,
  node,
  NOW,
  selecting,
  service,
  slice,
} from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const n1 = node("n1");
const a = backend("a", ["10.244.0.5"]);
const b = backend("b", ["10.244.0.6"]);
const unready = backend("b", ["10.244.0.6"], { status: { conditions: [condition("Ready", "False")] } });
const onlyA = endpoints("web", { "10.244.0.5": "a" });
const both = endpoints("web", { "10.244.0.5": "a", "10.244.0.6": "b" });
const tolerating = (value) => ({ annotations: { "service.alpha.kubernetes.io/tolerate-unready-endpoints": value } });
const dualStackPod = backend("a", ["10.244.0.5", "fd00::5"]);
const endpointSkips = ({ skipped }) => skipped.filter(({ rule }) => rule.startsWith("service-endpoint"));

describe("with Endpoints in place of EndpointSlices", () => {
  describeRule("service-endpoint-stale", {
    flags: {
      "an address whose pod has gone": [
        [n1, selecting(), a, both],
        {
          args: ["--complete"],
          on: "web",
          severity: "error",
          computed: ["10.244.0.5"],
          says: /rewrites the Endpoints[^]*10.244.0.6 is ready in Endpoints web, but pod b has gone/,
        },
      ],
      "an unready pod among the ready addresses": [
        [n1, selecting(), a, unready, both],
        { on: "web", severity: "error", computed: ["10.244.0.5"], says: /pod b is not Ready/ },
      ],
    },
    accepts: {
      "an unready pod that is listed as such": [
        n1,
        selecting(),
        a,
        unready,
        endpoints("web", { "10.244.0.5": "a" }, { notReady: { "10.244.0.6": "b" } }),
      ],
      "an unready pod that is published": [n1, selecting({ publishNotReadyAddresses: true }), a, unready, both],
      "an unready pod that the old annotation tolerates": [n1, selecting({}, tolerating("true")), a, unready, both],
      "hand-written Endpoints of a Service without a selector": [n1, service("web", ["10.96.0.5"]), a, both],
      "stale Endpoints beside right slices": [n1, selecting(), a, both, slice("web", [endpoint("10.244.0.5", "a")])],
    },
    skips: {
      "on redacted addresses": [
        [n1, selecting(), a, endpoints("web", { "***HIDDEN***": "a" })],
        { code: "not-in-input", says: /redacted/ },
      ],
      "on a Service whose Endpoints were not saved": [
        [n1, selecting(), a, endpoints("db", {}), endpoints("other/web", {})],
        { code: "not-in-input", says: /holds no EndpointSlices/ },
      ],
    },
  });

  describeRule("service-endpoint-missing", {
    flags: {
      "a ready pod that is not listed": [
        [n1, selecting(), a, b, onlyA],
        {
          on: "web",
          severity: "error",
          computed: ["10.244.0.6", "10.244.0.5"],
          says: /which its Endpoints should offer/,
        },
      ],
      "the first family's address of a dual-stack pod": [
        [n1, selecting({}, {}, ["fd00:96::5", "10.96.0.5"]), dualStackPod, endpoints("web", {})],
        { on: "web", severity: "error", computed: ["fd00::5"] },
      ],
    },
    accepts: {
      "the absence of the second family": [n1, selecting({}, {}, ["10.96.0.5", "fd00:96::5"]), dualStackPod, onlyA],
      "the pod's first IP behind an old headless Service": [
        n1,
        selecting({ clusterIP: "None" }, {}, []),
        dualStackPod,
        onlyA,
      ],
      "the absence of a pod that lacks the named port": [
        [n1, selecting({ ports: [{ port: 80, targetPort: "http" }] }), a, endpoints("web", {})],
        { besides: ["warning service-backend-omitted web"] },
      ],
      "an unready pod that the old annotation keeps from being published": [
        n1,
        selecting({ publishNotReadyAddresses: true }, tolerating("false")),
        a,
        unready,
        onlyA,
      ],
    },
    skips: {
      "where the controller has cut the list": [
        [
          n1,
          selecting(),
          a,
          b,
          endpoints(
            "web",
            { "10.244.0.5": "a" },
            { annotations: { "endpoints.kubernetes.io/over-capacity": "truncated" } },
          ),
        ],
        { code: "not-in-input", says: /at most 1,000 addresses/ },
      ],
    },
  });

  it("the report says what they cannot show", async () => {
    assert.match((await reportOn([n1, selecting(), a, onlyA])).notes.join(), /neither a second IP family nor slices/);
    const slices = slice("web", [endpoint("10.244.0.5", "a")]);
    assert.deepEqual((await reportOn([n1, selecting(), a, onlyA, slices])).notes, []);
  });

  it("explain service compares with them too", async () => {
    const { stdout } = await cliOn(
      [n1, selecting(), a, b, onlyA],
      ["explain", "service/web", "--as-of", NOW, "-ojson"],
    );
    const { steps, backends } = JSON.parse(stdout);
    const step = steps.find(({ id }) => id === "endpoints");
    assert.deepEqual([step.values, step.reported, step.agrees], [["10.244.0.5", "10.244.0.6"], ["10.244.0.5"], false]);
    assert.deepEqual(
      backends.map(({ pod, isOffered }) => [pod, isOffered]),
      [
        ["a", true],
        ["b", false],
      ],
    );
  });

  it("a snapshot keeps them only if they are used", async () => {
    const saved = async (...objects) =>
      (await cliOn([n1, selecting(), a, both, ...objects], ["snapshot", "--complete"])).stdout;
    const report = parseReport(await cli(["all", "-f", "-", "--as-of", NOW, "-ojson"], { stdin: await saved() }));
    assert.deepEqual(brief(report), ["error service-endpoint-stale web"]);
    const { items } = JSON.parse(await saved(slice("web", [])));
    assert.deepEqual(
      items.map(({ kind }) => kind),
      ["Pod", "Node", "Service", "EndpointSlice"],
    );
  });

  describe("that are damaged", () => {
    const scratch = useScratch();
    const damaged = { ...both, subsets: "hunter2" };

    it("the rules are not checked, and the run goes on", async () => {
      const report = await reportOn([n1, selecting(), a, damaged, endpoints("db", {})]);
      assert.deepEqual(brief(report), []);
      assert.equal(endpointSkips(report).length, 2);
      assert.match(endpointSkips(report)[0].reason, /in Endpoints "default\/web", subsets should be a list/);
    });

    it("there is only a note if the slices are there", async () => {
      const healthy = [n1, selecting(), a, slice("web", [endpoint("10.244.0.5", "a")])];
      const report = await reportOn([...healthy, damaged]);
      assert.deepEqual({ ...report, notes: [] }, await reportOn(healthy));
      assert.match(report.notes.join(), /a malformed Endpoints was left out/);
    });

    it("a bundle is still read when their file is cut short, or they could not be collected", async () => {
      const text = JSON.stringify({ apiVersion: "v1", kind: "EndpointsList", items: [endpoints("db", {}), onlyA] });
      const bundles = {
        cut: { "endpoints/default.json": text.slice(0, -40) },
        failed: { "endpoints/default.json": "[]", "endpoints-errors.json": '["forbidden"]' },
      };
      for (const [name, files] of Object.entries(bundles)) {
        const rest = {
          "nodes.json": list([n1]),
          "pods/default.json": list([a]),
          "services/default.json": list([selecting()]),
        };
        for (const [path, content] of Object.entries({ ...rest, ...files })) {
          mkdirSync(dirname(scratch(`${name}/cluster-resources/${path}`)), { recursive: true });
          scratch(`${name}/cluster-resources/${path}`, content);
        }
        const report = parseReport(await cli(["all", "-f", scratch(name), "--as-of", NOW, "-ojson"]));
        assert.deepEqual(
          [brief(report), endpointSkips(report).length, report.notes.length],
          [[], 2, name === "cut" ? 1 : 0],
          name,
        );
      }
    });
  });
});
