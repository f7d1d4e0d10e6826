// Writes the cluster that docs/guides/full-pool.md shows. It is modelled, because Calico cannot run in the test cluster.
import { writeFileSync } from "node:fs";

const INSTALLED = "2026-03-02T08:00:00Z";
const LAST_NIGHT = "2026-03-10T02:00:00Z";
const SCALED_UP = "2026-03-10T09:00:00Z";
const NOW = "2026-03-10T09:12:00Z";

const CALICO = "crd.projectcalico.org/v1";
const BLOCK_SIZE = 8;

/** Each node has one block. Its addresses go to the tunnel, then to the running pods, and then to pods that are gone. */
const NODES = [
  {
    name: "n1",
    hostIP: "192.0.2.11",
    running: ["kube-system/coredns", "shop/web-a", "shop/web-b"],
    gone: ["batch/report-1", "batch/report-2", "batch/report-3", "batch/report-4"],
  },
  {
    name: "n2",
    hostIP: "192.0.2.12",
    running: ["shop/db", "shop/web-c"],
    gone: ["batch/report-5", "batch/report-6", "batch/report-7", "batch/report-8", "batch/report-9"],
  },
] as const;

type ModelledNode = (typeof NODES)[number];

const address = (node: ModelledNode, offset: number): string => `10.244.0.${NODES.indexOf(node) * BLOCK_SIZE + offset}`;

function named(id: string): { name?: string; namespace?: string } {
  const [name, namespace] = id.split("/").reverse();
  return { name, namespace };
}

function item(apiVersion: string, kind: string, id: string, body: object, metadata: object = {}): object {
  return { apiVersion, kind, metadata: { ...named(id), creationTimestamp: INSTALLED, ...metadata }, ...body };
}

function nodeObject(node: ModelledNode): object {
  const annotations = {
    "projectcalico.org/IPv4Address": `${node.hostIP}/24`,
    "projectcalico.org/IPv4IPIPTunnelAddr": address(node, 0),
  };
  const status = {
    addresses: [{ type: "InternalIP", address: node.hostIP }],
    conditions: [
      { type: "Ready", status: "True", lastTransitionTime: INSTALLED },
      { type: "NetworkUnavailable", status: "False", reason: "CalicoIsUp", lastTransitionTime: INSTALLED },
    ],
    nodeInfo: { kubeletVersion: "v1.34.3" },
  };
  return item("v1", "Node", node.name, { spec: {}, status }, { annotations });
}

/** A pod without an IP is one that has waited for its sandbox since the scale-up. */
function podObject(id: string, node: ModelledNode, ip?: string): object {
  const since = ip ? INSTALLED : SCALED_UP;
  const conditions = ["PodReadyToStartContainers", "Ready"].map((type) => ({
    type,
    status: ip ? "True" : "False",
    lastTransitionTime: since,
  }));
  const status = {
    phase: ip ? "Running" : "Pending",
    conditions,
    containerStatuses: [{ name: "main", state: ip ? { running: {} } : { waiting: { reason: "ContainerCreating" } } }],
    hostIP: node.hostIP,
    podIP: ip,
  };
  const spec = { nodeName: node.name, containers: [{ name: "main" }] };
  return item("v1", "Pod", id, { spec, status }, { creationTimestamp: since });
}

function blockObject(node: ModelledNode): object {
  const entry = (id: string, since: string): object => {
    const { name = "", namespace } = named(id);
    const timestamp = since.replace("T", " ").replace("Z", " +0000 UTC");
    return { handle_id: `k8s-pod-network.${name}`, secondary: { namespace, pod: name, node: node.name, timestamp } };
  };
  const attributes = [
    { handle_id: `ipip-tunnel-addr-${node.name}`, secondary: { node: node.name, type: "ipipTunnelAddress" } },
    ...node.running.map((id) => entry(id, INSTALLED)),
    ...node.gone.map((id) => entry(id, LAST_NIGHT)),
  ];
  const cidr = `${address(node, 0)}/29`;
  const spec = {
    cidr,
    affinity: `host:${node.name}`,
    allocations: [...attributes.keys()],
    unallocated: [],
    attributes,
  };
  return item(CALICO, "IPAMBlock", cidr.replace(/[./]/g, "-"), { spec });
}

const failure = {
  involvedObject: { kind: "Pod", ...named("shop/web-d") },
  reason: "FailedCreatePodSandBox",
  message:
    'Failed to create pod sandbox: plugin type="calico" failed (add): failed to request IPv4 addresses: ' +
    "Assigned 0 out of 1 requested IPv4 addresses; No more free affine blocks",
  lastTimestamp: NOW,
};

const items = [
  ...NODES.map(nodeObject),
  ...NODES.flatMap((node) => node.running.map((id, index) => podObject(id, node, address(node, index + 1)))),
  podObject("shop/web-d", NODES[1]),
  item("v1", "Event", "shop/web-d.1", failure, { creationTimestamp: SCALED_UP }),
  item("v1", "Service", "default/kubernetes", {
    spec: { type: "ClusterIP", clusterIP: "10.96.0.1", ipFamilies: ["IPv4"], ports: [{ port: 443, protocol: "TCP" }] },
  }),
  item(
    "discovery.k8s.io/v1",
    "EndpointSlice",
    "default/kubernetes",
    { addressType: "IPv4", endpoints: [{ addresses: [NODES[0].hostIP] }], ports: [{ port: 6443, protocol: "TCP" }] },
    { labels: { "kubernetes.io/service-name": "kubernetes" } },
  ),
  item("networking.k8s.io/v1", "ServiceCIDR", "kubernetes", { spec: { cidrs: ["10.96.0.0/16"] } }),
  item(CALICO, "IPPool", "default", { spec: { cidr: "10.244.0.0/28", blockSize: 29 } }),
  ...NODES.map(blockObject),
];

writeFileSync("examples/full-pool.json", `${JSON.stringify({ apiVersion: "v1", kind: "List", items }, null, 2)}\n`);
