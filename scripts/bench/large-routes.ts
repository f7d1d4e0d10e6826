// The routes of the large cluster, five for each node: half are Ingresses of ingress-nginx, and half HTTPRoutes of one Gateway.
import { servedWorkload } from "./cluster-parts.ts";
import {
  appName,
  LONG_AGO,
  managedBy,
  NAMESPACES,
  namespaceOf,
  SERVICES_PER_NODE,
  stored,
  type StoredObject,
  times,
} from "./large-cluster.ts";
import { policy } from "./large-policies.ts";

export const ROUTES_PER_NODE = 5;
const GATEWAY_API = "gateway.networking.k8s.io/v1";
const EDGE = "edge";
const ADDRESSES = { nginx: "203.0.113.1", gateway: "203.0.113.2" };

/** An even number is an Ingress, and an odd one an HTTPRoute. */
export const routeNameOf = (n: number): string => `site-${n}`;
export const urlOf = (n: number): string => `http://${routeNameOf(n)}.example.com/orders/7`;

function said(...types: string[]): object[] {
  return types.map((type) => ({
    type,
    status: "True",
    reason: type,
    message: "",
    observedGeneration: 1,
    lastTransitionTime: LONG_AGO,
  }));
}

/** With what kubectl apply and a controller leave in the metadata, which is most of a real route's bytes. */
function applied(
  apiVersion: string,
  kind: string,
  name: string,
  namespace: string,
  spec: object,
  status: object,
): StoredObject {
  const annotations = {
    "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ apiVersion, kind, spec }),
  };
  const managedFields = [managedBy("kubectl", { spec }), managedBy("controller", { status })];
  return stored(apiVersion, kind, name, { namespace, generation: 1, annotations, managedFields }, { spec, status });
}

function route(n: number, appCount: number): StoredObject {
  const [name, host] = [routeNameOf(n), new URL(urlOf(n)).host];
  const [app, namespace] = [appName(n % appCount), namespaceOf(n % appCount)];
  const prefixes = ["/", "/orders"];
  if (n % 2 === 0) {
    const paths = prefixes.map((path) => ({
      path,
      pathType: "Prefix",
      backend: { service: { name: app, port: { number: 80 } } },
    }));
    const spec = { ingressClassName: "nginx", rules: [{ host, http: { paths } }] };
    return applied("networking.k8s.io/v1", "Ingress", name, namespace, spec, {
      loadBalancer: { ingress: [{ ip: ADDRESSES.nginx }] },
    });
  }
  const parentRef = { group: "gateway.networking.k8s.io", kind: "Gateway", namespace: EDGE, name: "public" };
  const backendRefs = [{ group: "", kind: "Service", name: app, port: 80, weight: 1 }];
  const rules = prefixes.map((value) => ({ matches: [{ path: { type: "PathPrefix", value } }], backendRefs }));
  const parents = [{ parentRef, controllerName: "example.com/gateways", conditions: said("Accepted", "ResolvedRefs") }];
  return applied(
    GATEWAY_API,
    "HTTPRoute",
    name,
    namespace,
    { parentRefs: [parentRef], hostnames: [host], rules },
    { parents },
  );
}

function proxies(nodeCount: number): StoredObject[] {
  const ports = [{ name: "http", port: 80, protocol: "TCP" }];
  const proxy = (name: keyof typeof ADDRESSES, index: number, labels: object, container: object): StoredObject[] =>
    servedWorkload({
      name,
      serviceName: name,
      namespace: EDGE,
      labels,
      spec: { containers: [{ name: "proxy", ports: [{ containerPort: 80 }], ...container }] },
      ports,
      clusterIP: `10.96.0.${20 + index}`,
      firstSlot: 10 + index * 10,
      nodeCount,
      loadBalancerIP: ADDRESSES[name],
    });
  const listeners = [{ name: "web", port: 80, protocol: "HTTP", allowedRoutes: { namespaces: { from: "All" } } }];
  return [
    stored("v1", "Namespace", EDGE, {}, {}),
    stored("networking.k8s.io/v1", "IngressClass", "nginx", {}, { spec: { controller: "k8s.io/ingress-nginx" } }),
    ...proxy(
      "nginx",
      0,
      { "app.kubernetes.io/name": "ingress-nginx" },
      { image: "example.com/ingress-nginx/controller:1" },
    ),
    stored(GATEWAY_API, "GatewayClass", "gateways", {}, { spec: { controllerName: "example.com/gateways" } }),
    applied(
      GATEWAY_API,
      "Gateway",
      "public",
      EDGE,
      { gatewayClassName: "gateways", listeners },
      { addresses: [{ value: ADDRESSES.gateway }], conditions: said("Accepted", "Programmed") },
    ),
    ...proxy("gateway", 1, { "gateway.networking.k8s.io/gateway-name": "public" }, { image: "example.com/proxy:1" }),
  ];
}

export function* largeRoutes(nodeCount: number): Generator<StoredObject> {
  const appCount = nodeCount * SERVICES_PER_NODE;
  const from = [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": EDGE } } }];
  yield* proxies(nodeCount);
  yield* times(Math.min(appCount, NAMESPACES), (n) =>
    policy("allow-edge", namespaceOf(n), {}, { ingress: [{ from, ports: [{ port: "server" }] }] }),
  );
  for (let n = 0; n < nodeCount * ROUTES_PER_NODE; n++) yield route(n, appCount);
}
