// What Calico and Cilium keep in the API of the large cluster. Both are healthy and dual-stack.
import { parseIP, toNumber } from "../../src/address/ip.ts";
import {
  hash,
  LONG_AGO,
  type Machine,
  managedBy,
  type Network,
  type Replica,
  stored,
  type StoredObject,
  times,
  uidOf,
} from "./large-cluster.ts";

const POD_RANGES = ["10.128.0.0/11", "fd00:244:7::/48"] as const;
const BLOCK_SIZE = 64;
/** The place in each node's range of its tunnel or router. */
const OWN_SLOT = 1;

const isIPv6 = (address: string): boolean => address.includes(":");
const blockLength = (address: string): number => (isIPv6(address) ? 122 : 26);

function networkIsUp(reason: string): object {
  return { type: "NetworkUnavailable", status: "False", reason, lastTransitionTime: LONG_AGO };
}

function custom(apiVersion: string, kind: string, name: string, meta: object, body: object): StoredObject {
  return stored(apiVersion, kind, name, { generation: 1, managedFields: [managedBy("agent", body)], ...meta }, body);
}

function offsetOf(address: string | undefined): number {
  const ip = parseIP(address ?? "");
  if (!ip) throw new Error(`${String(address)} is not an IP`);
  return Number(toNumber(ip) % BigInt(BLOCK_SIZE));
}

function calicoObject(kind: string, name: string, spec: object): StoredObject {
  // The lists of a block are atomic, so its managed fields name only the top level.
  const fields = Object.fromEntries(Object.keys(spec).map((key) => [key, true]));
  const annotations = { "projectcalico.org/metadata": '{"creationTimestamp":null}' };
  const managedFields = [managedBy("calico", { spec: fields })];
  return custom("crd.projectcalico.org/v1", kind, name, { annotations, managedFields }, { spec });
}

/** A node's block of one family, and its claim to it. */
function calicoBlock({ name: node, podIPs }: Machine, replicas: readonly Replica[], family: number): StoredObject[] {
  const first = podIPs(0)[family] ?? "";
  const cidr = `${first}/${blockLength(first)}`;
  const tunnel = {
    handle_id: `vxlan${isIPv6(first) ? "-v6" : ""}-tunnel-addr-${node}`,
    secondary: { node, type: `vxlanTunnelAddress${isIPv6(first) ? "V6" : ""}` },
  };
  const attributes = [
    tunnel,
    ...replicas.map(({ name, namespace }) => ({
      handle_id: `k8s-pod-network.${hash(name)}`,
      secondary: { namespace, node, pod: name, timestamp: "2025-01-01 00:00:00.123456789 +0000 UTC" },
    })),
  ];
  const offsets = [OWN_SLOT, ...replicas.map(({ ips }) => offsetOf(ips[family]))];
  const all = times(BLOCK_SIZE, (offset) => offset);
  const name = cidr.replace(/[.:/]/g, "-");
  return [
    calicoObject("IPAMBlock", name, {
      affinity: `host:${node}`,
      allocations: all.map((offset) => (offsets.includes(offset) ? offsets.indexOf(offset) : null)),
      attributes,
      cidr,
      deleted: false,
      sequenceNumber: 1735689600000100,
      sequenceNumberForAllocation: Object.fromEntries(offsets.map((offset) => [offset, 1735689600000000 + offset])),
      strictAffinity: false,
      unallocated: all.filter((offset) => !offsets.includes(offset)),
    }),
    calicoObject("BlockAffinity", `${node}-${name}`, {
      cidr,
      deleted: "false",
      node,
      state: "confirmed",
      type: "host",
    }),
  ];
}

export const CALICO: Network = {
  settings: POD_RANGES.map((cidr) =>
    calicoObject("IPPool", `default-ipv${isIPv6(cidr) ? 6 : 4}-ippool`, {
      allowedUses: ["Workload", "Tunnel"],
      blockSize: blockLength(cidr),
      cidr,
      nodeSelector: "all()",
      vxlanMode: "Always",
    }),
  ),
  nodeCondition: networkIsUp("CalicoIsUp"),
  nodeAnnotations: ({ ips: [ipv4 = "", ipv6 = ""], podIPs }) => ({
    "projectcalico.org/IPv4Address": `${ipv4}/16`,
    "projectcalico.org/IPv6Address": `${ipv6}/64`,
    "projectcalico.org/IPv4VXLANTunnelAddr": podIPs(OWN_SLOT)[0],
    "projectcalico.org/IPv6VXLANTunnelAddr": podIPs(OWN_SLOT)[1],
  }),
  podAnnotations: ({ name, ips: [ipv4 = "", ipv6 = ""] }) => ({
    "cni.projectcalico.org/containerID": hash(name),
    "cni.projectcalico.org/podIP": `${ipv4}/32`,
    "cni.projectcalico.org/podIPs": `${ipv4}/32,${ipv6}/128`,
  }),
  recordsOf: (machine, replicas) => POD_RANGES.flatMap((_, family) => calicoBlock(machine, replicas, family)),
};

function ciliumNode({ name, ips, podIPs }: Machine): StoredObject {
  const [ipv4, ipv6] = podIPs(99);
  const spec = {
    addresses: [
      ...ips.map((ip) => ({ type: "InternalIP", ip })),
      ...podIPs(OWN_SLOT).map((ip) => ({ type: "CiliumInternalIP", ip })),
    ],
    bootid: uidOf(`boot${name}`),
    health: { ipv4, ipv6 },
    ipam: { podCIDRs: podIPs(0).map((ip) => `${ip}/${isIPv6(ip) ? 64 : 24}`), pools: {} },
  };
  const labels = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" };
  const ownerReferences = [{ apiVersion: "v1", kind: "Node", name, uid: uidOf(`Node${name}`) }];
  const status = { ipam: { "operator-status": {} } };
  return custom("cilium.io/v2", "CiliumNode", name, { labels, ownerReferences }, { spec, status });
}

function ciliumEndpoint({ name, namespace, app, on, ips: [ipv4, ipv6] }: Replica, index: number): StoredObject {
  const identityLabels = [
    `k8s:app=${app}`,
    `k8s:io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name=${namespace}`,
    "k8s:io.cilium.k8s.policy.cluster=default",
    "k8s:io.cilium.k8s.policy.serviceaccount=default",
    `k8s:io.kubernetes.pod.namespace=${namespace}`,
    "k8s:tier=backend",
  ];
  const status = {
    encryption: {},
    "external-identifiers": {
      "cni-attachment-id": `${hash(name)}:eth0`,
      "container-id": hash(name),
      "k8s-namespace": namespace,
      "k8s-pod-name": name,
      "pod-name": `${namespace}/${name}`,
    },
    id: 100 + index,
    identity: { id: parseInt(hash(app).slice(0, 4), 16), labels: identityLabels },
    "named-ports": [
      { name: "server", port: 8080, protocol: "TCP" },
      { name: "sidecar", port: 9090, protocol: "TCP" },
    ],
    networking: { addressing: [{ ipv4, ipv6 }], node: on.ips[0] },
    state: "ready",
  };
  const labels = { app, tier: "backend", "pod-template-hash": "5d4f7b9c8d" };
  const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, uid: uidOf(`Pod${name}`) }];
  return custom("cilium.io/v2", "CiliumEndpoint", name, { namespace, labels, ownerReferences }, { status });
}

const CILIUM_SETTINGS = {
  ipam: "cluster-pool",
  "enable-ipv4": "true",
  "enable-ipv6": "true",
  "cluster-pool-ipv4-cidr": POD_RANGES[0],
  "cluster-pool-ipv4-mask-size": "24",
  "cluster-pool-ipv6-cidr": POD_RANGES[1],
  "cluster-pool-ipv6-mask-size": "64",
};

export const CILIUM: Network = {
  settings: [stored("v1", "ConfigMap", "cilium-config", { namespace: "kube-system" }, { data: CILIUM_SETTINGS })],
  nodeCondition: networkIsUp("CiliumIsUp"),
  recordsOf: (machine, replicas) => [ciliumNode(machine), ...replicas.map(ciliumEndpoint)],
};
