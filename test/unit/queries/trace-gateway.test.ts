import {
  describeRequests,
  down,
  HOST,
  LATER,
  prefix,
  publicGateway,
  route,
  said,
  to,
  toward,
  WEB_LISTENER,
} from "../../support/entry-cluster.ts";
import { service, slice } from "../../support/objects.ts";
import { grpcRoute, listenerSet, referenceGrant, tcpRoute, tlsRoute } from "../../support/policies.ts";

const header = (text) => ["--header", text];
const version = { headers: [{ name: "Version", value: "two" }] };
const byPart = route("web", [
  toward("web"),
  toward("api", prefix("/api"), version, { method: "POST" }, { queryParams: [{ name: "beta", value: "1" }] }),
]);
const sharing = (...backendRefs) => route("web", [{ backendRefs }]);
const toPayments = sharing(to("payments", { namespace: "pay" }));
const grant = (name) =>
  referenceGrant(
    "shop",
    {
      from: [{ group: "gateway.networking.k8s.io", kind: "HTTPRoute", namespace: "shop" }],
      to: [{ group: "", kind: "Service", name }],
    },
    { meta: { namespace: "pay" } },
  );
const withStatus = (conditions, options = {}) => route("web", [toward("web")], { conditions, ...options });
const refused = said("Accepted", "False", { reason: "UnsupportedValue", message: "no such filter" });
const pattern = (value) => ({ path: { type: "RegularExpression", value } });

describeRequests("a request through a Gateway", publicGateway(), {
  "the rule without a match": [[byPart], "/apis", "web", /load balancer 80 -> 10080[^]*listener web/],
  "a prefix": [[byPart], "/api/", "api"],
  "a header, in any case": [[byPart], "/", "api", header("version: two")],
  "a header with another value": [[byPart], "/", "web", header("Version: one")],
  "a method": [[byPart], "/", "api", ["--method", "post"]],
  "the first value of a parameter": [[byPart], "/?beta=1&beta=2", "api"],
  "a parameter in another case": [[byPart], "/?Beta=1", "web"],
  "a missing header": [
    [route("web", [toward("web", version)])],
    "/",
    "blocked",
    /gets 404[^]*differs in the header Version/,
  ],
  "an exact host over a longer path": [
    [route("a", [toward("api", prefix("/api"))], { hostnames: ["*.com"] }), route("b", [toward("web")])],
    "/api",
    "web",
  ],
  "the older route": [
    [route("a", [toward("api")], { meta: { creationTimestamp: LATER } }), route("b", [toward("web")])],
    "/",
    "web",
  ],
  weights: [[sharing(to("web", { weight: 3 }), to("api"), to("gone", { weight: 0 }))], "/", "web,api", /75%/],
  "a share for a missing Service": [[sharing(to("web"), to("gone"))], "/", "partly", /gets 500/],
  "a share for a Service that is down": [[...down, sharing(to("web"), to("down"))], "/", "partly", /gets 503/],
  "no backend": [[route("web", undefined)], "/", "blocked", /gets 500.*has no backend/],
  "the target port": [[sharing(to("web", { port: 8080 }))], "/", "blocked", /not the pods'/],
  "another namespace": [[toPayments], "/", "blocked", /gets 500.*no ReferenceGrant in namespace pay/],
  "that with a grant": [[toPayments, grant("payments")], "/", "payments"],
  "that with a grant for another Service": [[toPayments, grant("other")], "/", "blocked"],
  "a controller's own kind of backend": [
    [sharing(to("a", { group: "gateway.envoyproxy.io", kind: "Backend" }))],
    "/",
    "unknown",
  ],
  "a kind that nobody has": [[sharing(to("a", { group: "example.com", kind: "Nothing" }))], "/", "blocked"],
  "a redirect": [
    [route("web", [{ filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https" } }] }])],
    "/",
    "redirect",
    /\(302\) to https:\/\/shop/,
  ],
  "a filter of the controller's": [
    [route("web", [{ ...toward("web"), filters: [{ type: "ExtensionRef" }] }])],
    "/",
    "unknown",
  ],
  "a pattern alone": [[route("web", [toward("api", pattern("/v\\d+/.*"))])], "/v2/a", "api"],
  "a pattern that does not match": [[route("web", [toward("web"), toward("api", pattern("/v\\d+/.*"))])], "/a", "web"],
  "a pattern beside a prefix": [
    [route("web", [toward("web"), toward("api", pattern("/v\\d+/.*"))])],
    "/v2/a",
    "unknown",
    /either may win/,
  ],
  "a pattern for a header": [
    [route("web", [toward("web", { headers: [{ type: "RegularExpression", name: "A", value: "b+" }] })])],
    "/",
    "unknown",
    header("A: b"),
  ],
  "a gRPC method": [
    [route("web", [toward("web"), toward("api", { method: { service: "a.B", method: "Get" } })], { kind: grpcRoute })],
    `grpc://${HOST}/a.B/Get`,
    "api",
  ],
  "a gRPC method of any service": [
    [route("web", [toward("api", { method: { method: "Get" } })], { kind: grpcRoute })],
    `grpc://${HOST}:80/c.D/Get`,
    "api",
  ],
  "a port without a listener": [[byPart], `http://${HOST}:81/`, "blocked"],
  "a listener that does not exist": [
    [route("web", [toward("web")], { parent: { sectionName: "wbe" } })],
    "/",
    "blocked",
    /no listener named "wbe"/,
  ],
  "a route of another namespace": [
    [route("web", [toward("payments")], { meta: { namespace: "pay" } })],
    "/",
    "blocked",
    /allow no routes from namespace pay/,
  ],
  "a status that accepts it": [[withStatus([said("Accepted", "True")])], "/", "web", /status: Accepted=True$/m],
  "a status that refuses it": [
    [withStatus([refused])],
    "/",
    "blocked",
    /Accepted=False \(UnsupportedValue\): "no such filter"/,
  ],
  "that status, when it is stale": [[withStatus([refused], { meta: { generation: 2 } })], "/", "web", /stale/],
  "a complaint that nothing explains": [
    [withStatus([said("Accepted", "True"), said("ResolvedRefs", "False")])],
    "/",
    "unknown",
    /ResolvedRefs=False/,
  ],
});

const listener = (name, more) => ({ ...WEB_LISTENER, name, ...more });
const TLS = { port: 443, protocol: "HTTPS" };
const ofPay = route("web", [toward("payments")], { meta: { namespace: "pay" } });
const selecting = (team) =>
  listener("web", { allowedRoutes: { namespaces: { from: "Selector", selector: { matchLabels: { team } } } } });
const onListener = (sectionName, target) =>
  route(sectionName, [toward(target)], { parent: { sectionName }, hostnames: [] });
const twoHosts = (more) => [listener("any", more), listener("own", { hostname: "*.example.com", ...more })];
const wider = [
  route("a", [toward("api", prefix("/api"))]),
  route("b", [toward("web")], { hostnames: ["*.example.com"] }),
];
const set = listenerSet("more", { parentRef: { name: "public" }, listeners: [listener("own", { hostname: HOST })] });
const inSet = route("web", [toward("api")], { parent: { kind: "ListenerSet", name: "more" } });
const ofCilium = [
  ...publicGateway(undefined, { hasProxy: false, status: { addresses: [{ value: "203.0.113.31" }] } }),
  service(
    "shop/cilium-gateway-public",
    ["10.96.3.1"],
    { type: "LoadBalancer" },
    { status: { loadBalancer: { ingress: [{ ip: "203.0.113.31" }] } } },
  ),
  slice("shop/cilium-gateway-public", ["192.192.192.192"], { ports: [{ port: 9999 }] }),
];
const pending = { conditions: [said("Accepted", "Unknown", { reason: "Pending" })] };

describeRequests("a Gateway's listeners", [], {
  "the most specific hostname": [
    [...publicGateway(twoHosts()), onListener("any", "web"), onListener("own", "api")],
    "http://a.b.example.com/",
    "api",
  ],
  "a route on only the wider one": [[...publicGateway(twoHosts()), onListener("any", "web")], "/", "blocked"],
  "a header Host for another listener than the name's": [
    [...publicGateway(twoHosts(TLS)), onListener("any", "web"), onListener("own", "api")],
    `https://${HOST}/`,
    "blocked",
    /421/,
    header("Host: example.org"),
  ],
  "plain HTTP to HTTPS": [
    [...publicGateway([listener("tls", TLS)]), byPart],
    `http://${HOST}:443/`,
    "blocked",
    /speaks HTTPS/,
  ],
  "a certificate of another namespace": [
    [
      ...publicGateway([listener("tls", { ...TLS, tls: { certificateRefs: [{ name: "a", namespace: "pay" }] } })]),
      byPart,
    ],
    `https://${HOST}/`,
    "blocked",
    /Secret pay\/a, and no ReferenceGrant/,
  ],
  "a listener in conflict": [
    [
      ...publicGateway(undefined, {
        status: { listeners: [{ name: "web", conditions: [said("Conflicted", "True")] }] },
      }),
      byPart,
    ],
    "/",
    "blocked",
  ],
  "a selected namespace": [[...publicGateway([selecting("pay")]), ofPay], "/", "payments"],
  "another namespace": [[...publicGateway([selecting("ops")]), ofPay], "/", "blocked"],
  "a wider host's rule": [[...publicGateway(), ...wider], "/", "web"],
  "the same on Envoy": [
    [...publicGateway(undefined, { controllerName: "gateway.envoyproxy.io/a" }), ...wider],
    "/",
    "unknown",
  ],
  "a ListenerSet that is allowed": [
    [...publicGateway(undefined, { allowedListeners: { namespaces: { from: "Same" } } }), set, inSet],
    "/",
    "api",
  ],
  "one that is not": [[...publicGateway(), set, inSet], "/", "blocked"],
  "a TCPRoute": [
    [
      ...publicGateway([listener("db", { port: 5432, protocol: "TCP" })]),
      route("db", [toward("api")], { kind: tcpRoute, hostnames: [] }),
    ],
    "203.0.113.30:5432",
    "api",
  ],
  "a TLSRoute whose Service is down": [
    [
      ...down,
      ...publicGateway([listener("tls", { port: 443, protocol: "TLS" })]),
      route("db", [toward("down")], { kind: tlsRoute }),
    ],
    `${HOST}:443`,
    "blocked",
    /^at Service shop\/down/,
  ],
  "a Service that Cilium serves itself": [[...ofCilium, byPart], "/", "web", /is not among the cluster's objects/],
  "the same by its address": [[...ofCilium, byPart], "http://203.0.113.31/", "web", header(`Host: ${HOST}`)],
  "no status and no proxy": [
    [...publicGateway(undefined, { hasProxy: false }), byPart],
    "/",
    "web",
    /only the route and its backends were judged/,
  ],
  "a status that waits for a controller": [
    [...publicGateway(undefined, { hasProxy: false, status: pending }), byPart],
    "/",
    "blocked",
    /no controller takes Gateway/,
  ],
  "a class that does not exist": [
    [...publicGateway(undefined, { hasProxy: false, gatewayClassName: "x" }), byPart],
    "/",
    "blocked",
    /"x" does not exist/,
  ],
  "a Gateway that does not exist": [[byPart], "/", "blocked", /Gateway shop\/public, which does not exist/],
});
