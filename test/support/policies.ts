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
export const openShiftRoute = build("route.openshift.io/v1", "Route");

const vault = { matchLabels: { app: "vault" }, matchExpressions: [{ key: "tier", operator: "In", values: ["a"] }] };
const bothWays = { ingress: [{}], egress: [{}] };
const ofCalico = { selector: "app == 'vault'", serviceAccountSelector: "has(a)", types: ["Ingress"], ...bothWays };
const hostnames = ["shop.example.com"];

/** One of each kind, with every field in use. The policies select only pods with the label `app=vault`. */
export const everyPolicyAndRoute = [
  networkPolicy("vault", { podSelector: vault, policyTypes: ["Egress"], egress: [{}] }),
  adminPolicy("vault", { subject: { pods: { namespaceSelector: {}, podSelector: vault } }, ...bothWays }),
  baselinePolicy("default", { subject: { namespaces: {} }, egress: [{}] }),
  clusterPolicy("vault", { subject: { pods: { namespaceSelector: vault, podSelector: vault } }, ...bothWays }),
  calicoPolicy("vault", ofCalico),
  calicoPolicyV3("vault", ofCalico),
  globalPolicy("vault", { ...ofCalico, namespaceSelector: "has(team)" }),
  globalPolicyV3("vault", { ...ofCalico, namespaceSelector: "has(team)" }),
  ciliumPolicy("vault", { endpointSelector: vault, ...bothWays }),
  clusterwidePolicy("vault", undefined, {
    specs: [
      { endpointSelector: vault, ingressDeny: [{}] },
      { nodeSelector: {}, egressDeny: [{}] },
    ],
  }),
  ingress(
    "web",
    { rules: [{ host: "shop.example.com" }] },
    { status: { loadBalancer: { ingress: [{ ip: "203.0.113.80" }, { hostname: "lb.example.com" }] } } },
  ),
  gateway(
    "edge",
    { listeners: [{ hostname: "*.example.com", port: 8443 }] },
    { status: { addresses: [{ value: "203.0.113.81" }] } },
  ),
  httpRoute("web", { hostnames }),
  grpcRoute("web", { hostnames }),
  tlsRoute("web", { hostnames }),
  openShiftRoute(
    "web",
    { host: "shop.example.com", wildcardPolicy: "Subdomain" },
    { status: { ingress: [{ host: "shop.example.org", routerCanonicalHostname: "router.example.org" }] } },
  ),
];
