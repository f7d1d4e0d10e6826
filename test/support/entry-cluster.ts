// A small, healthy cluster with proxies. Its Services shop/web and shop/api have a pod each, and shop/down has none ready.
import assert from "node:assert/strict";
import { cliOn, parseReport } from "./cli.ts";
import { condition, LONG_AGO, serviceCIDR } from "./objects.ts";
import { classOfGateways, classOfIngresses, gateway, httpRoute, ingress, openShiftRoute } from "./policies.ts";
import { namespace, wordsOf } from "./policy-traces.ts";
import { appPod, HTTP, served, shopNodes } from "./shop-cluster.ts";

export const HOST = "shop.example.com";
export const ADDRESS = "203.0.113.20";
export const LATER = "2025-06-02T00:00:00Z";

function application(id, host, { spec, ...options } = {}) {
  const pods = [appPod(`${id}-a`, `10.244.2.${host}`, [8080], options)];
  const ports = [spec?.type === "NodePort" ? { ...HTTP, nodePort: 30000 + host } : HTTP];
  return [...pods, ...served(id, `10.96.1.${host}`, pods, ports, spec)];
}

const crashing = {
  conditions: [condition("Ready", "False")],
  containerStatuses: [{ name: "main", state: { waiting: { reason: "CrashLoopBackOff" } } }],
};

export const base = [
  ...shopNodes,
  serviceCIDR(["10.96.0.0/16"]),
  ...["shop", "edge"].map((name) => namespace(name)),
  namespace("pay", { team: "pay" }),
  ...application("shop/web", 21),
  ...application("shop/api", 22, { spec: { type: "NodePort" } }),
  ...application("pay/payments", 23),
];
export const down = application("shop/down", 24, { status: crashing });

/** A proxy's pod on n1 behind a load balancer. `ports` maps those of the Service to those of the pod. */
function proxy(
  name,
  container,
  { labels = {}, ports = { 80: 80, 443: 443 }, address = ADDRESS, host = 5, ...rest } = {},
) {
  const containers = [
    { name: "main", ports: Object.values(ports).map((containerPort) => ({ containerPort })), ...container },
  ];
  const pods = [
    appPod(`edge/${name}-a`, `10.244.1.${host}`, [], {
      labels: { app: name, "pod-template-hash": "abc", ...labels },
      spec: { containers },
      ...rest,
    }),
  ];
  const own = Object.entries(ports).map(([port, targetPort], index) => {
    return {
      name: `port-${port}`,
      port: Number(port),
      targetPort,
      protocol: "TCP",
      nodePort: 31000 + host * 10 + index,
    };
  });
  const status = { loadBalancer: { ingress: [{ ip: address, ipMode: "VIP" }] } };
  return [...pods, ...served(`edge/${name}`, `10.96.2.${host}`, pods, own, { type: "LoadBalancer" }, { status })];
}

export const ingressClass = (name, controller) => classOfIngresses(name, { controller });

export const nginx = (args = [], options = {}) => [
  ingressClass("nginx", "k8s.io/ingress-nginx"),
  ...proxy(
    "nginx",
    { image: "localhost/ingress-nginx/controller:v1", args: ["/nginx-ingress-controller", ...args] },
    options,
  ),
];
export const crashedNginx = nginx([], { status: crashing });

const TRAEFIK_FLAGS = ["--entryPoints.web.address=:8000/tcp", "--providers.kubernetesingress"];
export const traefik = (args = []) => [
  ingressClass("traefik", "traefik.io/ingress-controller"),
  ...proxy(
    "traefik",
    { image: "localhost/traefik:v3", args: [...TRAEFIK_FLAGS, ...args] },
    { ports: { 80: 8000 }, address: "203.0.113.21", host: 6 },
  ),
];

/** A backend is written `NAME` or `NAME:PORT`. */
export function backend(text) {
  const [name, port = "80"] = text.split(":");
  return { service: { name, port: /^\d+$/.test(port) ? { number: Number(port) } : { name: port } } };
}

/** `paths` maps `PATH` or `TYPE PATH` to a backend. A `host` of null is none, and so is a `className` of null. */
export function site(
  name,
  paths,
  { host = HOST, className = "nginx", annotations, created = LONG_AGO, address, ...spec } = {},
) {
  const http = {
    paths: Object.entries(paths).map(([key, target]) => {
      const [path, pathType = "Prefix"] = key.split(" ").reverse();
      return { path, pathType, backend: backend(target) };
    }),
  };
  const rules = http.paths.length > 0 ? [{ host: host ?? undefined, http }] : undefined;
  const status = address && {
    loadBalancer: { ingress: [/^[\d.]+$/.test(address) ? { ip: address } : { hostname: address }] },
  };
  const meta = { annotations, creationTimestamp: created };
  return ingress(name, { ingressClassName: className ?? undefined, rules, ...spec }, { meta, status });
}

export const ofNginx = (annotations) =>
  Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`nginx.ingress.kubernetes.io/${key}`, value]));

export const said = (type, status, more = {}) => ({ type, status, reason: type, observedGeneration: 1, ...more });
export const WEB_LISTENER = { name: "web", port: 80, protocol: "HTTP" };

/** Gateway shop/public, with its class and, unless `hasProxy` is false, its pod and its address. */
export function publicGateway(
  listeners = [WEB_LISTENER],
  { hasProxy = true, status, controllerName = "example.com/gateways", ...spec } = {},
) {
  const labels = {
    "gateway.envoyproxy.io/owning-gateway-name": "public",
    "gateway.envoyproxy.io/owning-gateway-namespace": "shop",
  };
  const ports = Object.fromEntries(listeners.map(({ port }) => [port, 10000 + port]));
  const addresses = hasProxy ? [{ value: "203.0.113.30" }] : [];
  return [
    classOfGateways("gateways", { controllerName }),
    gateway(
      "public",
      { gatewayClassName: "gateways", listeners, ...spec },
      { meta: { generation: 1, creationTimestamp: LONG_AGO }, status: { addresses, ...status } },
    ),
    ...(hasProxy ? proxy("envoy", {}, { labels, ports, address: "203.0.113.30", host: 7 }) : []),
  ];
}

export const to = (name, more = {}) => ({ name, port: 80, ...more });
export const toward = (name, ...matches) => ({ matches, backendRefs: [to(name)] });
export const prefix = (value) => ({ path: { type: "PathPrefix", value } });

/** A route of Gateway shop/public. `conditions` are those of its status for that parent. */
export function route(name, rules, { kind = httpRoute, parent = {}, conditions, meta, ...spec } = {}) {
  const parentRef = { name: "public", namespace: "shop", ...parent };
  const status = conditions && { parents: [{ parentRef, conditions }] };
  const metadata = { generation: 1, creationTimestamp: LONG_AGO, ...meta };
  return kind(name, { parentRefs: [parentRef], hostnames: [HOST], rules, ...spec }, { meta: metadata, status });
}

export const router = proxy(
  "router",
  {},
  {
    labels: { "ingresscontroller.operator.openshift.io/deployment-ingresscontroller": "default" },
    host: 8,
  },
);

/** `admitted` is the condition that the default router has written, or null for none. */
export function shiftRoute(name, spec, { admitted = said("Admitted", "True"), meta } = {}) {
  const status = admitted && { ingress: [{ host: spec.host ?? HOST, routerName: "default", conditions: [admitted] }] };
  return openShiftRoute(
    name,
    { host: HOST, to: { name: "web" }, ...spec },
    { meta: { creationTimestamp: LONG_AGO, ...meta }, status },
  );
}

export async function traceURL(more, url, flags = [], from = "outside") {
  const words = [
    "trace",
    from,
    url.startsWith("/") ? `http://${HOST}${url}` : url,
    "-n",
    "shop",
    "-o",
    "json",
    "--complete",
    "--enforcer=kubernetes",
  ];
  const trace = parseReport(await cliOn([...base, ...more], [...words, ...flags]));
  const services = trace.hops.find(({ id }) => id === "route")?.objects.filter(({ kind }) => kind === "Service") ?? [];
  return { ...trace, services: services.map(({ name }) => name).join(), words: wordsOf(trace) };
}

/**
 * A row has the further objects, a URL or a path, and the Services that answer or else the state. After that may come a
 * pattern for what the trace says, and flags.
 */
export function describeRequests(title, common, rows) {
  describe(title, () => {
    for (const [what, [more, url, expected, ...rest]] of Object.entries(rows)) {
      it(`${what}: ${expected}`, async () => {
        const trace = await traceURL([...common, ...more], url, rest.find(Array.isArray));
        assert.equal(trace.state === "reaches" ? trace.services || "redirect" : trace.state, expected, trace.words);
        const pattern = rest.find((each) => each instanceof RegExp);
        if (pattern) assert.match(trace.words, pattern);
      });
    }
  });
}
