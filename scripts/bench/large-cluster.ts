// A healthy dual-stack cluster of any size, whose objects weigh what real ones do.
import { createHash } from "node:crypto";

export const PODS_PER_NODE = 30;
export const SERVICES_PER_NODE = 2;
export const REPLICAS = PODS_PER_NODE / SERVICES_PER_NODE;
export const NAMESPACES = 100;
export const TEMPLATE_HASH = "5d4f7b9c8d";
export const LONG_AGO = "2025-01-01T00:00:00Z";

export interface StoredObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly [field: string]: unknown;
}

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, n) => make(n));
export const hash = (seed: string): string => createHash("sha256").update(seed).digest("hex");
export const uidOf = (seed: string): string =>
  hash(seed).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
export const appName = (n: number): string => `shop-${n}`;
export const namespaceOf = (n: number): string => `tenant-${n % NAMESPACES}`;
const twoOctets = (n: number): string => `${Math.floor(n / 256)}.${n % 256}`;
export const clusterIPOf = (n: number): string => `10.96.${twoOctets(n + 256)}`;
export const environmentOf = (n: number): string => (n % 10 === 9 ? "staging" : "production");

export function stored(apiVersion: string, kind: string, name: string, meta: object, body: object): StoredObject {
  const metadata = { name, uid: uidOf(kind + name), creationTimestamp: LONG_AGO, ...meta };
  return { apiVersion, kind, metadata, ...body };
}

export function ownedBy(kind: string, name: string): object[] {
  return [{ apiVersion: "apps/v1", kind, name, uid: uidOf(kind + name), controller: true }];
}

/** What server-side apply records of a manager's fields, which is half of a real pod's bytes. */
export function managedBy(manager: string, fields: object): object {
  const outline = (value: unknown): object => {
    if (typeof value !== "object" || value === null) return {};
    const keyOf = (key: string): string => (Array.isArray(value) ? `k:{"name":"entry-${key}"}` : `f:${key}`);
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [keyOf(key), outline(child)]));
  };
  return {
    manager,
    operation: "Update",
    apiVersion: "v1",
    time: LONG_AGO,
    fieldsType: "FieldsV1",
    fieldsV1: outline(fields),
  };
}

export function conditions(...types: string[]): object[] {
  return types.map((type) => ({ type, status: "True", lastTransitionTime: LONG_AGO }));
}

export interface Machine {
  readonly name: string;
  readonly ips: readonly string[];
  readonly podIPs: (slot: number) => string[];
}

export function machine(n: number): Machine {
  return {
    name: `worker-${n}`,
    ips: [`172.16.${twoOctets(n + 10)}`, `2001:db8:1::${(n + 10).toString(16)}`],
    podIPs: (slot) => [`10.${twoOctets(n + 128 * 256)}.${slot}`, `fd00:244:7:${(n + 1).toString(16)}::${slot || ""}`],
  };
}

/** The status of a pod that runs and is ready. */
export function readyStatus(containerStatuses: readonly object[], on: Machine, ips: readonly string[]): object {
  return {
    conditions: conditions("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"),
    containerStatuses,
    hostIP: on.ips[0],
    hostIPs: on.ips.map((ip) => ({ ip })),
    phase: "Running",
    podIP: ips[0],
    podIPs: ips.map((ip) => ({ ip })),
    startTime: LONG_AGO,
  };
}

/** One pod, and where it runs. */
export interface Replica {
  readonly name: string;
  readonly namespace: string;
  readonly app: string;
  readonly on: Machine;
  readonly ips: readonly string[];
}

/** What a CNI adds to the cluster. */
export interface Network {
  readonly settings: readonly StoredObject[];
  readonly nodeAnnotations?: (machine: Machine) => object;
  readonly nodeCondition: object;
  readonly podAnnotations?: (replica: Replica) => object;
  readonly recordsOf: (machine: Machine, replicas: readonly Replica[]) => StoredObject[];
}

/** The pods are numbered through all applications, and dealt out to the nodes in turn. */
export function replicaAt(place: number, nodeCount: number): Replica {
  const n = Math.floor(place / REPLICAS);
  const on = machine(place % nodeCount);
  return {
    name: `${appName(n)}-${TEMPLATE_HASH}-${hash(String(place)).slice(0, 8)}`,
    namespace: namespaceOf(n),
    app: appName(n),
    on,
    ips: on.podIPs(2 + Math.floor(place / nodeCount)),
  };
}

function node(host: Machine, network?: Network): StoredObject {
  const { name, ips, podIPs } = host;
  const podCIDRs = podIPs(0).map((ip) => `${ip}/${ip.includes(":") ? 64 : 24}`);
  const status = {
    addresses: ips.map((address) => ({ type: "InternalIP", address })),
    capacity: { cpu: "32", memory: "128Gi", pods: "110" },
    conditions: [...conditions("Ready"), ...(network ? [network.nodeCondition] : [])],
    images: times(30, (n) => ({
      names: [`example.com/image-${n}@sha256:${hash(String(n))}`, `example.com/image-${n}:2`],
    })),
    nodeInfo: { kubeletVersion: "v1.34.3", operatingSystem: "linux" },
  };
  const labels = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" };
  const annotations = network?.nodeAnnotations?.(host);
  return stored("v1", "Node", name, { labels, annotations }, { spec: { podCIDR: podCIDRs[0], podCIDRs }, status });
}

function container(name: string, port: number, app: string, tokenVolume: string): object {
  return {
    name,
    image: `example.com/${name}:2`,
    args: ["run", `--listen=:${port}`],
    env: times(8, (n) => ({ name: `OPTION_${n}`, value: `${app}-${n}` })),
    ports: [{ name, containerPort: port, protocol: "TCP" }],
    livenessProbe: { httpGet: { path: "/healthz", port } },
    resources: { limits: { memory: "1Gi" }, requests: { cpu: "250m", memory: "512Mi" } },
    volumeMounts: [{ name: tokenVolume, mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", readOnly: true }],
  };
}

function pod(replica: Replica, network?: Network): StoredObject {
  const { name, namespace, app, on, ips } = replica;
  const annotations = network?.podAnnotations?.(replica);
  const labels = { app, tier: "backend", "pod-template-hash": TEMPLATE_HASH };
  const ownerReferences = ownedBy("ReplicaSet", `${app}-${TEMPLATE_HASH}`);
  const tokenVolume = `kube-api-access-${hash(name).slice(0, 5)}`;
  const spec = {
    containers: [container("server", 8080, app, tokenVolume), container("sidecar", 9090, app, tokenVolume)],
    nodeName: on.name,
    serviceAccountName: "default",
    volumes: [{ name: tokenVolume, projected: { sources: [{ serviceAccountToken: { path: "token" } }] } }],
  };
  const containerStatuses = ["server", "sidecar"].map((each) => ({
    name: each,
    containerID: `containerd://${hash(name + each)}`,
    image: `example.com/${each}:2`,
    imageID: `example.com/${each}@sha256:${hash(app + each)}`,
    ready: true,
    state: { running: { startedAt: LONG_AGO } },
  }));
  const status = readyStatus(containerStatuses, on, ips);
  const managedFields = [managedBy("kube-controller-manager", { spec }), managedBy("kubelet", { status })];
  return stored(
    "v1",
    "Pod",
    name,
    { namespace, labels, annotations, ownerReferences, managedFields },
    { spec, status },
  );
}

/** A Service with its pods, its EndpointSlice and its IPAddress. */
function application(n: number, nodeCount: number, network?: Network): StoredObject[] {
  const [app, namespace, clusterIP] = [appName(n), namespaceOf(n), clusterIPOf(n)];
  const replicas = times(REPLICAS, (replica) => replicaAt(n * REPLICAS + replica, nodeCount));
  const spec = { selector: { app }, clusterIP, clusterIPs: [clusterIP], ports: [{ port: 80, targetPort: "server" }] };
  const sliceLabels = {
    "kubernetes.io/service-name": app,
    "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
  };
  const endpoints = replicas.map(({ name, on, ips }) => ({
    addresses: ips.slice(0, 1),
    conditions: { ready: true },
    nodeName: on.name,
    targetRef: { kind: "Pod", namespace, name, uid: uidOf(`Pod${name}`) },
  }));
  const recordLabels = {
    "ipaddress.kubernetes.io/ip-family": "IPv4",
    "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
  };
  const parentRef = { group: "", resource: "services", namespace, name: app };
  return [
    ...replicas.map((replica) => pod(replica, network)),
    stored("v1", "Service", app, { namespace }, { spec }),
    stored(
      "discovery.k8s.io/v1",
      "EndpointSlice",
      app,
      { namespace, labels: sliceLabels },
      { addressType: "IPv4", endpoints, ports: [{ name: "", port: 8080, protocol: "TCP" }] },
    ),
    stored("networking.k8s.io/v1", "IPAddress", clusterIP, { labels: recordLabels }, { spec: { parentRef } }),
  ];
}

/** The test apiserver does not list itself as an endpoint of `default/kubernetes`. */
function apiServerSlice(): StoredObject {
  const meta = { namespace: "default", labels: { "kubernetes.io/service-name": "kubernetes" } };
  return stored("discovery.k8s.io/v1", "EndpointSlice", "kubernetes", meta, {
    addressType: "IPv4",
    endpoints: [{ addresses: ["172.16.0.1"] }],
    ports: [{ name: "https", port: 6443, protocol: "TCP" }],
  });
}

function tenant(n: number): StoredObject {
  const labels = { environment: environmentOf(n), team: `team-${n % 25}` };
  return stored("v1", "Namespace", namespaceOf(n), { labels }, {});
}

export function* largeCluster(nodeCount: number, network?: Network): Generator<StoredObject> {
  yield* times(NAMESPACES, tenant);
  yield apiServerSlice();
  for (let n = 0; n < nodeCount; n++) yield node(machine(n), network);
  for (let n = 0; n < nodeCount * SERVICES_PER_NODE; n++) yield* application(n, nodeCount, network);
  if (!network) return;
  yield* network.settings;
  for (let n = 0; n < nodeCount; n++) {
    const replicas = times(PODS_PER_NODE, (slot) => replicaAt(slot * nodeCount + n, nodeCount));
    yield* network.recordsOf(machine(n), replicas);
  }
}
