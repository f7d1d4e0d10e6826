// The NetworkPolicies of the large cluster, three for each node, and the checks that they give definite answers to.
import {
  appName,
  clusterIPOf,
  environmentOf,
  hash,
  NAMESPACES,
  namespaceOf,
  PODS_PER_NODE,
  replicaAt,
  REPLICAS,
  SERVICES_PER_NODE,
  stored,
  type StoredObject,
  times,
} from "./large-cluster.ts";

const BACKENDS = { matchLabels: { tier: "backend" } };
const SERVER_PORT = { port: "server", protocol: "TCP" };

const namespaceNamed = (name: string): object => ({ matchLabels: { "kubernetes.io/metadata.name": name } });
const podsOfApp = (n: number): object => ({ matchLabels: { app: appName(n) } });
const peerOfApp = (n: number): object => ({
  namespaceSelector: namespaceNamed(namespaceOf(n)),
  podSelector: podsOfApp(n),
});

/** The one application that may call another from any environment. */
const partnerOf = (n: number, appCount: number): number => (n + 1) % appCount;

export function policy(name: string, namespace: string, podSelector: object, rules: object): StoredObject {
  const policyTypes = ["Ingress", "Egress"].filter((type) => type.toLowerCase() in rules);
  const spec = { podSelector, policyTypes, ...rules };
  return stored("networking.k8s.io/v1", "NetworkPolicy", name, { namespace }, { spec });
}

/** What a platform team puts into every namespace. */
function policiesOfNamespace(namespace: string): StoredObject[] {
  const dns = {
    namespaceSelector: namespaceNamed("kube-system"),
    podSelector: { matchLabels: { "k8s-app": "kube-dns" } },
  };
  const dnsPorts = ["UDP", "TCP"].map((protocol) => ({ port: 53, protocol }));
  const tenants = { namespaceSelector: { matchExpressions: [{ key: "team", operator: "Exists" }] } };
  const internet = { ipBlock: { cidr: "0.0.0.0/0", except: ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"] } };
  const nodes = { ipBlock: { cidr: "172.16.0.0/16" } };
  const neighbours = [{ podSelector: {} }];
  return [
    policy("default-deny", namespace, {}, { ingress: [], egress: [] }),
    policy("allow-dns", namespace, {}, { egress: [{ to: [dns], ports: dnsPorts }] }),
    policy("allow-namespace", namespace, {}, { ingress: [{ from: neighbours }], egress: [{ to: neighbours }] }),
    policy("allow-tenants", namespace, BACKENDS, { egress: [{ to: [tenants], ports: [SERVER_PORT] }] }),
    policy("allow-internet", namespace, BACKENDS, { egress: [{ to: [internet], ports: [{ port: 443 }] }] }),
    policy("allow-metrics", namespace, {}, { ingress: [{ from: [nodes], ports: [{ port: "sidecar" }] }] }),
  ];
}

/** Each application admits its own environment and its partner. One in five also uses a database outside. */
function policiesOfApp(n: number, appCount: number): StoredObject[] {
  const [app, namespace] = [appName(n), namespaceOf(n)];
  const environment = { namespaceSelector: { matchLabels: { environment: environmentOf(n) } }, podSelector: BACKENDS };
  const ingress = [
    { from: [peerOfApp(partnerOf(n, appCount))], ports: [{ port: 8080, endPort: 8089 }] },
    { from: [environment], ports: [SERVER_PORT] },
  ];
  const egress = [{ to: [{ ipBlock: { cidr: `192.168.${n % 251}.0/28` } }], ports: [{ port: 5432 }] }];
  const hasDatabase = Math.floor(n / NAMESPACES) % 5 === 0;
  return [
    policy(`${app}-callers`, namespace, podsOfApp(n), { ingress }),
    ...(hasDatabase ? [policy(`${app}-database`, namespace, podsOfApp(n), { egress })] : []),
  ];
}

export function* largePolicies(nodeCount: number): Generator<StoredObject> {
  const appCount = nodeCount * SERVICES_PER_NODE;
  for (let n = 0; n < Math.min(appCount, NAMESPACES); n++) yield* policiesOfNamespace(namespaceOf(n));
  for (let n = 0; n < appCount; n++) yield* policiesOfApp(n, appCount);
}

/** How a client in another namespace dials an application's Service. */
export const serviceNameOf = (n: number): string => `${appName(n)}.${namespaceOf(n)}:80`;

/** Half of the checks dial the short name, and the others each of these in turn. */
const OTHER_TARGETS: readonly ((n: number) => string)[] = [
  (n) => `${appName(n)}.${namespaceOf(n)}.svc.cluster.local:80`,
  (n) => `http://${appName(n)}.${namespaceOf(n)}.svc/orders`,
  (n) => `service/${namespaceOf(n)}/${appName(n)}:80`,
  (n) => `deploy/${namespaceOf(n)}/${appName(n)}:8080`,
  (n) => `${clusterIPOf(n)}:80`,
];

/**
 * Clients and targets are drawn independently from all over the cluster, so hardly any pair comes twice. Half of the
 * clients are pods, and half are Deployments. About one check in five expects `blocked`.
 */
export function checksFor(nodeCount: number, checkCount: number): string {
  const appCount = nodeCount * SERVICES_PER_NODE;
  const line = (index: number): string => {
    const draw = (what: string, count: number): number => parseInt(hash(`${what} ${index}`).slice(0, 8), 16) % count;
    const place = draw("client", nodeCount * PODS_PER_NODE);
    const from = Math.floor(place / REPLICAS);
    // What a pod sends to itself through its Service depends on the node, and so has no definite answer.
    const to = (from + 1 + draw("target", appCount - 1)) % appCount;
    const { name, namespace, app } = replicaAt(place, nodeCount);
    const client = index % 2 === 0 ? `pod/${namespace}/${name}` : `deploy/${namespace}/${app}`;
    const target = (OTHER_TARGETS[draw("form", OTHER_TARGETS.length * 2)] ?? serviceNameOf)(to);
    const isAllowed = environmentOf(from) === environmentOf(to) || from === partnerOf(to, appCount);
    return `${client} ${target} ${isAllowed ? "reaches" : "blocked"}\n`;
  };
  return times(checkCount, line).join("");
}
