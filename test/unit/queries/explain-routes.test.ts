import assert from "node:assert/strict";
import { assertRefused, brief, cli, cliOn, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { condition, list, selecting, slice } from "../../support/objects.ts";
import { openShiftRoute } from "../../support/policies.ts";
import {
  application,
  edge,
  forbidden,
  ingressTo,
  placed,
  publicGateway,
  routeWith,
} from "../../support/route-answers.ts";
import { declaring, nodes } from "../../support/serving.ts";

const toWeb = { backendRefs: [{ name: "web", port: 80 }] };
const cluster = [...application, ...edge, ...publicGateway];
const explained = (objects, subject) => reportOn([...cluster, ...objects], ["explain", subject, "--complete"]);
const stepOf = ({ steps }, id) => steps.find((step) => step.id === id);
const statesOf = ({ rules }) => rules.flatMap(({ backends }) => backends.map(({ state }) => state));

describe("explain, for Ingresses, Gateways and routes", () => {
  const against = useFakeServer();
  const scratch = useScratch();
  const shop = ingressTo("shop", { "/": "web:80", "/old": "web:8080", "/gone": "gone:80" });

  it("shows the class, the proxy, the status, each rule and the findings of an Ingress", async () => {
    const answer = await explained([shop], "ingress/shop");
    assert.deepEqual(Object.fromEntries(answer.steps.map(({ id, values }) => [id, values])), {
      class: ["edge"],
      controller: ["the ingress controller of class edge"],
      "proxy-pods": ["edge/proxy-1"],
      "proxy-addresses": ["Service edge/proxy: load balancer 203.0.113.10, ClusterIP 10.96.0.9"],
      status: ["address 203.0.113.10"],
    });
    assert.deepEqual(statesOf(answer), ["serves", "fails", "fails"]);
    assert.deepEqual(answer.rules[0].matches, ["shop.example.com/"]);
    assert.deepEqual(answer.rules[0].backends[0].values, ["1 of 1 pod ready"]);
    assert.deepEqual([answer.code, ...brief(answer)], [0, "error route-backend-missing shop"]);
  });

  it("gives the same answer on a cluster and from its snapshot", async () => {
    const objects = [shop, routeWith("api", [toWeb])];
    const routes = servedCluster([...cluster, ...objects]);
    const saved = scratch("snapshot.json", (await against(routes, ["snapshot", "-A"])).stdout);
    const gist = (answer) => [answer.steps, answer.rules, brief(answer)];
    for (const subject of ["ingress/default/shop", "httproute/default/api", "gateway/default/public"]) {
      const ask = ["explain", subject, "-ojson"];
      const expected = gist(await explained(objects, subject));
      assert.deepEqual(gist(parseReport(await against(routes, ask))), expected);
      assert.deepEqual(gist(parseReport(await cli([...ask, "-f", saved]))), expected);
    }
  });

  it("does not call a backend broken that plain files may just lack", async () => {
    const answer = await reportOn([...cluster, shop], ["explain", "ingress/shop"]);
    assert.deepEqual(statesOf(answer), ["serves", "fails", "unknown"]);
  });

  it("does not call a backend sound or broken if Services may not be read", async () => {
    const denied = { "/api/v1/services": forbidden, "/api/v1/namespaces/default/services": forbidden };
    const routes = { ...servedCluster([...cluster, shop]), ...denied };
    const answer = parseReport(await against(routes, ["explain", "ingress/shop", "-ojson"]));
    assert.deepEqual(statesOf(answer), ["unknown", "unknown", "unknown"]);
    assert.equal(stepOf(answer, "proxy-addresses").certainty, "unknown");
  });

  it("judges each port of a Service by itself", async () => {
    const ports = [
      { name: "http", port: 80, targetPort: 8080 },
      { name: "admin", port: 81, targetPort: "admin" },
    ];
    const endpoint = { addresses: ["10.244.0.5"], conditions: { ready: true }, targetRef: { kind: "Pod", name: "a" } };
    const objects = [
      ...nodes,
      selecting({ ports }),
      declaring("a", 5, [8080]),
      slice("web", [endpoint], { ports: [{ name: "http", port: 8080 }] }),
      ingressTo("shop", { "/": "web:80", "/admin": "web:81" }),
    ];
    assert.deepEqual(statesOf(await reportOn(objects, ["explain", "ing/shop", "--complete"])), ["serves", "fails"]);
  });

  it("leaves out the findings of another kind of route with the same name", async () => {
    assert.deepEqual(brief(await explained([shop, routeWith("shop", [toWeb])], "httproute/shop")), []);
  });

  it("says why no controller takes an Ingress", async () => {
    const lost = ingressTo("lost", { "/": "web:80" }, { className: "egde", status: { loadBalancer: { ingress: [] } } });
    const { values, because } = stepOf(await explained([lost], "ingress/lost"), "controller");
    assert.deepEqual(values, []);
    assert.match(because, /its class "egde" does not exist/);
  });

  it("shows a stale status as stale, and replays the parent", async () => {
    const refusal = condition("Accepted", "False", undefined, {
      reason: "NoMatch",
      message: "no",
      observedGeneration: 1,
    });
    const status = { parents: [{ parentRef: { name: "public" }, conditions: [refusal] }] };
    const route = routeWith("api", [toWeb], { meta: placed("default", { generation: 2 }), status });
    const answer = await explained([route], "httproute/api");
    assert.match(stepOf(answer, "status").values[0], /Accepted=False \(NoMatch\): "no"; that is stale/);
    assert.deepEqual(stepOf(answer, "parents").values, [
      "Gateway default/public takes it at listener http (port 8000)",
    ]);
  });

  it("names a parent that does not exist", async () => {
    const answer = await explained([routeWith("api", [toWeb], { parent: "private" })], "httproute/api");
    assert.match(stepOf(answer, "parents").values[0], /names Gateway default\/private, which does not exist/);
  });

  it("lists the routes at each listener of a Gateway", async () => {
    const answer = await explained([routeWith("api", [toWeb])], "gtw/public");
    assert.deepEqual(stepOf(answer, "listeners").values, [
      "http (HTTP, port 8000, any host) has HTTPRoute default/api",
    ]);
  });

  it("shows redirects and weights", async () => {
    const route = routeWith("api", [
      { filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https", statusCode: 301 } }] },
      { backendRefs: [...toWeb.backendRefs, { name: "gone", port: 80, weight: 0 }] },
    ]);
    const { stdout } = await cliOn([...cluster, route], ["explain", "httproute/api", "--complete"]);
    assert.match(stdout, /ok +redirects to https \(301\)/);
    assert.match(stdout, /ok +Service web:80 \(100%\), 1 of 1 pod ready\n +- +Service gone:80 \(0%\)/);
  });

  it("explains an OpenShift Route", async () => {
    const status = { ingress: [{ routerName: "default", conditions: [condition("Admitted", "True")] }] };
    const route = openShiftRoute("shop", { host: "shop.example.com", to: { name: "web" } }, { meta: placed(), status });
    const answer = await explained([route], "route/shop");
    assert.deepEqual(stepOf(answer, "status").values, ["router default: Admitted=True"]);
    assert.deepEqual(statesOf(answer), ["serves"]);
  });

  it("keeps a broken rule when it cuts a long list short", async () => {
    const sound = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`/${index}`, "web:80"]));
    const long = ingressTo("long", { ...sound, "/last": "web:81" });
    const { stdout } = await cliOn([...cluster, long], ["explain", "ingress/long"]);
    assert.match(stdout, /\/last\n +BROKEN[^]*16 more/);
  });

  for (const format of ["wide", "json", "markdown"]) {
    it(`prints no value of a header, a parameter or an unreplayed annotation with -o ${format}`, async () => {
      const matches = [
        { headers: [{ name: "x-key", value: "hunter2" }], queryParams: [{ name: "q", value: "hunter2" }] },
      ];
      const annotations = { "nginx.ingress.kubernetes.io/auth-url": "hunter2" };
      const objects = [routeWith("api", [{ matches, ...toWeb }]), ingressTo("shop", {}, { meta: { annotations } })];
      for (const [subject, name] of [
        ["httproute/api", /header x-key and parameter q/],
        ["ingress/shop", /auth-url/],
      ] as const) {
        const { stdout } = await cliOn([...cluster, ...objects], ["explain", subject, "-o", format]);
        assert.match(stdout, name);
        assert.doesNotMatch(stdout, /hunter2|digest/);
      }
    });
  }

  it("keeps a path from acting on a terminal or on Markdown", async () => {
    const objects = [...cluster, ingressTo("shop", { "/\u001b[2J<img src=x>": "web:80" })];
    assert.ok(!(await cliOn(objects, ["explain", "ingress/shop"])).stdout.includes("\u001b"));
    assert.doesNotMatch(
      (await cliOn(objects, ["explain", "ingress/shop", "-omarkdown"])).stdout,
      /\| [^`|]*[^\\`|]<img/,
    );
  });

  it("takes kubectl's spellings, and offers a near name", async () => {
    for (const type of ["ing", "Ingresses", "ingress.networking.k8s.io", "ingresses.v1.networking.k8s.io"])
      assert.equal((await explained([shop], `${type}/shop`)).object.kind, "Ingress");
    assertRefused(await cliOn([shop], ["explain", "gateway.networking.istio.io/public"]), /cannot explain/);
    assertRefused(await cliOn([shop], ["explain", "ingress/shpo"]), /explain ingress\/shop/);
  });

  it("completes the names of routes", async () => {
    const file = scratch("routes.json", list([shop]));
    assert.match((await cli(["__complete", "explain", "-f", file, "ing/"])).stdout, /^ing\/shop$/m);
  });
});
