// A small cluster for the answers about routes. Its Service is `default/web`, and leads from port 80 to 8080.
import { condition, LONG_AGO, ownedBy, pod, service } from "./objects.ts";
import { gateway, httpRoute, ingress } from "./policies.ts";
import { declaring, nodes, sliceOf, targeting } from "./serving.ts";

export const GATEWAY_API = "gateway.networking.k8s.io";
export const PROXY_IP = "203.0.113.10";

export const placed = (namespace = "default", meta = {}) => ({ namespace, creationTimestamp: LONG_AGO, ...meta });

const backend = declaring("a", 5, [8080]);
export const application = [...nodes, targeting(8080), backend, sliceOf([backend])];

export const atAddress = (ip = PROXY_IP) => ({ loadBalancer: { ingress: [{ ip }] } });

/** The class `edge`, of a controller that only its address leads to. */
export const edge = [
  {
    apiVersion: "networking.k8s.io/v1",
    kind: "IngressClass",
    metadata: { name: "edge" },
    spec: { controller: "example.com/edge" },
  },
  pod("edge/proxy-1", ["10.244.0.9"], { labels: { role: "proxy" }, meta: ownedBy("DaemonSet", "proxy") }),
  service(
    "edge/proxy",
    ["10.96.0.9"],
    { type: "LoadBalancer", selector: { role: "proxy" }, ports: [{ port: 80, protocol: "TCP" }] },
    { status: atAddress() },
  ),
];

/** `paths` gives the Service and the port for each path, as in `{ "/": "web:80" }`. */
export function ingressTo(name, paths, { meta = {}, status = atAddress(), className = "edge" } = {}) {
  const http = {
    paths: Object.entries(paths).map(([path, target]) => {
      const [name, port] = String(target).split(":");
      return { path, pathType: "Prefix", backend: { service: { name, port: { number: Number(port) } } } };
    }),
  };
  const spec = { ingressClassName: className, rules: [{ host: "shop.example.com", http }] };
  return ingress(name, spec, { meta: placed("default", meta), status });
}

export const publicGateway = [
  {
    apiVersion: `${GATEWAY_API}/v1`,
    kind: "GatewayClass",
    metadata: { name: "shared" },
    spec: { controllerName: "example.com/gateways" },
  },
  gateway(
    "public",
    { gatewayClassName: "shared", listeners: [{ name: "http", protocol: "HTTP", port: 8000 }] },
    { meta: placed(), status: { addresses: [{ value: "2001:DB8::10" }], conditions: [condition("Accepted", "True")] } },
  ),
];

export function routeWith(name, rules, { meta = placed(), status = undefined, parent = "public" } = {}) {
  return httpRoute(name, { parentRefs: [{ name: parent }], hostnames: ["api.example.com"], rules }, { meta, status });
}

export const grantTo = (namespace) => ({
  apiVersion: `${GATEWAY_API}/v1beta1`,
  kind: "ReferenceGrant",
  metadata: { name: namespace, namespace: "default" },
  spec: { from: [{ group: GATEWAY_API, kind: "HTTPRoute", namespace }], to: [{ group: "", kind: "Service" }] },
});

export const forbidden = (_, response) => response.writeHead(403).end();
