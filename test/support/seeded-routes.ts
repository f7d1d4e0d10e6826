// Seeded Ingresses, Gateways and HTTPRoutes, both sound and broken, and seeded requests to them.
import fc from "fast-check";
import { GATEWAY_GROUP } from "../cluster/gateway-api.ts";
import { ENTRY_POINTS } from "../cluster/traefik.ts";
import { BROKEN_SERVICES, NAMESPACES, SOUND_SERVICES } from "./route-backends.ts";

const INGRESSES = 40;
const HTTP_ROUTES = 50;
const REQUESTS_OF_A_KIND = 200;
const TRAEFIK = "traefik.ingress.kubernetes.io/";
const [SITE, BLOG] = NAMESPACES;
const { web, other } = ENTRY_POINTS;

const oneOf = (...values) => fc.constantFrom(...values);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
/** Gives `usual` `times` as often as any one of the others. */
const mostly = (times, usual, ...others) => oneOf(...Array(times).fill(usual), ...others);
const some = (arbitrary, minLength, maxLength) => fc.array(arbitrary, { minLength, maxLength });
const sample = (arbitrary, seed, numRuns) => fc.sample(arbitrary, { seed, numRuns, unbiased: true });

/** Both kinds of route use this host, so that they compete. */
const SHARED_HOST = "both.test";
const INGRESS_DOMAINS = ["shop.test", "mall.test", "docs.test", "mail.test"];
const GATEWAY_DOMAINS = ["app.test", "wiki.test", "chat.test"];
const under = (domains, ...prefixes) => domains.flatMap((domain) => prefixes.map((prefix) => prefix + domain));
const HOST_PREFIXES = ["", "", "a.", "www.", "*.", "*.eu."];
const INGRESS_HOSTS = under(INGRESS_DOMAINS, ...HOST_PREFIXES);
const GATEWAY_HOSTS = under(GATEWAY_DOMAINS, ...HOST_PREFIXES);
const PATHS = ["/", "/", "/", "/api", "/api", "/api/", "/api/v1", "/img", "/static/app.js"];
const HOSTLESS_PATHS = ["/health", "/api/v2"];

const soundService = oneOf(...SOUND_SERVICES);
const brokenService = oneOf("absent", ...BROKEN_SERVICES);
const backendWith = (rightPorts, wrongPorts) =>
  weighted(
    [14, fc.record({ name: soundService, port: oneOf(...rightPorts) })],
    [1, fc.record({ name: soundService, port: oneOf(...wrongPorts) })],
    [4, fc.record({ name: brokenService, port: oneOf(...rightPorts) })],
  );

const ingressBackend = backendWith([80, 80, "http"], [8080, "web"]).map(({ name, port }) => ({
  service: { name, port: typeof port === "number" ? { number: port } : { name: port } },
}));

const ingressRule = (host) =>
  fc.record({
    host: fc.constant(host),
    http: fc.record({
      paths: some(
        weighted(
          [
            10,
            fc.tuple(
              oneOf(...(host ? PATHS : HOSTLESS_PATHS)),
              mostly(3, "Prefix", "Exact", "Exact", "ImplementationSpecific"),
            ),
          ],
          [1, fc.constant([undefined, "ImplementationSpecific"])],
        ).chain(([path, pathType]) => ingressBackend.map((backend) => ({ path, pathType, backend }))),
        1,
        2,
      ),
    }),
  });

const ingressPlan = fc.record({
  namespace: oneOf(...NAMESPACES),
  byClass: mostly(
    9,
    { ingressClassName: "traefik" },
    {},
    { annotation: "traefik" },
    { ingressClassName: "nginx" },
    { annotation: "nginx" },
  ),
  annotations: mostly(12, {}, { [`${TRAEFIK}router.entrypoints`]: "other" }, { [`${TRAEFIK}router.priority`]: "45" }),
  rules: some(oneOf(...INGRESS_HOSTS, SHARED_HOST, undefined).chain(ingressRule), 1, 2),
  defaultBackend: weighted([7, fc.constant(undefined)], [1, ingressBackend]),
});

function ingressOf(name, { namespace, byClass: { ingressClassName, annotation }, annotations, ...spec }) {
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name, namespace, annotations: { ...annotations, "kubernetes.io/ingress.class": annotation } },
    spec: { ingressClassName, ...spec },
  };
}

const ofGatewayAPI = (kind, namespace, name, spec) => ({
  apiVersion: `${GATEWAY_GROUP}/v1`,
  kind,
  metadata: { name, namespace },
  spec,
});

const only = (name) => ({ from: "Selector", selector: { matchLabels: { "kubernetes.io/metadata.name": name } } });
const listener = (name, hostname, port, namespaces) => {
  return { name, hostname, port, protocol: "HTTP", allowedRoutes: { namespaces } };
};
const gateway = (name, listeners, gatewayClassName = "traefik") =>
  ofGatewayAPI("Gateway", SITE, name, { gatewayClassName, listeners });

const GATEWAYS = [
  gateway("main", [
    listener("any", undefined, web.containerPort, { from: "All" }),
    listener("wildcard", "*.app.test", web.containerPort, { from: "Same" }),
    listener("exact", "a.app.test", web.containerPort, only(BLOG)),
  ]),
  // Traefik wants the port of an entry point, and not that of its Service.
  gateway("half-broken", [
    listener("right-port", "*.test", other.containerPort, { from: "All" }),
    listener("wrong-port", undefined, web.port, { from: "All" }),
  ]),
  gateway("unclaimed", [listener("any", undefined, web.containerPort, { from: "All" })], "absent"),
];

/** The routes of `site` may use one Service of `blog`. Nothing is granted the other way. */
const GRANTED_SERVICE = "red";
const GRANT = ofGatewayAPI("ReferenceGrant", BLOG, "from-site", {
  from: [{ group: GATEWAY_GROUP, kind: "HTTPRoute", namespace: SITE }],
  to: [{ group: "", kind: "Service", name: GRANTED_SERVICE }],
});

const parentRef = weighted(
  [8, fc.constant({ name: "main" })],
  [6, fc.record({ name: fc.constant("main"), sectionName: oneOf("any", "any", "wildcard", "exact", "absent") })],
  [1, fc.record({ name: fc.constant("main"), port: oneOf(web.containerPort, web.port) })],
  [3, fc.record({ name: fc.constant("half-broken"), sectionName: mostly(2, undefined, "wrong-port") })],
  [1, oneOf({ name: "unclaimed" }, { name: "absent" })],
).map((parent) => ({ namespace: SITE, ...parent }));

const VERSION = { name: "X-Version", value: "2" };
const TEAM = { name: "x-team", value: "qa" };

const matchAmong = (paths) =>
  fc.record({
    path: weighted(
      [20, fc.record({ type: mostly(3, "PathPrefix", "Exact"), value: oneOf(...paths) })],
      [1, fc.constant({ type: "RegularExpression", value: "/v[0-9]$" })],
    ),
    method: mostly(6, undefined, "POST", "GET"),
    headers: mostly(6, undefined, [VERSION], [VERSION, TEAM]),
    queryParams: mostly(6, undefined, [{ name: "debug", value: "1" }]),
  });

const backendRef = weighted(
  [7, backendWith([80], [8080])],
  [1, fc.record({ namespace: oneOf(SITE, BLOG, BLOG), name: mostly(2, GRANTED_SERVICE, "green"), port: oneOf(80) })],
);
const weightedRef = fc.tuple(backendRef, oneOf(0, 1, 1, 2)).map(([ref, weight]) => ({ ...ref, weight }));
const redirect = oneOf({ scheme: "https" }, { hostname: "moved.test", statusCode: 301 });
const action = weighted(
  [12, fc.record({ backendRefs: some(backendRef, 1, 1) })],
  [5, fc.record({ backendRefs: some(weightedRef, 2, 3) })],
  [2, redirect.map((requestRedirect) => ({ filters: [{ type: "RequestRedirect", requestRedirect }] }))],
  [1, fc.constant({})],
);
/** The weights of a rule add up to no more than this. */
export const HIGHEST_TOTAL_WEIGHT = 6;

const hostnames = weighted(
  [12, fc.uniqueArray(oneOf(...GATEWAY_HOSTS, SHARED_HOST), { minLength: 1, maxLength: 2 })],
  [1, fc.constant(undefined)],
);
const routeSpec = hostnames.chain((hostnames) => {
  const rule = fc.tuple(some(matchAmong(hostnames ? PATHS : HOSTLESS_PATHS), 1, 2), action);
  return fc.record({
    hostnames: fc.constant(hostnames),
    parentRefs: weighted(
      [5, some(parentRef, 1, 1)],
      [1, fc.uniqueArray(parentRef, { minLength: 2, maxLength: 2, selector: ({ name }) => name })],
    ),
    rules: some(
      rule.map(([matches, action]) => ({ matches, ...action })),
      1,
      2,
    ),
  });
});

/** Few seeded requests reach a closed port, and a tie can take those elsewhere, so one host always leads to it. */
const CLOSED_HOST = "always-leads-to-a.closed-port.test";
const TO_CLOSED_PORT = ingressOf("closed", {
  namespace: SITE,
  byClass: {},
  rules: [
    {
      host: CLOSED_HOST,
      http: {
        paths: [
          { path: "/", pathType: "Prefix", backend: { service: { name: "wrong-target", port: { number: 80 } } } },
        ],
      },
    },
  ],
});

/** `hasDefaultBackend` adds an Ingress that takes every request which no rule does. */
export function seededRoutes(seed, hasDefaultBackend) {
  const defaultBackend = { service: { name: "blue", port: { number: 80 } } };
  return [
    ...sample(ingressPlan, seed, INGRESSES).map((plan, index) => ingressOf(`i${index}`, plan)),
    ...(hasDefaultBackend ? [ingressOf("default", { namespace: BLOG, byClass: {}, defaultBackend })] : []),
    TO_CLOSED_PORT,
    ...GATEWAYS,
    GRANT,
    ...sample(fc.tuple(oneOf(...NAMESPACES), routeSpec), seed, HTTP_ROUTES).map(([namespace, spec], index) =>
      ofGatewayAPI("HTTPRoute", namespace, `r${index}`, spec),
    ),
  ];
}

/** What is wrong with the backends of a route, by how they were made. A backend without weight does no harm. */
export function faultsOfBackends({ kind, metadata, spec }) {
  const paths = (spec.rules ?? []).flatMap(({ http }) => http?.paths ?? []);
  const ofIngress = ({ service: { name, port } }) => ({ name, port: port.number ?? port.name });
  const backends =
    kind === "Ingress"
      ? [...paths.map(({ backend }) => backend), spec.defaultBackend ?? []].flat().map(ofIngress)
      : spec.rules.flatMap(({ backendRefs = [] }) => backendRefs).filter(({ weight }) => weight !== 0);
  return backends.flatMap(({ namespace = metadata.namespace, name, port }) => {
    const isGranted = namespace === metadata.namespace || (namespace === BLOG && name === GRANTED_SERVICE);
    if (name === "absent" || ![80, "http"].includes(port) || !isGranted) return ["missing"];
    return BROKEN_SERVICES.includes(name) ? [name] : [];
  });
}

/** The hosts and paths of a route, loosely: a host stands for its whole domain, and no host for all of them. */
function claimsOf({ kind, spec }) {
  const domainsOf = (host) =>
    host ? [host.split(".").at(-2)] : [...INGRESS_HOSTS, ...GATEWAY_HOSTS, SHARED_HOST].flatMap(domainsOf);
  const claims = (hosts, paths) =>
    hosts
      .flatMap(domainsOf)
      .flatMap((domain) => paths.map((path = "") => `${kind} ${domain} ${path.replace(/\/$/, "")}`));
  return (spec.rules ?? []).flatMap(({ host, http, matches }) =>
    kind === "Ingress"
      ? claims(
          [host],
          http.paths.map(({ path }) => path),
        )
      : claims(
          spec.hostnames ?? [undefined],
          matches.map(({ path }) => path.value),
        ),
  );
}

export function mayConflict(route, routes) {
  const own = new Set(claimsOf(route));
  return routes.some((other) => other !== route && claimsOf(other).some((claim) => own.has(claim)));
}

/** The methods and headers of the requests. `trace --checks` takes one of them for a whole run. */
export const MANNERS = [
  { method: "GET", headers: {} },
  { method: "POST", headers: { "x-version": "2" } },
  { method: "GET", headers: { "X-Version": "2", "X-Team": "qa" } },
];

const REQUESTED_PATHS = [
  ...["/", "/api", "/api/", "/apis", "/api/v1", "/api/v1/users", "/api/v2", "/API", "/img", "/img/logo.png"],
  ...["/static/app.js", "/health", "/other", "/api//v1", "/%61pi"],
];

function requestsTo(kind, domains, manner, seed) {
  const hosts = under(domains, "", "", "", "a.", "www.", "WWW.", "new.", "de.eu.", "www.de.eu.");
  const request = fc.record({
    host: oneOf(...hosts, SHARED_HOST, SHARED_HOST),
    port: mostly(5, web.port, other.port),
    path: oneOf(...REQUESTED_PATHS),
    query: mostly(4, "", "?debug=1", "?debug=0"),
    manner,
  });
  const distinct = fc.uniqueArray(request, {
    minLength: REQUESTS_OF_A_KIND,
    maxLength: REQUESTS_OF_A_KIND,
    selector: (each) => JSON.stringify(each),
  });
  return sample(distinct, seed, 1)[0].map(({ host, port, path, query, manner }) => {
    return { kind, manner, url: `http://${host}${port === 80 ? "" : `:${port}`}${path}${query}` };
  });
}

/** Each has a `url`, one of the `MANNERS`, and the `kind` of route whose hosts it asks for. */
export function seededRequests(seed) {
  return [
    ...requestsTo("Ingress", INGRESS_DOMAINS, fc.constant(MANNERS[0]), seed),
    ...requestsTo("HTTPRoute", GATEWAY_DOMAINS, oneOf(...MANNERS), seed + 1),
    { kind: "Ingress", manner: MANNERS[0], url: `http://${CLOSED_HOST}/` },
  ];
}
