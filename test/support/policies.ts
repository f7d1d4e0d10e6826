// Builders of network policies and routes. Those with a namespace are in `shop`, unless `meta` says otherwise.

function build(apiVersion: string, kind: string, isNamespaced = true) {
  return (
    name: string,
    spec: object | undefined,
    { meta = {}, ...rest }: Record<string, unknown> & { meta?: object } = {},
  ) => ({
    apiVersion,
    kind,
    metadata: { name, ...(isNamespaced && { namespace: "shop" }), ...meta },
    spec,
    ...rest,
  });
}

export const networkPolicy = build("networking.k8s.io/v1", "NetworkPolicy");
export const adminPolicy = build("policy.networking.k8s.io/v1alpha1", "AdminNetworkPolicy", false);
export const baselinePolicy = build("policy.networking.k8s.io/v1alpha1", "BaselineAdminNetworkPolicy", false);
export const clusterPolicy = build("policy.networking.k8s.io/v1alpha2", "ClusterNetworkPolicy", false);
export const calicoPolicy = build("crd.projectcalico.org/v1", "NetworkPolicy");
export const calicoPolicyV3 = build("projectcalico.org/v3", "NetworkPolicy");
export const globalPolicy = build("crd.projectcalico.org/v1", "GlobalNetworkPolicy", false);
export const globalPolicyV3 = build("projectcalico.org/v3", "GlobalNetworkPolicy", false);
export const ciliumPolicy = build("cilium.io/v2", "CiliumNetworkPolicy");
export const clusterwidePolicy = build("cilium.io/v2", "CiliumClusterwideNetworkPolicy", false);

export const ingress = build("networking.k8s.io/v1", "Ingress");
export const gateway = build("gateway.networking.k8s.io/v1", "Gateway");
export const httpRoute = build("gateway.networking.k8s.io/v1", "HTTPRoute");
export const grpcRoute = build("gateway.networking.k8s.io/v1", "GRPCRoute");
export const tlsRoute = build("gateway.networking.k8s.io/v1", "TLSRoute");
export const tcpRoute = build("gateway.networking.k8s.io/v1", "TCPRoute");
export const udpRoute = build("gateway.networking.k8s.io/v1", "UDPRoute");
export const listenerSet = build("gateway.networking.k8s.io/v1", "ListenerSet");
export const referenceGrant = build("gateway.networking.k8s.io/v1", "ReferenceGrant");
export const traefikRoute = build("traefik.io/v1alpha1", "IngressRoute");
export const classOfIngresses = build("networking.k8s.io/v1", "IngressClass", false);
export const classOfGateways = build("gateway.networking.k8s.io/v1", "GatewayClass", false);
export const openShiftRoute = build("route.openshift.io/v1", "Route");

const vault = { matchLabels: { app: "vault" }, matchExpressions: [{ key: "tier", operator: "In", values: ["a"] }] };
const hostnames = ["shop.example.com"];
const OFFICE = "198.51.100.0/24";

const ofAdmin = (action, ports) => ({
  ingress: [{ action, from: [{ pods: { namespaceSelector: {}, podSelector: vault } }], ...ports }],
  egress: [
    { action, to: [{ nodes: vault }, { networks: [OFFICE] }, { domainNames: hostnames }, { namespaces: vault }] },
  ],
});
const adminPorts = [
  { portNumber: { protocol: "UDP", port: 53 } },
  { portRange: { protocol: "TCP", start: 80, end: 90 } },
  { namedPort: "web" },
];
const protocols = [
  { tcp: { destinationPort: { number: 80 } } },
  { udp: { destinationPort: { range: { start: 80, end: 90 } } } },
  { destinationNamedPort: "web" },
];

const source = {
  selector: "has(a)",
  notSelector: "has(b)",
  namespaceSelector: "has(team)",
  serviceAccounts: { names: ["robot"], selector: "has(a)" },
  nets: [OFFICE],
  notNets: ["198.51.100.7"],
};
const ofCalico = {
  tier: "security",
  order: 0.5,
  selector: "app == 'vault'",
  serviceAccountSelector: "has(a)",
  types: ["Ingress", "Egress"],
  ingress: [
    { action: "Allow", ipVersion: 4, protocol: "TCP", source, destination: { ports: [80], notPorts: ["1:2"] } },
  ],
  egress: [{ action: "Deny", notProtocol: 17, destination: { services: { name: "db", namespace: "shop" } } }],
};
const partsOfCalico = (apiVersion) => {
  const labelled = { meta: { labels: { zone: "office" } } };
  return [
    build(apiVersion, "Tier", false)("security", { order: 100, defaultAction: "Pass" }),
    build(apiVersion, "NetworkSet")("office", { nets: [OFFICE] }, labelled),
    build(apiVersion, "GlobalNetworkSet", false)("office", { nets: [OFFICE] }, labelled),
    build(apiVersion, "HostEndpoint", false)("edge", { node: "edge", expectedIPs: ["198.51.100.1"] }, labelled),
  ];
};

const toPorts = [{ ports: [{ port: "53", endPort: 54, protocol: "ANY" }], rules: { dns: [{ matchPattern: "*" }] } }];
const ofCilium = {
  endpointSelector: vault,
  enableDefaultDeny: { ingress: false },
  ingress: [{ fromEndpoints: [vault] }, { fromEntities: ["host"] }, { fromCIDR: [] }],
  egress: [
    { toCIDRSet: [{ cidr: OFFICE, except: ["198.51.100.0/28"] }, { cidrGroupRef: "office" }], toPorts },
    { toServices: [{ k8sService: { serviceName: "db", namespace: "shop" } }] },
    { toFQDNs: [{ matchName: "shop.example.com" }] },
  ],
};

const accepted = [{ type: "Accepted", status: "True", reason: "Accepted", observedGeneration: 1 }];
const listener = {
  name: "web",
  hostname: "*.example.com",
  port: 8443,
  protocol: "HTTPS",
  tls: { certificateRefs: [{ name: "web" }] },
  allowedRoutes: { namespaces: { from: "Selector", selector: { matchLabels: { team: "a" } } } },
};
const listenerFor = (protocol, index) => ({ name: protocol.toLowerCase(), port: 9000 + index, protocol });
const ofEdge = { name: "edge", sectionName: "web", port: 8443 };
const ofSet = { kind: "ListenerSet", name: "more" };
const valueMatches = [{ name: "version", value: "two" }];
const match = { path: { type: "Exact", value: "/a" }, method: "GET", headers: valueMatches, queryParams: valueMatches };
const redirect = { type: "RequestRedirect", requestRedirect: { scheme: "https", statusCode: 301 } };
const unused = { name: "web", port: 80, weight: 0 };

/** One of each kind, with the fields in use. The policies select only pods with the label `app=vault`. */
export const everyPolicyAndRoute = [
  build("v1", "Namespace", false)("shop", undefined, { meta: { labels: { team: "a" } } }),
  build("v1", "ServiceAccount")("robot", undefined, { meta: { labels: { a: "b" } } }),
  networkPolicy("vault", {
    podSelector: vault,
    policyTypes: ["Ingress", "Egress"],
    ingress: [{ from: [{ podSelector: vault, namespaceSelector: {} }], ports: [{ port: "web" }] }],
    egress: [
      {
        to: [{ ipBlock: { cidr: OFFICE, except: ["198.51.100.0/28"] } }],
        ports: [{ protocol: "UDP", port: 53, endPort: 54 }],
      },
    ],
  }),
  adminPolicy("vault", {
    priority: 0,
    subject: { pods: { namespaceSelector: {}, podSelector: vault } },
    ...ofAdmin("Pass", { ports: adminPorts }),
  }),
  baselinePolicy("default", { subject: { namespaces: vault }, ...ofAdmin("Deny") }),
  clusterPolicy("vault", {
    tier: "Baseline",
    priority: 5,
    subject: { pods: { namespaceSelector: vault, podSelector: vault } },
    ...ofAdmin("Accept", { protocols }),
  }),
  calicoPolicy("vault", ofCalico),
  calicoPolicyV3("vault", ofCalico),
  globalPolicy("vault", { ...ofCalico, namespaceSelector: "has(team)", applyOnForward: true }),
  globalPolicyV3("vault", { ...ofCalico, namespaceSelector: "has(team)" }),
  ...["crd.projectcalico.org/v1", "projectcalico.org/v3"].flatMap(partsOfCalico),
  ciliumPolicy("vault", ofCilium),
  clusterwidePolicy("vault", undefined, {
    specs: [
      { endpointSelector: vault, ingressDeny: [{}] },
      { nodeSelector: {}, egressDeny: [{}] },
    ],
  }),
  build("cilium.io/v2", "CiliumCIDRGroup", false)("office", { externalCIDRs: [OFFICE] }),
  classOfIngresses("edge", { controller: "example.com/edge" }),
  ingress(
    "web",
    { ingressClassName: "edge", rules: [{ host: "shop.example.com" }], tls: [{ hosts: hostnames }] },
    {
      meta: { annotations: { "nginx.ingress.kubernetes.io/use-regex": "true", "nginx.org/server-snippets": "a" } },
      status: { loadBalancer: { ingress: [{ ip: "203.0.113.80" }, { hostname: "lb.example.com" }] } },
    },
  ),
  classOfGateways("edge", { controllerName: "example.com/edge" }, { status: { conditions: accepted } }),
  gateway(
    "edge",
    { gatewayClassName: "edge", listeners: [listener], allowedListeners: { namespaces: { from: "Same" } } },
    { status: { addresses: [{ value: "203.0.113.81" }], listeners: [{ name: "web", conditions: accepted }] } },
  ),
  listenerSet("more", { parentRef: { name: "edge" }, listeners: ["TLS", "TCP", "UDP"].map(listenerFor) }),
  httpRoute(
    "web",
    { hostnames, parentRefs: [ofEdge], rules: [{ matches: [match], filters: [redirect], backendRefs: [unused] }] },
    { meta: { generation: 2 }, status: { parents: [{ parentRef: ofEdge, conditions: accepted }] } },
  ),
  grpcRoute("web", { hostnames, parentRefs: [ofEdge], rules: [{ matches: [{ method: { service: "a.B" } }] }] }),
  tlsRoute("web", { hostnames, parentRefs: [ofSet] }),
  tcpRoute("web", { parentRefs: [ofSet], rules: [{ backendRefs: [unused] }] }),
  udpRoute("web", { parentRefs: [ofSet] }),
  referenceGrant("web", { from: [{ group: "a", kind: "B", namespace: "c" }], to: [{ kind: "Service", name: "d" }] }),
  traefikRoute("web", { entryPoints: ["web"], routes: [{ match: "Host(`a.example.org`) && Header(`A`, `b`)" }] }),
  openShiftRoute(
    "web",
    { host: "shop.example.com", wildcardPolicy: "Subdomain", to: unused, tls: { termination: "edge" } },
    { status: { ingress: [{ host: "shop.example.org", routerCanonicalHostname: "router.example.org" }] } },
  ),
];
