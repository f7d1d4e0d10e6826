// What a trace needs beside the large cluster's applications: their Deployments, the nodes' agents and DNS.
import {
  appName,
  LONG_AGO,
  machine,
  type Machine,
  namespaceOf,
  ownedBy,
  PODS_PER_NODE,
  readyStatus,
  REPLICAS,
  SERVICES_PER_NODE,
  stored,
  type StoredObject,
  TEMPLATE_HASH,
  times,
  uidOf,
} from "./large-cluster.ts";

const SYSTEM_REPLICAS = 2;
const DNS_ADDRESS = "10.96.0.10";
const DNS_LABELS = { "k8s-app": "kube-dns" };
const AGENTS = [
  { name: "kube-proxy", image: "registry.k8s.io/kube-proxy:v1.34.3", command: ["kube-proxy"] },
  {
    name: "kube-router",
    image: "docker.io/cloudnativelabs/kube-router:v2.5.0",
    args: ["--run-router=true", "--run-firewall=true", "--run-service-proxy=false"],
  },
];
const DNS_PORTS = [
  { name: "dns", port: 53, protocol: "UDP" },
  { name: "dns-tcp", port: 53, protocol: "TCP" },
];
const COREFILE = `.:53 {
    errors
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    forward . /etc/resolv.conf
    cache 30
    loop
}
`;
const namespace = "kube-system";

export const systemPodCount = (nodeCount: number): number => nodeCount * AGENTS.length + SYSTEM_REPLICAS;

function workloadSpec(labels: object, podSpec: object): object {
  return { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } };
}

/** A Deployment and its ReplicaSet. */
function deployment(
  name: string,
  namespace: string,
  replicas: number,
  labels: object,
  podSpec: object,
): StoredObject[] {
  const status = { replicas, readyReplicas: replicas, availableReplicas: replicas };
  const hashed = { ...labels, "pod-template-hash": TEMPLATE_HASH };
  return [
    stored(
      "apps/v1",
      "Deployment",
      name,
      { namespace },
      { spec: { replicas, ...workloadSpec(labels, podSpec) }, status },
    ),
    stored(
      "apps/v1",
      "ReplicaSet",
      `${name}-${TEMPLATE_HASH}`,
      { namespace, labels: hashed, ownerReferences: ownedBy("Deployment", name) },
      { spec: { replicas, ...workloadSpec(hashed, podSpec) }, status },
    ),
  ];
}

interface SystemPodSpec {
  readonly containers: readonly { readonly name: string; readonly ports?: readonly object[] }[];
}

function systemPod(name: string, meta: object, spec: SystemPodSpec, on: Machine, ips: readonly string[]): StoredObject {
  const containerStatuses = spec.containers.map(({ name }) => ({
    name,
    ready: true,
    state: { running: { startedAt: LONG_AGO } },
  }));
  const status = readyStatus(containerStatuses, on, ips);
  return stored("v1", "Pod", name, { namespace, ...meta }, { spec: { ...spec, nodeName: on.name }, status });
}

/** A DaemonSet and its pods. */
function agent(container: { readonly name: string }, nodeCount: number): StoredObject[] {
  const { name } = container;
  const labels = { "k8s-app": name };
  const spec = { hostNetwork: true, containers: [container], tolerations: [{ operator: "Exists" }] };
  const meta = { labels, ownerReferences: ownedBy("DaemonSet", name) };
  const counts = ["desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady"];
  const status = Object.fromEntries(counts.map((field) => [field, nodeCount]));
  return [
    stored("apps/v1", "DaemonSet", name, { namespace, labels }, { spec: workloadSpec(labels, spec), status }),
    ...times(nodeCount, machine).map((on) => systemPod(`${name}-${on.name}`, meta, spec, on, on.ips)),
  ];
}

function coreDNS(nodeCount: number): StoredObject[] {
  const container = {
    name: "coredns",
    image: "registry.k8s.io/coredns/coredns:v1.12.1",
    args: ["-conf", "/etc/coredns/Corefile"],
    ports: DNS_PORTS.map(({ name, port, protocol }) => ({ name, containerPort: port, protocol })),
    volumeMounts: [{ name: "config-volume", mountPath: "/etc/coredns" }],
  };
  const volumes = [{ name: "config-volume", configMap: { name: "coredns" } }];
  const spec = { dnsPolicy: "Default", containers: [container], volumes };
  const served = { name: "coredns", serviceName: "kube-dns", namespace, labels: DNS_LABELS, spec, ports: DNS_PORTS };
  return [
    stored("v1", "ConfigMap", "coredns", { namespace }, { data: { Corefile: COREFILE } }),
    ...servedWorkload({ ...served, clusterIP: DNS_ADDRESS, firstSlot: 0, nodeCount }),
  ];
}

interface ServedWorkload {
  readonly name: string;
  readonly serviceName: string;
  readonly namespace: string;
  readonly labels: object;
  readonly spec: SystemPodSpec;
  readonly ports: readonly object[];
  readonly clusterIP: string;
  readonly loadBalancerIP?: string;
  /** Where its pods' addresses start, after those of the applications' pods. */
  readonly firstSlot: number;
  readonly nodeCount: number;
}

/** A small Deployment with its pods and its Service. */
export function servedWorkload(workload: ServedWorkload): StoredObject[] {
  const { name, serviceName, namespace, labels, spec, ports, clusterIP, loadBalancerIP } = workload;
  const meta = {
    namespace,
    labels: { ...labels, "pod-template-hash": TEMPLATE_HASH },
    ownerReferences: ownedBy("ReplicaSet", `${name}-${TEMPLATE_HASH}`),
  };
  const replicas = times(SYSTEM_REPLICAS, (n) => {
    const on = machine(n % workload.nodeCount);
    return { name: `${name}-${TEMPLATE_HASH}-${n}`, on, ips: on.podIPs(PODS_PER_NODE + 2 + workload.firstSlot + n) };
  });
  const endpoints = replicas.map(({ name, on, ips }) => ({
    addresses: ips.slice(0, 1),
    conditions: { ready: true },
    nodeName: on.name,
    targetRef: { kind: "Pod", namespace, name, uid: uidOf(`Pod${name}`) },
  }));
  const sliceLabels = {
    ...labels,
    "kubernetes.io/service-name": serviceName,
    "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
  };
  const recordLabels = {
    "ipaddress.kubernetes.io/ip-family": "IPv4",
    "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
  };
  const parentRef = { group: "", resource: "services", namespace, name: serviceName };
  const inside = { selector: labels, clusterIP, clusterIPs: [clusterIP], ports };
  const balanced = {
    spec: { ...inside, type: "LoadBalancer", externalTrafficPolicy: "Cluster", allocateLoadBalancerNodePorts: false },
    status: { loadBalancer: { ingress: [{ ip: loadBalancerIP }] } },
  };
  return [
    ...deployment(name, namespace, SYSTEM_REPLICAS, labels, spec),
    ...replicas.map((replica) => systemPod(replica.name, meta, spec, replica.on, replica.ips)),
    stored("v1", "Service", serviceName, { namespace, labels }, loadBalancerIP ? balanced : { spec: inside }),
    stored(
      "discovery.k8s.io/v1",
      "EndpointSlice",
      serviceName,
      { namespace, labels: sliceLabels },
      { addressType: "IPv4", endpoints, ports },
    ),
    stored("networking.k8s.io/v1", "IPAddress", clusterIP, { labels: recordLabels }, { spec: { parentRef } }),
  ];
}

export function* clusterParts(nodeCount: number): Generator<StoredObject> {
  for (const container of AGENTS) yield* agent(container, nodeCount);
  yield* coreDNS(nodeCount);
  const podSpec = { containers: [{ name: "server", image: "example.com/server:2" }] };
  for (let n = 0; n < nodeCount * SERVICES_PER_NODE; n++)
    yield* deployment(appName(n), namespaceOf(n), REPLICAS, { app: appName(n) }, podSpec);
}
