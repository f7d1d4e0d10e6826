import assert from "node:assert/strict";
import { assertRefused, cli, cliOn, parseReport } from "../../support/cli.ts";
import {
  base,
  crashedNginx,
  down,
  HOST,
  nginx,
  ofNginx,
  publicGateway,
  route,
  shiftRoute,
  site,
  toward,
  traceURL,
  traefik,
} from "../../support/entry-cluster.ts";
import { service } from "../../support/objects.ts";
import { ingress, networkPolicy, traefikRoute } from "../../support/policies.ts";
import { app, named } from "../../support/policy-traces.ts";
import { appPod, served, shop } from "../../support/shop-cluster.ts";

const URL = `http://${HOST}/`;
const web = site("web", { "/": "web" });
const hopsOf = ({ hops }) => hops.map(({ id, state, fromProxy }) => `${fromProxy ? ">" : ""}${id} ${state}`);
const admitting = (...ingress) => networkPolicy("in", { podSelector: app("web"), ingress });
const traceOf = (objects, ...words) => cliOn([...base, ...objects], ["trace", ...words, "-n", "shop"], { columns: 80 });

describe("the two connections of a request", () => {
  it("are hops before and after the route", async () => {
    assert.deepEqual(hopsOf(await traceURL([...nginx(), web], "/")), [
      ...["name unknown", "service ok", "nodes unknown", "ingress-policy ok", "port ok", "route ok"],
      ...[">service ok", ">egress-policy ok", ">nodes unknown", ">ingress-policy ok", ">port ok"],
    ]);
  });

  it("end at a proxy that is down, and the route is judged all the same", async () => {
    const trace = await traceURL([...crashedNginx, web], "/");
    assert.equal(trace.state, "blocked");
    assert.match(trace.because, /^at Service edge\/nginx, .*CrashLoopBackOff/);
    assert.deepEqual(hopsOf(trace).slice(1, 3), ["service broken", "route unreached"]);
  });

  it("meet the policies of the backends from the proxy's pods, and not from the client", async () => {
    const states = [named("edge"), named("pay")].map(async (namespaceSelector) => {
      return (await traceURL([...nginx(), web, admitting({ from: [{ namespaceSelector }] })], "/")).state;
    });
    assert.deepEqual(await Promise.all(states), ["reaches", "blocked"]);
  });

  it("meet the proxy's own policies on both sides", async () => {
    for (const [type, hop] of [
      ["Ingress", "ingress-policy broken"],
      ["Egress", ">egress-policy broken"],
    ]) {
      const closed = networkPolicy("closed", { podSelector: {}, policyTypes: [type] }, { meta: { namespace: "edge" } });
      const trace = await traceURL([...nginx(), web, closed], "/");
      assert.deepEqual([trace.state, hopsOf(trace).filter((each) => each.endsWith("broken"))], ["blocked", [hop]]);
    }
  });

  it("leave a policy open if the proxy is not known", async () => {
    const objects = [
      ...publicGateway(undefined, { hasProxy: false }),
      route("web", [toward("web")]),
      admitting({ from: [{ podSelector: {} }] }),
    ];
    assert.equal((await traceURL(objects, "/")).state, "unknown");
  });

  it("start at a pod that dials the public host, or the proxy's Service", async () => {
    const objects = [
      ...shop().filter(({ metadata }) => metadata.namespace === "kube-system"),
      ...nginx(),
      ...down,
      site("web", { "/": "down" }),
    ];
    for (const [url, flags] of [
      [URL, []],
      ["http://nginx.edge/", ["--header", `Host: ${HOST}`]],
    ]) {
      assert.match((await traceURL(objects, url, flags, "deploy/api")).because, /gets 503/);
    }
    const bare = await traceURL(objects, "nginx.edge:80", [], "deploy/api");
    assert.deepEqual(
      [bare.state, bare.notes],
      ["reaches", ["it ends at a proxy; give a URL to follow a request from there"]],
    );
  });
});

describe("what a trace does not know of routes", () => {
  it("is whether another host leads to a load balancer that is no proxy's", async () => {
    const other = service("pay/lb", ["10.96.3.1"], { type: "LoadBalancer" });
    assert.equal((await traceURL([...nginx(), web, other], "http://example.org/")).state, "unknown");
  });

  it("is what plain files lack", async () => {
    for (const path of ["/api", "/x"]) {
      const trace = parseReport(
        await traceOf([...nginx(), site("web", { "/api": "api" })], "outside", `http://${HOST}${path}`, "-o", "json"),
      );
      assert.deepEqual([trace.state, trace.code], ["unknown", 3]);
      assert.match(JSON.stringify(trace.hops), /may lack some Ingresses/);
    }
  });

  it("is what a malformed Ingress takes", async () => {
    assert.match(
      (await traceURL([...nginx(), web, ingress("odd", { rules: "a" })], "/x")).because,
      /shop\/odd .* is malformed/,
    );
  });

  it("is what a proxy does by its own kinds", async () => {
    const pods = [appPod("edge/ingressgateway-a", "10.244.1.9", [80])];
    const istio = [
      ...pods,
      ...served("edge/istio", "10.96.2.9", pods, [{ port: 80, targetPort: 80, protocol: "TCP" }]),
    ];
    assert.match((await traceURL(istio, "http://10.96.2.9/", [], "deploy/api")).because, /its own kinds of route/);
  });

  it("is the rules in a snapshot that kept only their hosts", async () => {
    const saved = JSON.parse((await cliOn([...base, ...nginx(), web], ["snapshot", "--complete"])).stdout);
    const stdin = JSON.stringify(saved).replace(/,\\"route-details\\"/, "");
    const trace = parseReport(await cli(["trace", "outside", URL, "-f", "-", "-o", "json"], { stdin }));
    assert.deepEqual(
      [trace.state, trace.because],
      [
        "unknown",
        "an earlier release saved this snapshot, without the rules of routes and the settings of their proxies",
      ],
    );
  });
});

describe("the secrets of a request and of its routes", () => {
  const SECRET = "kX9f2mQ7vL4w";
  const match = { headers: [{ name: "X-Origin", value: SECRET }], queryParams: [{ name: "key", value: SECRET }] };
  const objects = [
    ...base,
    ...nginx([`--default-ssl-certificate=${SECRET}`]),
    ...traefik([`--providers.http.headers.a=${SECRET}`, "--providers.kubernetesingress.strictprefixmatching"]),
    ...publicGateway(),
    route("web", [toward("api", match)]),
    site(
      "a",
      { "/": "web" },
      {
        host: "a.example.com",
        annotations: ofNginx({ "configuration-snippet": SECRET, "canary-by-header-value": SECRET }),
      },
    ),
    site("b", { "/": "web", "/api": "api" }, { host: "b.example.com", className: "traefik" }),
    traefikRoute("own", { routes: [{ match: `Host(\`c.example.com\`) && Header(\`A\`, \`${SECRET}\`)` }] }),
    shiftRoute("d", { host: "d.example.com", tls: { termination: "edge", key: SECRET } }),
  ];
  const urls = [
    `${URL}${SECRET}?key=${SECRET}`,
    `${URL}${SECRET}`,
    "http://a.example.com/",
    "http://b.example.com/apis",
    "https://d.example.com/",
  ];
  const words = (url) => ["trace", "outside", url, "--header", `X-Origin: ${SECRET}`, "--complete", "-o", "json"];

  it("are in no trace and no snapshot, which gives the same traces", async () => {
    const { stdout: saved } = await cliOn(objects, ["snapshot", "--complete"]);
    assert.ok(!saved.includes(SECRET));
    const states = [];
    for (const url of urls) {
      const direct = await cliOn(objects, words(url));
      assert.ok(!direct.stdout.includes(SECRET), url);
      assert.deepEqual(
        parseReport(await cli([...words(url), "-f", "-"], { stdin: saved })).hops,
        parseReport(direct).hops,
      );
      states.push(parseReport(direct).state);
    }
    assert.deepEqual(states, ["reaches", "blocked", "unknown", "reaches", "reaches"]);
  });

  it("are not repeated for a mistyped header", async () => {
    const refusal = await traceOf([], "outside", URL, "--header", `Authorization ${SECRET}`);
    assertRefused(refusal, /--header/);
    assert.ok(!refusal.stderr.includes(SECRET));
  });
});

describe("the flags of a request", () => {
  const refusals = {
    "an entry that does not exist": [[URL, "--via", "ingress/wbe"], /"wbe" not found/],
    "an entry of another kind": [[URL, "--via", "service/web"], /ingress\/NAME/],
    "a method without a URL": [["web:80", "--method", "GET"], /need a URL/],
    "a URL that is too long": [[URL + "a".repeat(9000)], /more than 8192/],
  };
  for (const [what, [words, pattern]] of Object.entries(refusals)) {
    it(`refuse ${what}`, async () => assertRefused(await traceOf([...nginx(), web], "outside", ...words), pattern));
  }
});
