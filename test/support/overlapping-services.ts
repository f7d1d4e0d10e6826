const PODS_PER_NODE = 30;
const LABELS = Array.from({ length: 10 }, (_, bit) => `label-${bit}`);
const CREATED = "2025-06-01T00:00:00Z";
const READY = [{ type: "Ready", status: "True", lastTransitionTime: CREATED }];

interface Overlap {
  /** The labels that the nth Service selects by, and those that the nth pod has. */
  readonly ofService: (n: number) => readonly string[];
  readonly ofPod: (n: number) => readonly string[];
}

const ownSubset = (n: number): string[] => LABELS.filter((_, bit) => (n + 1) & (1 << bit));

export const OVERLAPS = {
  "equal selectors": { ofService: (n) => (n % 2 ? LABELS : LABELS.toReversed()), ofPod: () => LABELS },
  "different selectors": { ofService: ownSubset, ofPod: () => LABELS },
  // Each of the first pods lacks one label, so no two Services select quite the same pods.
  "nearly the same pods": { ofService: ownSubset, ofPod: (n) => LABELS.filter((_, bit) => bit !== n) },
} satisfies Record<string, Overlap>;

export interface OverlapOptions {
  readonly overlap: keyof typeof OVERLAPS;
  readonly serviceCount: number;
  readonly podCount: number;
  /** Whether each Service has an EndpointSlice. It is empty, as if the controller had stopped. */
  readonly slices: boolean;
}

/** Healthy dual-stack pods, and up to 1,023 Services that differ in ports and families and select nearly all of them. */
export function overlappingServices({ overlap, serviceCount, podCount, slices }: OverlapOptions): object[] {
  const { ofService, ofPod }: Overlap = OVERLAPS[overlap];
  const times = (count: number, make: (n: number) => object): object[] =>
    Array.from({ length: count }, (_, n) => make(n));
  return [
    ...times(Math.ceil(podCount / PODS_PER_NODE), node),
    ...times(podCount, (n) => pod(n, ofPod(n))),
    ...times(serviceCount, (n) => service(n, ofService(n))),
    ...times(slices ? serviceCount : 0, emptySlice),
  ];
}

const ipv4 = (prefix: string, n: number): string => `${prefix}.${(n + 1) >> 8}.${(n + 1) & 255}`;
const ipv6 = (prefix: string, n: number): string => `${prefix}::${(n + 1).toString(16)}`;

function metadata(name: string, labels: object = {}): object {
  return { name, namespace: "default", creationTimestamp: CREATED, labels };
}

function labelled(keys: readonly string[]): object {
  return Object.fromEntries(keys.map((key) => [key, "yes"]));
}

function node(n: number): object {
  const status = { addresses: [{ type: "InternalIP", address: ipv4("198.18", n) }], conditions: READY };
  return { apiVersion: "v1", kind: "Node", metadata: { name: `node-${n}`, creationTimestamp: CREATED }, status };
}

function pod(n: number, labels: readonly string[]): object {
  const nodeNumber = Math.floor(n / PODS_PER_NODE);
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: metadata(`pod-${n}`, labelled(labels)),
    spec: {
      nodeName: `node-${nodeNumber}`,
      containers: [{ name: "main", ports: [{ name: "http", containerPort: 8080 }] }],
    },
    status: {
      phase: "Running",
      conditions: READY,
      containerStatuses: [{ name: "main", state: { running: {} } }],
      hostIP: ipv4("198.18", nodeNumber),
      podIP: ipv4("10.244", n),
      podIPs: [{ ip: ipv4("10.244", n) }, { ip: ipv6("fd00:244", n) }],
    },
  };
}

function service(n: number, selector: readonly string[]): object {
  const addresses = { IPv4: ipv4("10.96", n), IPv6: ipv6("fd00:96", n) };
  const ipFamilies = ([["IPv4"], ["IPv6"], ["IPv4", "IPv6"]] as const)[n % 3] ?? [];
  const clusterIPs = ipFamilies.map((family) => addresses[family]);
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: metadata(`service-${n}`),
    spec: {
      selector: labelled(selector),
      ports: [{ port: 1000 + n, targetPort: n % 2 ? "http" : 1000 + n }],
      clusterIP: clusterIPs[0],
      clusterIPs,
      ipFamilies,
    },
  };
}

function emptySlice(n: number): object {
  const labels = {
    "kubernetes.io/service-name": `service-${n}`,
    "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
  };
  return { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", metadata: metadata(`service-${n}-a`, labels) };
}
