import assert from "node:assert/strict";
import { parseIP } from "../../../src/address/ip.ts";
import { mayBeRouted, routesTaking } from "../../../src/connections/route/index.ts";
import { routeInputs } from "../../../src/inputs/routes.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { pod, service } from "../../support/objects.ts";
import { gateway, grpcRoute, httpRoute, ingress, openShiftRoute, tlsRoute } from "../../support/policies.ts";
import { collectedFrom } from "../../support/snapshots.ts";

const INPUTS = routeInputs(() => true, []);
const BALANCER = "203.0.113.80";

const podWith = (labels) => Pod.decode(pod("shop/p", ["10.244.0.5"], { labels }));
const ordinary = podWith({ app: "web" });
const nginx = podWith({ "app.kubernetes.io/name": "ingress-nginx" });

const servedAt = (entry) => ({ status: { loadBalancer: { ingress: [entry] } } });
const forHost = (host) => ingress("web", { rules: [{ host }] });
const catchAll = ingress("all", { rules: [{}] }, servedAt({ ip: BALANCER }));
const edge = gateway("edge", { listeners: [{ port: 8443 }] }, { status: { addresses: [{ value: "2001:DB8::80" }] } });

const request = ({ ips = [], ...rest }) => ({ port: 80, isURL: true, backends: [], ips: ips.map(parseIP), ...rest });
const clusterWith = (objects, isComplete = true) =>
  collectedFrom([service("shop/web", ["10.96.0.5"]), ...objects], INPUTS, isComplete);

// Each row has the routes, the request, and the names of those that may take it.
const REQUESTS = {
  "a host, in any case and with a dot": [[forHost("a.example.com"), catchAll], { host: "A.example.com." }, ["web"]],
  "a host under a wildcard": [[forHost("*.example.com")], { host: "a.example.com" }, ["web"]],
  "the wildcard's own domain": [[forHost("*.example.com")], { host: "example.com" }],
  "a host that only ends alike": [[forHost("*.example.com")], { host: "badexample.com" }],
  "a host on port 443 without a URL": [
    [forHost("a.example.com")],
    { host: "a.example.com", port: 443, isURL: false },
    ["web"],
  ],
  "a host on a database's port": [[forHost("a.example.com")], { host: "a.example.com", port: 5432, isURL: false }],
  "a host on a listener's port": [
    [edge, tlsRoute("tls", { hostnames: ["a.example.com"] })],
    { host: "a.example.com", port: 8443, isURL: false },
    ["tls"],
  ],
  "a host of two routes": [
    [httpRoute("http", { hostnames: ["a.example.com"] }), grpcRoute("grpc", { hostnames: ["*.com"] })],
    { host: "a.example.com" },
    ["http", "grpc"],
  ],
  "a sibling of a wildcard Route's host": [
    [openShiftRoute("web", { host: "www.example.com", wildcardPolicy: "Subdomain" })],
    { host: "a.example.com" },
    ["web"],
  ],
  "an outside host that nothing names": [[catchAll], { host: "example.org" }],
  "an IP in a status": [[catchAll], { ips: [BALANCER] }, ["all"]],
  "the same at a proxy of an unknown make": [[catchAll], { ips: [BALANCER], backends: [ordinary] }, ["all"]],
  "another Service's port at that IP": [[catchAll], { ips: [BALANCER], port: 9090, backends: [ordinary] }],
  "a Gateway's IP in another spelling": [[edge], { ips: ["2001:db8::80"], port: 8443, isURL: false }, ["edge"]],
  "a load balancer's name": [
    [ingress("web", {}, servedAt({ hostname: "lb.example.com" }))],
    { host: "lb.example.com" },
    ["web"],
  ],
  "a proxy's own Service": [[forHost("a.example.com")], { host: "web.shop", backends: [nginx] }, ["web"]],
  "a Gateway's pod": [
    [edge],
    { ips: ["10.244.0.5"], backends: [podWith({ "gateway.networking.k8s.io/gateway-name": "edge" })] },
    ["edge"],
  ],
  "a proxy's port for metrics": [[catchAll], { host: "web.shop", port: 10254, isURL: false, backends: [nginx] }],
  "a proxy without routes": [[], { host: "web.shop", backends: [nginx] }],
  "a proxy with its own kinds of route": [
    [],
    { host: "web.shop", backends: [podWith({ istio: "ingressgateway" })] },
    [],
  ],
};

describe("the routes that take a request", () => {
  for (const [situation, [routes, asked, expected]] of Object.entries(REQUESTS)) {
    it(`${situation}: ${expected ? "may be taken" : "is not taken"}`, async () => {
      const outcome = routesTaking(request(asked), await clusterWith(routes));
      assert.deepEqual(
        outcome?.routes.map(({ name }) => name),
        expected,
      );
      assert.equal(outcome?.unknown.effect, expected && "undecided");
    });
  }

  it("need not be read for a request that goes straight to ordinary pods", async () => {
    const cluster = await clusterWith([catchAll, forHost("web.shop")], false);
    const names = ["web", "web.shop", "web.shop.svc", "web.shop.svc.example.org.", "p.web", "10-244-0-5.shop.pod"];
    for (const asked of [...names.map((host) => ({ host })), { ips: ["10.96.0.5"] }, { ips: ["10.244.0.5"] }]) {
      const direct = request({ ...asked, backends: [ordinary] });
      assert.deepEqual(
        [mayBeRouted(direct, cluster), routesTaking(direct, cluster)],
        [false, undefined],
        JSON.stringify(asked),
      );
    }
  });

  it("are named, unseen in plain files, and unknown beside a malformed one", async () => {
    const reason = async (routes, isComplete) => {
      const { unknown } = routesTaking(request({ host: "a.example.com" }), await clusterWith(routes, isComplete));
      return `${unknown.effect}: ${unknown.because}`;
    };
    assert.match(await reason([forHost("a.example.com")], false), /^undecided: Ingress shop\/web may take the request/);
    assert.match(await reason([], false), /^unseen: .*Ingresses.*--complete$/);
    assert.match(await reason([ingress("web", { rules: "a" })], true), /^undecided: Ingress shop\/web may take/);
    assert.match(await reason([httpRoute("web", { hostnames: "a" })], true), /^undecided: .*a malformed HTTPRoute/);
  });
});
