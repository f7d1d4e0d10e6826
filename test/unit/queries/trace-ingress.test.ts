import { externalName } from "../../support/objects.ts";
import { traefikRoute } from "../../support/policies.ts";
import {
  backend,
  describeRequests,
  down,
  HOST,
  ingressClass,
  LATER,
  nginx,
  ofNginx,
  router,
  said,
  shiftRoute,
  site,
  traefik,
} from "../../support/entry-cluster.ts";

const split = site("web", { "/": "web", "/api": "api", "Exact /api/docs": "web" });
const annotated = (annotations, paths = { "/": "web" }) => site("web", paths, { annotations: ofNginx(annotations) });
const canary = (annotations, target = "api") => [
  site("web", { "/": "web" }),
  site("next", { "/": target }, { created: LATER, annotations: ofNginx({ canary: "true", ...annotations }) }),
];
const header = (text) => ["--header", text];

describeRequests("a request through ingress-nginx", nginx(), {
  "the longest prefix": [[split], "/api/orders", "api", /Ingress shop\/web, shop.example.com\/api -> api:80/],
  "a prefix that ends within a segment": [[split], "/apis", "web"],
  "an exact path": [[split], "/api/docs", "web"],
  "a path with doubled slashes and escapes": [[split], "//%61pi", "api"],
  "a host in capitals, with a dot": [[split], "http://SHOP.example.com./api", "api"],
  "the load balancer's IP with a header Host": [[split], "http://203.0.113.20/api", "api", header(`Host: ${HOST}:80`)],
  "a node port": [[split], `http://${HOST}:31050/api`, "api", /node port 31050/],
  "a host and a port without a scheme": [[split], `${HOST}:443`, "web"],
  "the IP alone": [[split], "http://203.0.113.20/", "blocked", /gets 404.*no rule for the host 203.0.113.20/],
  "a mistyped host": [[split], "http://shopp.example.com/", "blocked", /nearest host is shop.example.com/],
  "a path that no rule has": [
    [site("web", { "/api": "api", "/shop": "web" })],
    "/ap",
    "blocked",
    /gets 404[^]*nearest rule is that of Ingress shop\/web, shop.example.com\/api\./,
  ],
  "a wildcard": [[site("web", { "/": "web" }, { host: "*.example.com" })], "/", "web"],
  "two labels under a wildcard": [
    [site("web", { "/": "web" }, { host: "*.example.com" })],
    "http://a.b.example.com/",
    "blocked",
  ],
  "a path that only a rule without a host has": [
    [site("web", { "/api": "api" }), site("any", { "/": "web" }, { host: null })],
    "/",
    "blocked",
  ],
  "another host and that rule": [[site("any", { "/": "web" }, { host: null })], "/", "web"],
  "the Ingress's default backend": [[site("web", { "/api": "api" }, { defaultBackend: backend("web") })], "/x", "web"],
  "the older of two equal rules": [
    [site("a", { "/": "api" }, { created: LATER }), site("b", { "/": "web" })],
    "/",
    "web",
  ],
  "a missing Service": [[site("web", { "/": "wbe" })], "/", "blocked", /gets 503.*shop\/wbe, which does not exist/],
  "a wrong port": [
    [site("web", { "/": "web:81" })],
    "/",
    "blocked",
    /gets 503.*port 81[^]*Set the backend's port to 80/,
  ],
  "the target port": [[site("web", { "/": "web:8080" })], "/", "web"],
  "a port's name": [[site("web", { "/": "web:http" })], "/", "web"],
  "no ready pod": [[...down, site("web", { "/": "down" })], "/", "blocked", /gets 503.*CrashLoopBackOff/],
  "an ExternalName Service": [
    [externalName("shop/far"), site("web", { "/": "far" })],
    "/",
    "unknown",
    /db.example.com/,
  ],
  "a wrong class": [
    [site("web", { "/": "web" }, { className: "ngnix" })],
    "/",
    "blocked",
    /gets 404.*"ngnix" does not exist[^]*to nginx/,
  ],
  "a wrong class on another path": [
    [site("web", { "/api": "api" }), site("b", { "/b": "web" }, { className: "x" })],
    "/ap",
    "blocked",
    /nearest rule/,
  ],
  "a wrong class, with the address of earlier": [
    [
      site("web", { "/": "web" }, { className: "x", address: "203.0.113.20" }),
      site("b", { "/": "api" }, { host: "b.example.com", address: "203.0.113.20" }),
    ],
    "/",
    "blocked",
  ],
  "the class by annotation": [
    [site("web", { "/": "web" }, { className: null, annotations: { "kubernetes.io/ingress.class": "nginx" } })],
    "/",
    "web",
  ],
  "a pattern": [
    [annotated({ "rewrite-target": "/$2" }, { "ImplementationSpecific /api(/|$)(.*)": "api" })],
    "/API/x",
    "api",
  ],
  "a path that the pattern leaves": [
    [annotated({ "use-regex": "true" }, { "ImplementationSpecific /api(/|$)(.*)": "api" })],
    "/apis",
    "blocked",
  ],
  "another Ingress's patterns": [
    [site("a", { "Exact /api": "api" }), annotated({ "use-regex": "true" })],
    "/apis",
    "api",
  ],
  "a look-ahead": [
    [annotated({ "use-regex": "true" }, { "ImplementationSpecific /(?!api).*": "web" })],
    "/x",
    "unknown",
    /pattern that is not replayed/,
  ],
  "a pattern that would backtrack for ever": [
    [annotated({ "use-regex": "true" }, { "ImplementationSpecific /(a+)+b": "web" })],
    `/${"a".repeat(5000)}`,
    "blocked",
  ],
  "harmless annotations": [
    [annotated({ "proxy-body-size": "8m", "cors-allow-origin": "*", "backend-protocol": "HTTPS" })],
    "/",
    "web",
  ],
  "an annotation that is not replayed": [
    [annotated({ "whitelist-source-range": "10.0.0.0/8" })],
    "/",
    "unknown",
    /whitelist-source-range of Ingress shop\/web is not replayed/,
  ],
  "a fault behind such an annotation": [
    [annotated({ "permanent-redirect": "https://example.org" }, { "/": "gone" })],
    "/",
    "unknown",
    /^the annotation \S+permanent-redirect(?![^]*503)/,
  ],
  "a snippet for the whole server": [[annotated({ "server-snippet": "x" }, { "/api": "api" })], "/x", "unknown"],
  "the host with www": [[annotated({ "from-to-www-redirect": "true" })], `http://www.${HOST}/`, "web"],
  "a pattern as an alias": [[annotated({ "server-alias": "~^x" })], "http://x.example.org/", "unknown"],
  "a source range that admits all": [[annotated({ "whitelist-source-range": "0.0.0.0/0,::/0" })], "/", "web"],
  "two patterns of one length": [
    [annotated({ "use-regex": "true" }, { "/api/.*": "web", "/api/v1": "api" })],
    "/api/v1",
    "api",
  ],
  "a Prefix beside the same path without a type": [
    [site("a", { "ImplementationSpecific /api": "web" }), site("b", { "/api": "api" }, { created: LATER })],
    "/api/x",
    "api",
  ],
  "a canary of nothing": [canary({}).slice(1), "/", "blocked", /it is a canary/],
  "an alias": [[annotated({ "server-alias": "www.example.org" })], "http://www.example.org/", "web"],
  "the ClusterIP as upstream": [[annotated({ "service-upstream": "true" })], "/", "web"],
  "a canary by weight": [canary({ "canary-weight": "10" }), "/", "web,api", /web:80 \(90%\) and api:80 \(10%\)/],
  "a canary by header": [canary({ "canary-by-header": "Next" }), "/", "api", header("next: always")],
  "a canary by a header's value": [
    canary({ "canary-by-header": "Next", "canary-by-header-value": "yes" }),
    "/",
    "api",
    header("Next: yes"),
  ],
  "a canary by cookie": [
    canary({ "canary-by-cookie": "next", "canary-weight": "100" }),
    "/",
    "web",
    header("Cookie: a=b; next=never"),
  ],
  "a canary that is down": [[...down, ...canary({ "canary-weight": "100" }, "down")], "/", "web"],
});

describeRequests("the flags of ingress-nginx", [], {
  "--watch-ingress-without-class": [
    [...nginx(["--watch-ingress-without-class=true"]), site("web", { "/": "web" }, { className: null })],
    "/",
    "web",
  ],
  "--watch-namespace": [
    [...nginx(["--watch-namespace", "pay"]), split],
    "/",
    "blocked",
    /leave out that class or namespace shop/,
  ],
  "--default-backend-service": [nginx(["--default-backend-service=shop/web"]), "/", "unknown", /Service shop\/web/],
  "a namespace from a variable": [[...nginx(["--watch-namespace=$(NAMESPACE)"]), split], "/", "unknown"],
});

describeRequests("files without IngressClasses", [], {
  "a class that the proxy's flags name": [[...nginx().slice(1), split], "/", "web", /lead to ingress-nginx/],
  "another class at the proxy's address": [
    [...nginx().slice(1), site("web", { "/": "web" }, { className: "a", address: "203.0.113.20" })],
    "/",
    "web",
    /lead to ingress-nginx/,
  ],
  "no proxy and no status": [
    [site("web", { "/": "web" }, { className: "a" })],
    "/",
    "web",
    /only the route and its backends were judged/,
  ],
  "no class, which the proxy's flags leave out": [
    [...nginx().slice(1), site("web", { "/": "web" }, { className: null })],
    "/",
    "blocked",
  ],
});

const ofTraefik = (paths, options = {}) => site("web", paths, { className: "traefik", ...options });
const ownRoute = (match) => traefikRoute("own", { routes: [{ match }] });

describeRequests("Traefik's own routes", traefik(["--providers.kubernetescrd"]), {
  "one for the same host": [
    [ofTraefik({ "/api": "api" }), ownRoute(`Host(\`${HOST}\`)`)],
    "/",
    "unknown",
    /IngressRoute shop\/own/,
  ],
  "one for another host": [[ofTraefik({ "/api": "api" }), ownRoute("Host(`b.example.com`)")], "/", "blocked"],
  "one for any host": [
    [ofTraefik({ "/api": "api" }), ownRoute("Host(`b.example.com`) || Path(`/`)")],
    "/api",
    "unknown",
  ],
});

const secure = ["--entryPoints.websecure.address=:8443", "--entryPoints.websecure.http.tls=true"];
const onSecure = { annotations: { "traefik.ingress.kubernetes.io/router.entrypoints": "websecure" } };

describeRequests(
  "an entry point that redirects",
  traefik([...secure, "--entryPoints.web.http.redirections.entryPoint.to=:443"]),
  {
    "a sound Ingress behind it": [[ofTraefik({ "/": "web" }, onSecure)], "/", "web", /first redirects to HTTPS/],
    "a broken one": [[ofTraefik({ "/": "gone" })], "/", "blocked"],
  },
);

describeRequests("two controllers", [...nginx(), ...traefik()], {
  "the one whose Ingress has the host": [[ofTraefik({ "/": "api" })], "/", "api", /lead to Traefik/],
  "both, of which one fails": [
    [ofTraefik({ "/": "api" }), site("b", { "/": "gone" })],
    "/",
    "unknown",
    /Choose one with --via/,
  ],
  "both, with --via": [[ofTraefik({ "/": "api" }), site("b", { "/": "gone" })], "/", "blocked", ["--via", "ingress/b"]],
});

const ofOther = (paths, options = {}) => site("web", paths, { className: "other", ...options });

describeRequests("a controller that is not known", [ingressClass("other", "example.com/other")], {
  "without a status or a proxy": [[ofOther({ "/": "web" })], "/", "web", /only the route and its backends were judged/],
  "with an address": [
    [ofOther({ "/": "web" }, { address: "198.51.100.1" })],
    "/",
    "web",
    /at 198.51.100.1, is not among/,
  ],
  "a path without a type": [[ofOther({ "ImplementationSpecific /api": "api" })], "/api/x", "unknown"],
  "a broken rule over a sound one": [[ofOther({ "/": "web", "/api": "gone" })], "/api", "unknown"],
  "a broken rule alone": [[ofOther({ "/": "gone" })], "/", "blocked"],
  "its own annotation": [[ofOther({ "/": "web" }, { annotations: { "konghq.com/plugins": "a" } })], "/", "unknown"],
  "another controller's annotation": [
    [ofOther({ "/": "web" }, { annotations: ofNginx({ "auth-url": "a" }) })],
    "/",
    "web",
  ],
  "an Ingress without a class": [
    [ofOther({ "/": "web" }, { className: null })],
    "/",
    "unknown",
    /neither a class nor a status/,
  ],
});

const ALB = "alb.ingress.kubernetes.io/";
const onAWS = (paths, annotations = {}, name = "web") =>
  site(name, paths, {
    className: null,
    address: "lb.example.net",
    annotations: { "kubernetes.io/ingress.class": "alb", ...annotations },
  });
const ofTargets = (type) => ({ [`${ALB}target-type`]: type });

describeRequests("AWS's load balancer", [], {
  "pods as targets": [[onAWS({ "/": "web" }, ofTargets("ip"))], "/", "web", /load balancer -> n2/],
  "its own name": [[onAWS({ "/": "web" })], "http://lb.example.net/", "blocked"],
  "node ports": [[onAWS({ "/": "api" }, ofTargets("instance"))], "/", "api", /node port 30022/],
  "no node port": [[onAWS({ "/": "web" }, ofTargets("instance"))], "/", "blocked", /has no node port/],
  "an internal one": [[onAWS({ "/": "web" }, { [`${ALB}scheme`]: "internal" })], "/", "unknown", /is internal/],
  "conditions, which can add a host": [
    [onAWS({ "/": "web" }, { [`${ALB}conditions.web`]: "[]" })],
    "http://b.example.com/",
    "unknown",
    ["--via=ingress/web"],
  ],
  "a glob": [[onAWS({ "ImplementationSpecific /a*/x": "api" })], "/abc/x", "api"],
  "a path without a glob": [[onAWS({ "ImplementationSpecific /": "api" })], "/x", "blocked"],
  "the order of a group": [
    [onAWS({ "/api": "api" }, { [`${ALB}group.order`]: "2" }, "a"), onAWS({ "/": "web" })],
    "/api",
    "web",
  ],
  "an action": [
    [onAWS({ "/": "away:use-annotation" }, { [`${ALB}actions.away`]: "{}" })],
    "/",
    "unknown",
    /action away/,
  ],
  "HTTPS without a listener": [[onAWS({ "/": "web" })], `https://${HOST}/`, "unknown", /no listener on port 443/],
});

const onGKE = (paths, annotations = {}) =>
  site("web", paths, { className: null, annotations: { "kubernetes.io/ingress.class": "gce", ...annotations } });

describeRequests("Google Cloud's load balancer", [], {
  "a path that ends in a star": [[onGKE({ "ImplementationSpecific /api/*": "api" })], "/api/x", "api"],
  "a path without one": [[onGKE({ "ImplementationSpecific /api": "api" })], "/api/x", "blocked"],
  "no ready pod": [[...down, onGKE({ "/": "down" })], "/", "blocked", /gets 502/],
  "HTTPS without a certificate": [[onGKE({ "/": "web" })], `https://${HOST}/`, "unknown", /no certificate/],
  "a backend that it finds unhealthy": [
    [onGKE({ "/": "web" }, { "ingress.kubernetes.io/backends": '{"a":"UNHEALTHY"}' })],
    "/",
    "unknown",
    /UNHEALTHY/,
  ],
  "no class, on GKE": [
    [site("web", { "/": "web" }, { className: null })],
    "/",
    "web",
    ["--server-version=1.33.1-gke.1"],
  ],
  "its class in the field": [
    [ingressClass("a", "example.com/a"), site("web", { "/": "web" }, { className: "gce" })],
    "/",
    "blocked",
    /no controller takes/,
  ],
});

const tls = (insecureEdgeTerminationPolicy) => ({ tls: { termination: "edge", insecureEdgeTerminationPolicy } });
const claimed = { admitted: said("Admitted", "False", { reason: "HostAlreadyClaimed" }) };

describeRequests("OpenShift's router", router, {
  "the longest path": [
    [shiftRoute("a", {}), shiftRoute("b", { path: "/api", to: { name: "api" } })],
    "/api/x",
    "api",
    /Admitted=True/,
  ],
  "another path": [[shiftRoute("a", { path: "/api" })], "/x", "blocked", /gets 503/],
  "the endpoints' port": [[shiftRoute("a", { port: { targetPort: 8080 } })], "/", "web"],
  "the Service's port": [
    [shiftRoute("a", { port: { targetPort: 80 } })],
    "/",
    "blocked",
    /Set the backend's port to http/,
  ],
  weights: [
    [
      shiftRoute("a", {
        alternateBackends: [
          { name: "api", weight: 25 },
          { name: "gone", weight: 0 },
        ],
      }),
    ],
    "/",
    "web,api",
    /80%/,
  ],
  "an alternate that is down": [[...down, shiftRoute("a", { alternateBackends: [{ name: "down" }] })], "/", "web"],
  "plain HTTP to TLS": [[shiftRoute("a", tls())], "/", "blocked", /takes only HTTPS/],
  "the same with a redirect": [[shiftRoute("a", tls("Redirect"))], "/", "web", /first redirects/],
  "an Ingress that was turned into a Route": [
    [
      ingressClass("a", "openshift.io/ingress-to-route"),
      site("web", { "/api": "api" }, { className: "a" }),
      shiftRoute("a", { path: "/api" }),
    ],
    "/x",
    "blocked",
    /gets 503/,
  ],
  "a Route that is not admitted": [[shiftRoute("a", {}, claimed)], "/", "blocked", /HostAlreadyClaimed/],
  "a wildcard": [[shiftRoute("a", { wildcardPolicy: "Subdomain" })], "http://b.example.com/", "web"],
});
