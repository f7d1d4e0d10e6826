// Each expectation here is what Traefik 3.7.1 really does. test/nodes/routes.test.ts compares the two at large.
import assert from "node:assert/strict";
import { service } from "../../support/objects.ts";
import { gateway, httpRoute, ingress } from "../../support/policies.ts";
import { appPod, HTTP, served, shop, traceOn } from "../../support/shop-cluster.ts";

const STRICT = "--providers.kubernetesingress.strictPrefixMatching=true";
const ALLOW_EMPTY = "--providers.kubernetesingress.allowEmptyServices=true";
const ENTRY_POINTS = [
  { name: "web", port: 80, targetPort: 8000, protocol: "TCP" },
  { name: "other", port: 81, targetPort: 8001, protocol: "TCP" },
];

function traefik(flags) {
  const args = [
    ...ENTRY_POINTS.map(({ name, targetPort }) => `--entryPoints.${name}.address=:${targetPort}`),
    ...["--providers.kubernetesingress", "--providers.kubernetesgateway", ...flags],
  ];
  const ports = ENTRY_POINTS.map(({ targetPort }) => ({ containerPort: targetPort }));
  const containers = [{ name: "traefik", image: "traefik:v3.7.1", args, ports }];
  const pod = appPod("traefik/traefik-a", "10.244.1.80", [], { spec: { containers } });
  const status = { loadBalancer: { ingress: [{ ip: "203.0.113.80" }] } };
  const gatewayClass = {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "GatewayClass",
    metadata: { name: "traefik" },
    spec: { controllerName: "traefik.io/gateway-controller" },
  };
  const exposed = served("traefik/traefik", "10.96.0.80", [pod], ENTRY_POINTS, { type: "LoadBalancer" }, { status });
  return [pod, ...exposed, gatewayClass];
}

const BACKENDS = [
  ...["red", "green"].flatMap((name, index) => {
    const pod = appPod(`shop/${name}-a`, `10.244.2.3${index}`, [8080]);
    return [pod, ...served(`shop/${name}`, `10.96.5.${index + 1}`, [pod], [HTTP])];
  }),
  service("shop/podless", ["10.96.5.9"], { selector: { app: "nothing" }, ports: [HTTP] }),
];

const backend = (name) => ({ service: { name, port: { number: 80 } } });
const path = (path, name, pathType = "Prefix") => ({ path, pathType, backend: backend(name) });
const onHost = (host, ...paths) => ({ host, http: { paths } });
const site = (name, ...paths) => ingress(name, { rules: [onHost("a.test", ...paths)] });

const listening = (name, port) =>
  gateway(name, { gatewayClassName: "traefik", listeners: [{ name: `on-${port}`, port, protocol: "HTTP" }] });
const rule = (value, name, type = "PathPrefix") => ({
  matches: [{ path: { type, value } }],
  backendRefs: name && [{ name, port: 80 }],
});
const route = (name, rules, spec = {}) =>
  httpRoute(name, { parentRefs: [{ name: "main" }], hostnames: ["a.test"], rules, ...spec });
const GATEWAYS = [listening("main", 8000), listening("second", 8001)];
const withFilter = (type) => route("web", [{ ...rule("/", "red"), filters: [{ type }] }]);

/** Gives the Service that answers, the status code, or else the state. */
async function outcome(routes, url, flags = []) {
  const objects = shop({ more: [...traefik(flags), ...BACKENDS, ...GATEWAYS, ...routes] });
  const { state, because, hop } = await traceOn(objects, "outside", `http://${url}`);
  if (state === "reaches") return hop("route").objects.find(({ kind }) => kind === "Service").name;
  return state === "blocked" ? Number(/gets (\d+)/.exec(because)?.[1]) : state;
}

// Each row has the routes, the outcomes by URL, and Traefik's further flags.
const INGRESSES = {
  "compares a prefix by characters": [[site("web", path("/api", "red"))], { "a.test/apis": "red" }],
  "compares it by segments when it is strict": [
    [site("web", path("/api/", "red"))],
    { "a.test/apis": 404, "a.test/api": "red" },
    [STRICT],
  ],
  "prefers the longer rule, even to an exact path": [
    [site("web", path("/api", "red", "Exact"), path("/", "green"))],
    { "a.test/api": "green" },
  ],
  "drops a path whose Service is missing or empty": [
    [site("web", path("/a", "absent"), path("/b", "podless"), path("/", "green"))],
    { "a.test/a": "green", "a.test/b": "green" },
  ],
  "keeps an empty Service with allowEmptyServices": [
    [site("web", path("/b", "podless"), path("/", "green"))],
    { "a.test/b": 503 },
    [ALLOW_EMPTY],
  ],
  "drops a rule with neither a host nor a path": [
    [
      ingress("web", { rules: [onHost(undefined, path(undefined, "red", "ImplementationSpecific"))] }),
      ingress("default", { defaultBackend: backend("green") }),
    ],
    { "a.test/": "green" },
  ],
  "ignores a default backend beside rules": [
    [ingress("web", { defaultBackend: backend("green"), rules: [onHost("a.test", path("/api", "red"))] })],
    { "a.test/": 404 },
  ],
  "takes the last of the same rules in one Ingress": [
    [site("web", path("/", "red"), path("/", "green"))],
    { "a.test/": "green" },
  ],
  "takes the last of them that it has not dropped": [
    [site("web", path("/", "green"), path("/", "red"), path("/", "absent"))],
    { "a.test/": "red" },
  ],
  "makes the same rule of a prefix with and without its slash when it is strict": [
    [site("web", path("/api", "red"), path("/api/", "green"))],
    { "a.test/api": "green" },
    [STRICT],
  ],
  "leaves a tie with another Ingress to chance": [
    [site("web", path("/", "red"), path("/", "green")), site("copy", path("/", "red"))],
    { "a.test/": "unknown" },
  ],
  "leaves a tie of different rules in one Ingress to chance": [
    [ingress("web", { rules: [onHost("a.a.test", path("/", "red")), onHost("*.a.test", path("/", "green"))] })],
    { "a.a.test/": "unknown" },
  ],
};

const HTTP_ROUTES = {
  "prefers a longer path to a more specific host": [
    [route("web", [rule("/", "red")]), route("any", [rule("/api", "green")], { hostnames: [] })],
    { "a.test/api": "green", "a.test/": "red" },
  ],
  "ranks an Ingress between the prefix / and a longer one": [
    [route("web", [rule("/", "red"), rule("/api", "red")]), site("web", path("/", "green"))],
    { "a.test/": "green", "a.test/api": "red" },
  ],
  "lets a regular expression match any part of the path": [
    [route("web", [rule("/v[0-9]$", "red", "RegularExpression")])],
    { "a.test/api/v1": "red", "a.test/api/v1/users": 404 },
  ],
  "answers 503 for a rule without backends, and 500 for a missing one": [
    [route("web", [rule("/a"), rule("/b", "absent")])],
    { "a.test/a": 503, "a.test/b": 500 },
  ],
  "may not support a mirror": [[withFilter("RequestMirror")], { "a.test/": "unknown" }],
  "may not support CORS": [[withFilter("CORS")], { "a.test/": "unknown" }],
  "supports a filter on headers": [[withFilter("RequestHeaderModifier")], { "a.test/": "red" }],
  "keeps a route to the Gateway that it names": [[route("web", [rule("/", "red")])], { "a.test:81/": 404 }],
  "holds each parent's section against all the Gateways of a route": [
    [route("web", [rule("/", "red")], { parentRefs: [{ name: "main" }, { name: "second", sectionName: "absent" }] })],
    { "a.test:81/": "red" },
  ],
};

for (const [title, rows] of Object.entries({ Ingresses: INGRESSES, HTTPRoutes: HTTP_ROUTES })) {
  describe(`Traefik, with ${title},`, () => {
    for (const [behaviour, [routes, outcomes, flags]] of Object.entries(rows)) {
      it(behaviour, async () => {
        for (const [url, expected] of Object.entries(outcomes))
          assert.equal(await outcome(routes, url, flags), expected, url);
      });
    }
  });
}
