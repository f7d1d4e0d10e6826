// Builders of the objects of CNIs and load balancers. Each is healthy and old unless a test says otherwise.
import { parseCIDR } from "../../src/address/cidr.ts";
import { parseIP, toNumber } from "../../src/address/ip.ts";
import { condition, configMap, LONG_AGO, node, pod, service } from "./objects.ts";

export function custom(apiVersion, kind, id, body, meta = {}) {
  const [name, namespace] = id.split("/").reverse();
  return { apiVersion, kind, metadata: { name, namespace, creationTimestamp: LONG_AGO, ...meta }, ...body };
}

const hostIP = (name) => `192.0.2.${name.slice(1)}`;
const isUp = (reason) => [condition("NetworkUnavailable", "False", LONG_AGO, { reason })];

/** The pod of a CNI or load balancer on node nN. */
export function agentPod(id, labels, { env = {}, args, on = "n1", ...options } = {}) {
  const variables = Object.entries(env).map(([name, value]) => ({ name, value }));
  const containers = [{ name: "main", image: "localhost/agent:1", env: variables, args }];
  return pod(id, [hostIP(on)], { on, labels, hostNetwork: true, spec: { containers }, ...options });
}

// Calico

export const CALICO = "crd.projectcalico.org/v1";

/** Gives an object of Calico as its other API group serves it. */
export function inV3(object) {
  if (object.apiVersion !== CALICO) return object;
  const kind = object.kind === "IPAMConfig" ? "IPAMConfiguration" : object.kind;
  const spec = kind === "BlockAffinity" ? { ...object.spec, deleted: object.spec.deleted === "true" } : object.spec;
  return { ...object, apiVersion: "projectcalico.org/v3", kind, spec };
}

/** Node nN at 192.0.2.N. */
export function calicoNode(name, { peer = hostIP(name), tunnel, addresses = [hostIP(name)], ...options } = {}) {
  const annotations = {
    "projectcalico.org/IPv4Address": `${peer}/24`,
    ...(tunnel && { "projectcalico.org/IPv4IPIPTunnelAddr": tunnel }),
    ...options.annotations,
  };
  return node(name, addresses, { conditions: isUp("CalicoIsUp"), ...options, annotations });
}

export const calicoPool = (name, cidr, spec = {}, meta = {}) =>
  custom(CALICO, "IPPool", name, { spec: { cidr, ...spec } }, meta);

export function heldByPod(id, { node = "n1", since = LONG_AGO, ...more } = {}) {
  const [name, namespace = "default"] = id.split("/").reverse();
  const timestamp = `${since.slice(0, 10)} ${since.slice(11, 19)}.5 +0000 UTC`;
  return { handle_id: `k8s-pod-network.${name}`, secondary: { namespace, pod: name, node, timestamp, ...more } };
}

export const heldByTunnel = (node) => ({
  handle_id: `ipip-tunnel-addr-${node}`,
  secondary: { node, type: "ipipTunnelAddress" },
});

/** `holders` maps each address to its attributes, or to the name of a pod on the block's node. */
export function calicoBlock(cidr, owner, holders = {}, spec = {}) {
  const { first, last } = parseCIDR(cidr);
  const allocations = Array(Number(last - first + 1n)).fill(null);
  const attributes = Object.entries(holders).map(([ip, holder], index) => {
    allocations[Number(toNumber(parseIP(ip)) - first)] = index;
    return typeof holder === "string" ? heldByPod(holder, { node: owner }) : holder;
  });
  const unallocated = allocations.flatMap((index, offset) => (index === null ? [offset] : []));
  const fields = { cidr, affinity: `host:${owner}`, allocations, attributes, unallocated, strictAffinity: false };
  return custom(CALICO, "IPAMBlock", cidr.replace(/[.:/]/g, "-"), { spec: { ...fields, ...spec } });
}

export const calicoAffinity = (owner, cidr, spec = {}) =>
  custom(CALICO, "BlockAffinity", `${owner}-${cidr.replace(/[.:/]/g, "-")}`, {
    spec: { node: owner, cidr, state: "confirmed", deleted: "false", ...spec },
  });

export const calicoReservation = (name, ...reservedCIDRs) =>
  custom(CALICO, "IPReservation", name, { spec: { reservedCIDRs } });

export const strictAffinity = custom(CALICO, "IPAMConfig", "default", {
  spec: { autoAllocateBlocks: true, strictAffinity: true },
});

/** Two nodes with a block and a pod each. `more` are further holders in the block of n1, which is 10.244.0.0/26. */
export function calicoCluster(more = {}) {
  return [
    calicoNode("n1", { tunnel: "10.244.0.0" }),
    calicoNode("n2", { tunnel: "10.244.0.64" }),
    calicoPool("default", "10.244.0.0/16"),
    calicoBlock("10.244.0.0/26", "n1", { "10.244.0.0": heldByTunnel("n1"), "10.244.0.1": "a", ...more }),
    calicoBlock("10.244.0.64/26", "n2", { "10.244.0.64": heldByTunnel("n2"), "10.244.0.65": "b" }),
    pod("a", ["10.244.0.1"]),
    pod("b", ["10.244.0.65"], { on: "n2" }),
  ];
}

// Cilium

export const ciliumConfig = (data = {}) =>
  configMap("kube-system/cilium-config", {
    ipam: "cluster-pool",
    "enable-ipv4": "true",
    "cluster-pool-ipv4-cidr": "10.0.0.0/16",
    "cluster-pool-ipv4-mask-size": "24",
    ...data,
  });

/** A Node and its CiliumNode. `ipam` is a list of CIDRs, or the whole field. */
export function ciliumNodes(name, ipam, { router, health, error, addresses = [hostIP(name)], ...options } = {}) {
  const spec = {
    addresses: [
      { type: "InternalIP", ip: addresses[0] },
      ...(router ? [{ type: "CiliumInternalIP", ip: router }] : []),
    ],
    health: { ipv4: health },
    ipam: Array.isArray(ipam) ? { podCIDRs: ipam } : ipam,
  };
  const status = error && { ipam: { "operator-status": { error } } };
  return [
    node(name, addresses, { conditions: isUp("CiliumIsUp"), ...options }),
    custom("cilium.io/v2", "CiliumNode", name, { spec, status }),
  ];
}

export function ciliumEndpoint(id, [ipv4, ipv6], owner = {}) {
  const [name, namespace = "default"] = id.split("/").reverse();
  const status = { networking: { addressing: [{ ipv4, ipv6 }], node: "192.0.2.1" } };
  const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, uid: `uid-${name}`, ...owner }];
  return custom("cilium.io/v2", "CiliumEndpoint", `${namespace}/${name}`, { status }, { ownerReferences });
}

export const ciliumPodPool = (name, cidrs, maskSize = 24) =>
  custom("cilium.io/v2alpha1", "CiliumPodIPPool", name, { spec: { ipv4: { cidrs, maskSize } } });

export const ciliumBalancerPool = (name, blocks, spec = {}, status = undefined) =>
  custom("cilium.io/v2", "CiliumLoadBalancerIPPool", name, { spec: { blocks, ...spec }, status });

/** Two nodes with a range, a router and a pod each. */
export const ciliumCluster = (data = {}) => [
  ciliumConfig(data),
  ...ciliumNodes("n1", ["10.0.1.0/24"], { router: "10.0.1.200", health: "10.0.1.201" }),
  ...ciliumNodes("n2", ["10.0.2.0/24"], { router: "10.0.2.200" }),
  pod("a", ["10.0.1.5"]),
  pod("b", ["10.0.2.5"], { on: "n2" }),
  ciliumEndpoint("a", ["10.0.1.5"]),
  ciliumEndpoint("b", ["10.0.2.5"]),
];

// OVN, Flannel and Azure

export function ovnNode(name, subnets, { addresses = [hostIP(name)], ...options } = {}) {
  const annotations = {
    ...(subnets && { "k8s.ovn.org/node-subnets": JSON.stringify({ default: subnets }) }),
    "k8s.ovn.org/node-primary-ifaddr": JSON.stringify({ ipv4: `${addresses[0]}/24` }),
    "k8s.ovn.org/node-gateway-router-lrp-ifaddrs": JSON.stringify({
      default: { ipv4: `100.64.0.${name.slice(1)}/16` },
    }),
    ...options.annotations,
  };
  return node(name, addresses, { ...options, annotations });
}

export const ovnRecord = (ips, others = {}) => ({
  "k8s.ovn.org/pod-networks": JSON.stringify({ default: { ip_addresses: ips.map((ip) => `${ip}/23`) }, ...others }),
});

export function openShiftNetwork(cidr = "10.128.0.0/14", hostPrefix = 23) {
  const ranges = { clusterNetwork: [{ cidr, hostPrefix }], serviceNetwork: ["172.30.0.0/16"] };
  return custom("config.openshift.io/v1", "Network", "cluster", { spec: ranges, status: ranges });
}

export const ovnCluster = () => [
  ovnNode("n1", ["10.128.0.0/23"]),
  ovnNode("n2", ["10.128.2.0/23"]),
  pod("a", ["10.128.0.5"], { annotations: ovnRecord(["10.128.0.5"]) }),
  pod("b", ["10.128.2.5"], { on: "n2" }),
];

export const flannelConfig = (settings, id = "kube-flannel/kube-flannel-cfg") =>
  configMap(id, { "net-conf.json": JSON.stringify(settings) });

export const flannelPod = (options) => agentPod("kube-flannel/kube-flannel-ds-x", { app: "flannel" }, options);

export const nodeNetworkConfig = (name, ...networkContainers) =>
  custom("acn.azure.com/v1alpha", "NodeNetworkConfig", `kube-system/${name}`, {
    spec: { requestedIPCount: 0 },
    status: { networkContainers },
  });

export const azureOverlay = (primaryIP) => ({ type: "overlay", primaryIP, subnetAddressSpace: "10.244.0.0/16" });

export const azureSubnet = (ips, more = {}) => ({
  type: "vnet",
  primaryIP: "10.241.0.250",
  subnetAddressSpace: "10.241.0.0/24",
  ipAssignments: ips.map((ip) => ({ ip })),
  ...more,
});

// Multus and Whereabouts

export const attachmentDefinition = (name, config) =>
  custom("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", `default/${name}`, {
    spec: { config: JSON.stringify(config) },
  });

/** The annotations of a pod that has this IP on a further network. */
export const attachedTo = (network, ip, request = network) => ({
  "k8s.v1.cni.cncf.io/networks": request,
  "k8s.v1.cni.cncf.io/network-status": JSON.stringify([
    { name: "cluster-network", interface: "eth0", ips: [], default: true },
    { name: `default/${network}`, interface: "net1", ips: [ip] },
  ]),
});

export const whereaboutsNetwork = (name, ipam = {}) =>
  attachmentDefinition(name, {
    type: "macvlan",
    master: `eth-${name}`,
    ipam: { type: "whereabouts", range: "198.51.100.0/24", ...ipam },
  });

/** `holders` maps each offset to the name of a pod in the default namespace. */
export function whereaboutsPool(holders, { range = "198.51.100.0/24", prefix = "" } = {}) {
  const entries = Object.entries(holders).map(([offset, name]) => [offset, { id: "1f", podref: `default/${name}` }]);
  const id = `kube-system/${prefix}${range.replace(/[:/]/g, "-")}`;
  return custom("whereabouts.cni.cncf.io/v1alpha1", "IPPool", id, {
    spec: { range, allocations: Object.fromEntries(entries) },
  });
}

export const whereaboutsReservation = (name, podName, creationTimestamp = LONG_AGO) =>
  custom(
    "whereabouts.cni.cncf.io/v1alpha1",
    "OverlappingRangeIPReservation",
    `kube-system/${name}`,
    { spec: { podref: `default/${podName}` } },
    { creationTimestamp },
  );

// Load balancers

export const metalLBPool = (id, addresses, spec = {}, meta = {}) =>
  custom(
    "metallb.io/v1beta1",
    "IPAddressPool",
    id.includes("/") ? id : `metallb-system/${id}`,
    { spec: { addresses, ...spec } },
    meta,
  );

export const advertisement = (spec = {}, kind = "L2Advertisement") =>
  custom("metallb.io/v1beta1", kind, "metallb-system/all", { spec });

export const speaker = (on = "n1", args = undefined) =>
  agentPod(`metallb-system/speaker-${on}`, { app: "metallb", component: "speaker" }, { on, args });

let services = 0;

/** A LoadBalancer Service, which is pending unless it has an IP. `pool` names the pool of MetalLB that it is from. */
export function balanced(id, ip, { pool, spec, annotations, ...options } = {}) {
  const status = { loadBalancer: { ingress: ip ? [{ ip }] : [] } };
  const all = { ...(pool && { "metallb.io/ip-allocated-from-pool": pool }), ...annotations };
  const clusterIP = `10.96.9.${1 + (services++ % 250)}`;
  return service(id, [clusterIP], { type: "LoadBalancer", ...spec }, { status, annotations: all, ...options });
}

export const kubeVIPPod = (env, options = {}) => agentPod("kube-system/kube-vip-n1", undefined, { env, ...options });
