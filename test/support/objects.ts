// Builders of API objects. Each is healthy and old unless a test says otherwise.
export const LONG_AGO = "2025-06-01T00:00:00Z";
export const NOW = "2025-06-10T12:00:00Z";
export const NODE_IP = "alpha.kubernetes.io/provided-node-ip";

export const secondsAgo = (seconds) => new Date(Date.parse(NOW) - seconds * 1000).toISOString();
export const list = (items) => ({ apiVersion: "v1", kind: "List", items });
export const condition = (type, status, lastTransitionTime = LONG_AGO, more = {}) => ({
  type,
  status,
  lastTransitionTime,
  ...more,
});
export const internal = (address) => ({ type: "InternalIP", address });
export const external = (address) => ({ type: "ExternalIP", address });
export const ipList = (ips) => ips.map((ip) => ({ ip }));

function metadata(id, { created = LONG_AGO, labels, annotations, meta }, isNamespaced = true) {
  const [name, namespace = isNamespaced ? "default" : undefined] = id.split("/").reverse();
  return { name, namespace, creationTimestamp: created, labels, annotations, ...meta };
}

/** Addresses given as text are InternalIPs. */
export function node(name, addresses = ["192.0.2.1"], options = {}) {
  const { nodeIP, version = "v1.34.3", ready = condition("Ready", "True"), conditions = [], spec, status } = options;
  const annotations = { ...(nodeIP !== undefined && { [NODE_IP]: nodeIP }), ...options.annotations };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: metadata(name, { ...options, annotations }, false),
    spec: { ...spec },
    status: {
      addresses: addresses.map((address) => (typeof address === "string" ? internal(address) : address)),
      conditions: [ready, ...conditions],
      nodeInfo: { kubeletVersion: version },
      ...status,
    },
  };
}

export const uninitialized = {
  taints: [{ key: "node.cloudprovider.kubernetes.io/uninitialized", effect: "NoSchedule" }],
};

export function pod(id, ips = [], options = {}) {
  const { on = "n1", hostNetwork, hostIPs = [], spec, status } = options;
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: metadata(id, options),
    spec: { nodeName: on, hostNetwork, containers: [{ name: "main", image: "localhost/busybox:1" }], ...spec },
    status: {
      phase: "Running",
      conditions: [condition("Ready", "True")],
      containerStatuses: [{ name: "main", state: { running: {} } }],
      podIP: ips[0],
      podIPs: ipList(ips),
      hostIP: hostIPs[0],
      hostIPs: ipList(hostIPs),
      ...status,
    },
  };
}

export function componentPod(
  component,
  { flags = [], tag = "v1.34.3", label = "component", name = component, ...options } = {},
) {
  const containers = [{ name: component, image: `localhost:5000/${component}:${tag}`, command: [component, ...flags] }];
  return pod(`kube-system/${name}`, ["192.0.2.1"], {
    hostNetwork: true,
    labels: { [label]: component },
    spec: { containers },
    ...options,
  });
}

export function service(id, ips, spec = {}, options = {}) {
  const ipFamilies = ips.map((ip) => (ip.includes(":") ? "IPv6" : "IPv4"));
  const ipFamilyPolicy = ips.length > 1 ? "RequireDualStack" : "SingleStack";
  const allocated = ips.length > 0 && { clusterIP: ips[0], clusterIPs: ips, ipFamilies, ipFamilyPolicy };
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: metadata(id, options),
    spec: { type: "ClusterIP", ports: [{ port: 80, protocol: "TCP" }], ...allocated, ...spec },
    ...(options.status && { status: options.status }),
  };
}

export const externalName = (id, spec = {}, options = {}) =>
  service(id, [], { type: "ExternalName", externalName: "db.example.com", ...spec }, options);
export const dualStackHeadless = (id) =>
  service(id, ["None"], { ipFamilies: ["IPv4", "IPv6"], ipFamilyPolicy: "RequireDualStack" });

/** Endpoints given as text are ready addresses. */
export function slice(serviceID, endpoints, options = {}) {
  const { manager = "endpointslice-controller.k8s.io", suffix = "x1", addressType = "IPv4" } = options;
  const { ports = [{ port: 80, protocol: "TCP" }] } = options;
  const labels = {
    "kubernetes.io/service-name": serviceID.split("/").at(-1),
    "endpointslice.kubernetes.io/managed-by": manager,
  };
  return {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: metadata(`${serviceID}-${suffix}`, { labels, ...options }),
    addressType,
    ports,
    endpoints: endpoints.map((endpoint) => (typeof endpoint === "string" ? { addresses: [endpoint] } : endpoint)),
  };
}

export function ipAddress(ip, parentID, options = {}) {
  const { manager = "ipallocator.k8s.io", resource = "services", group = "" } = options;
  const [name, namespace = "default"] = parentID.split("/").reverse();
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "IPAddress",
    metadata: metadata(ip, { labels: { "ipaddress.kubernetes.io/managed-by": manager }, ...options }, false),
    spec: { parentRef: { group, resource, namespace, name } },
  };
}

export function serviceCIDR(cidrs, name = "kubernetes", options = {}) {
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "ServiceCIDR",
    metadata: metadata(name, options, false),
    spec: { cidrs },
  };
}

export function configMap(id, data) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: metadata(id, {}), data };
}

/** A Deployment or another workload, whose pods have these labels. */
export function workload(kind, id, labels, { replicas = 1, ...options } = {}) {
  const spec = { ...(kind !== "DaemonSet" && { replicas }), template: { metadata: { labels } } };
  return { apiVersion: "apps/v1", kind, metadata: metadata(id, options), spec };
}

export const podCIDRs = (...cidrs) => ({ podCIDR: cidrs[0], podCIDRs: cidrs });

/** Node nN at 192.0.2.N, under a CNI that uses podCIDRs. */
export function flannelNode(name, cidrs, { addresses = [`192.0.2.${name.slice(1)}`], ...options } = {}) {
  const annotations = { "flannel.alpha.coreos.com/backend-type": "vxlan", ...options.annotations };
  return node(name, addresses, { ...options, annotations, spec: { ...podCIDRs(...cidrs), ...options.spec } });
}

export const unreachable = { ready: condition("Ready", "Unknown") };
export const ownedBy = (kind, name) => ({ ownerReferences: [{ kind, name, controller: true }] });
export const sandbox = (status, since = LONG_AGO) => condition("PodReadyToStartContainers", status, since);

/** A scheduled pod that runs nothing yet. */
export function waitingPod(id, { conditions = [sandbox("False")], ips = [], phase = "Pending", ...options } = {}) {
  const containerStatuses = [{ name: "main", state: { waiting: { reason: "ContainerCreating" } } }];
  return pod(id, ips, { ...options, status: { phase, conditions, containerStatuses } });
}

let events = 0;
export function event({ kind, metadata: { name, namespace, uid } }, reason, message = "", lastTimestamp = LONG_AGO) {
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: metadata(`${namespace ?? "default"}/${name}.${events++}`, {}),
    involvedObject: { kind, namespace, name, uid },
    reason,
    message,
    lastTimestamp,
  };
}

export const CNI_FAILED = `rpc error: code = Unknown desc = failed to setup network for sandbox "${"ab".repeat(32)}": `;

export const backend = (name, ips, options = {}) => pod(name, ips, { labels: { app: "web" }, ...options });
export const selecting = (spec = {}, options = {}, ips = ["10.96.0.5"]) =>
  service("web", ips, { selector: { app: "web" }, ...spec }, options);
export const endpoint = (address, name, conditions = {}) => ({
  addresses: [address],
  conditions,
  targetRef: { kind: "Pod", name },
});

/** v1 Endpoints. `ready` and `notReady` map each address to the name of its pod. */
export function endpoints(id, ready, { notReady = {}, ports = [{ port: 80 }], ...options } = {}) {
  const addresses = (pods) => Object.entries(pods).map(([ip, name]) => ({ ip, targetRef: { kind: "Pod", name } }));
  return {
    apiVersion: "v1",
    kind: "Endpoints",
    metadata: metadata(id, options),
    subsets: [{ addresses: addresses(ready), notReadyAddresses: addresses(notReady), ports }],
  };
}
