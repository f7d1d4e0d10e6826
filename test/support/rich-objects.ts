import { agentSet } from "./agents.ts";
import {
  advertisement,
  azureSubnet,
  calicoAffinity,
  calicoBlock,
  calicoPool,
  calicoReservation,
  ciliumBalancerPool,
  ciliumEndpoint,
  ciliumNodes,
  ciliumPodPool,
  custom,
  heldByTunnel,
  inV3,
  metalLBPool,
  nodeNetworkConfig,
  strictAffinity,
  whereaboutsNetwork,
  whereaboutsPool,
  whereaboutsReservation,
} from "./networks.ts";
import { savedTable } from "./node-filter.ts";
import { nodeState, onFlannel } from "./node-states.ts";
import {
  componentPod,
  condition,
  configMap,
  endpoint,
  endpoints,
  event,
  external,
  flannelNode,
  ipAddress,
  LONG_AGO,
  NOW,
  pod,
  sandbox,
  service,
  serviceCIDR,
  slice,
  uninitialized,
  workload,
} from "./objects.ts";
import { everyPolicyAndRoute } from "./policies.ts";
import { apiService, mutating, unavailable, validating, webhook } from "./webhooks.ts";

const fromField = (name, fieldPath) => ({ name, valueFrom: { fieldRef: { fieldPath } } });
const hostProcess = { windowsOptions: { hostProcess: true } };
const owner = (kind, name) => ({ ownerReferences: [{ apiVersion: "v1", kind, name, uid: "u0", controller: true }] });

const web = pod("web", ["fd00::5", "10.244.1.5"], {
  hostIPs: ["192.0.2.1", "2001:db8::1"],
  labels: { app: "web", "pod-template-hash": "abc", empty: "" },
  annotations: {
    "kubernetes.io/ingress-bandwidth": "1 Mbit/s, größer",
    "kubernetes.io/egress-bandwidth": "",
    "ovn.kubernetes.io/logical_router": "red",
  },
  meta: { uid: "u1", ...owner("ReplicaSet", "web-abc"), deletionTimestamp: NOW, deletionGracePeriodSeconds: 30 },
  spec: {
    containers: [
      {
        name: "main",
        ports: [{ name: "dns", protocol: "UDP", containerPort: 53, hostPort: 30053, hostIP: "192.0.2.1" }],
        livenessProbe: { httpGet: { path: "/", port: 8081 } },
        readinessProbe: { tcpSocket: { port: "http" } },
        startupProbe: { grpc: { port: 8082 } },
        args: ["--admin-port=8084"],
        env: [fromField("IPS", "status.podIPs"), { name: "LISTEN", value: ":8085" }],
      },
    ],
    hostname: "other",
    serviceAccountName: "robot",
    runtimeClassName: "sandboxed",
    initContainers: [
      {
        name: "sidecar",
        volumeMounts: [{ name: "a", mountPath: "/etc/hosts" }],
        restartPolicy: "Always",
        ports: [{ name: "http", containerPort: 80 }],
      },
    ],
  },
  status: {
    conditions: [
      sandbox("True"),
      condition("Ready", "True"),
      condition("PodScheduled", "True", LONG_AGO, { reason: "Why", message: "So." }),
    ],
    containerStatuses: [],
    initContainerStatuses: [{ name: "sidecar", state: { running: {} } }],
  },
});

/** Between them, these set every field that the plugin reads. */
const ofCalico = [
  calicoPool("default", "10.244.0.0/16", { blockSize: 30, nodeSelector: "all()" }),
  calicoBlock("10.244.0.0/30", "n1", { "10.244.0.0": heldByTunnel("n1"), "10.244.0.2": "web" }),
  calicoAffinity("n1", "10.244.0.0/30"),
  calicoReservation("keep", "10.244.9.0/24"),
  strictAffinity,
];

const backupJob = { template: { metadata: { labels: { app: "backup" } } } };

export const RICH_OBJECTS = [
  mutating("inject", [
    webhook({ failurePolicy: "Ignore", timeoutSeconds: 5, matchConditions: [{ name: "a", expression: "true" }] }),
  ]),
  validating("guard", [
    webhook({
      namespaceSelector: { matchExpressions: [{ key: "team", operator: "Exists" }] },
      objectSelector: { matchLabels: { app: "web" } },
    }),
  ]),
  apiService(unavailable("MissingEndpoints", "no addresses")),
  web,
  pod("crashing", [], {
    spec: { containers: [{ name: "main", readinessProbe: { tcpSocket: { port: 8083 } } }, { name: "istio-proxy" }] },
    status: {
      conditions: [condition("Ready", "False", LONG_AGO, { reason: "ContainersNotReady" })],
      containerStatuses: [
        {
          name: "main",
          ready: false,
          state: { waiting: { reason: "CrashLoopBackOff" } },
          lastState: {
            terminated: { reason: "OOMKilled", message: '[FATAL] plugin/loop: Loop () detected for zone "."' },
          },
        },
      ],
    },
  }),
  pod("killed", [], {
    status: {
      conditions: [],
      containerStatuses: [{ name: "main", ready: false, state: { terminated: { reason: "OOMKilled" } } }],
    },
  }),
  pod("starting", [], {
    status: {
      conditions: [],
      containerStatuses: [{ name: "main", ready: false, started: false, state: { running: {} } }],
    },
  }),
  pod("unplaced", [], {
    status: { conditions: [condition("PodScheduled", "False", LONG_AGO, { message: "0/2 nodes are available." })] },
  }),
  pod("machine", ["10.244.1.6"], {
    labels: { "kubevirt.io": "virt-launcher" },
    meta: owner("VirtualMachineInstance", "vm"),
  }),
  pod("windows-a", [], {
    hostNetwork: true,
    spec: { os: { name: "windows" }, hostnameOverride: "a.example.com", securityContext: hostProcess },
  }),
  pod("windows-b", [], { hostNetwork: true, spec: { containers: [{ name: "main", securityContext: hostProcess }] } }),
  componentPod("kube-controller-manager", {
    flags: ["--allocate-node-cidrs", "--cluster-cidr", "10.244.0.0/16"],
    annotations: { "kubernetes.io/config.mirror": "m", "kubernetes.io/config.hash": "h" },
  }),
  componentPod("kube-proxy", {
    label: "k8s-app",
    spec: { containers: [{ name: "a" }, { name: "kube-proxy", args: ["--proxy-mode=ipvs"] }] },
  }),
  flannelNode("n1", ["10.244.1.0/24", "fd00::/64"], {
    addresses: ["192.0.2.1", external("203.0.113.1"), { type: "Hostname", address: "n1" }],
    nodeIP: "192.0.2.1",
    conditions: [condition("NetworkUnavailable", "True", NOW, { reason: "NoRouteCreated", message: "Not yet." })],
    spec: {
      providerID: "aws:///a/i-1",
      taints: [
        ...uninitialized.taints,
        { key: "node.kubernetes.io/network-unavailable", value: "a", effect: "NoSchedule" },
      ],
    },
    status: { capacity: { pods: "110" } },
  }),
  flannelNode("n2", ["10.244.2.0/24"], {
    annotations: {
      "kwok.x-k8s.io/node": "fake",
      "k3s.io/node-args":
        '["server","--node-ip","192.0.2.2","--kubelet-arg","node-ip=::","--cluster-cidr=10.244.0.0/16","--advertise-address=192.0.2.9"]',
    },
    status: { nodeInfo: { operatingSystem: "windows" } },
  }),
  service(
    "web",
    ["10.96.0.5", "fd00:96::5"],
    {
      type: "LoadBalancer",
      selector: { app: "web" },
      publishNotReadyAddresses: true,
      externalIPs: ["192.0.2.1"],
      healthCheckNodePort: 30002,
      externalName: "example.com",
      externalTrafficPolicy: "Local",
      internalTrafficPolicy: "Local",
      allocateLoadBalancerNodePorts: false,
      loadBalancerClass: "example.com/class",
      loadBalancerIP: "203.0.113.9",
      loadBalancerSourceRanges: ["198.51.100.0/24"],
      ports: [
        { name: "dns", port: 53, protocol: "UDP", targetPort: "dns", nodePort: 30001 },
        { name: "http", port: 80, targetPort: 8080 },
      ],
    },
    {
      annotations: {
        "service.alpha.kubernetes.io/tolerate-unready-endpoints": "true",
        "metallb.io/ip-allocated-from-pool": "lan",
      },
      meta: { uid: "u2", finalizers: ["service.kubernetes.io/load-balancer-cleanup"], deletionTimestamp: NOW },
      status: {
        loadBalancer: {
          ingress: [{ ip: "203.0.113.9" }, { ip: "203.0.113.10", ipMode: "Proxy" }, { hostname: "lb.example.com" }],
        },
        conditions: [
          condition("example.com/Assigned", "False", LONG_AGO, { reason: "Full", message: "No IP is free." }),
        ],
      },
    },
  ),
  slice(
    "web",
    [
      { ...endpoint("10.244.1.5", "web", { ready: false }), targetRef: { kind: "Pod", name: "web", uid: "u1" } },
      { addresses: ["10.244.1.9"], hints: { forZones: [{ name: "a" }], forNodes: [{ name: "n1" }] } },
      { addresses: ["10.244.1.10"], nodeName: "n1", conditions: { ready: false, serving: true, terminating: true } },
    ],
    {
      annotations: { "endpoints.kubernetes.io/last-change-trigger-time": NOW },
      meta: owner("Service", "web"),
    },
  ),
  slice("web", [{ addresses: ["fd00::5"], conditions: { ready: true, serving: true, terminating: false } }], {
    suffix: "x2",
    addressType: "IPv6",
    manager: "staff",
    ports: [{ name: "dns", port: 53, protocol: "UDP" }, { name: "any" }],
  }),
  endpoints(
    "web",
    { "10.244.1.9": "other" },
    {
      notReady: { "10.244.1.5": "web" },
      annotations: {
        "endpoints.kubernetes.io/last-change-trigger-time": NOW,
        "endpoints.kubernetes.io/over-capacity": "truncated",
      },
    },
  ),
  ipAddress("10.96.0.5", "web"),
  ipAddress("10.96.0.6", "gateway", { manager: "other", group: "example.com", resource: "gateways" }),
  serviceCIDR(["10.96.0.0/16"]),
  configMap("kube-system/kubeadm-config", {
    ClusterConfiguration: "networking: {serviceSubnet: 10.96.0.0/16, podSubnet: 10.244.0.0/16}",
  }),
  configMap("kube-system/kube-proxy", { "config.conf": "mode: ipvs" }),
  configMap("kube-system/cilium-config", { ipam: "kubernetes" }),
  configMap("kube-system/kubelet-config", { kubelet: "clusterDNS: [10.96.0.10]" }),
  { ...event(web, "FailedMount", 'configmap "settings" not found'), type: "Warning" },
  workload("Deployment", "web", { app: "web" }, { replicas: 0 }),
  workload("ReplicaSet", "web-abc", { app: "web" }, { meta: owner("Deployment", "web") }),
  workload("StatefulSet", "db", { app: "db" }),
  custom("batch/v1", "Job", "default/backup-1", { spec: backupJob }),
  custom("batch/v1", "CronJob", "default/backup", { spec: { jobTemplate: { spec: backupJob } } }),
  workload("DaemonSet", "agent", { app: "agent" }),
  agentSet("kindnet", [3, 2, 1], {
    nodeName: "n9",
    nodeSelector: { pool: "a" },
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [
            {
              matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }],
              matchFields: [{ key: "metadata.name", operator: "In", values: ["n9"] }],
            },
          ],
        },
      },
    },
    tolerations: [{ key: "gpu", operator: "Equal", value: "a", effect: "NoSchedule" }],
  }),
  { ...workload("DeploymentConfig", "old", { app: "old" }), apiVersion: "apps.openshift.io/v1" },
  {
    ...workload("ReplicationController", "old-1", { app: "old" }, { meta: owner("DeploymentConfig", "old") }),
    apiVersion: "v1",
  },
  { ...workload("Rollout", "canary", { app: "canary" }), apiVersion: "argoproj.io/v1alpha1" },
  {
    apiVersion: "config.openshift.io/v1",
    kind: "Network",
    metadata: { name: "cluster" },
    status: { clusterNetwork: [{ cidr: "10.244.0.0/16" }] },
  },
  {
    apiVersion: "network-inspect/v1",
    kind: "StatedRanges",
    metadata: { name: "apiserver metrics" },
    cidrs: ["10.96.0.0/16"],
  },
  {
    apiVersion: "network-inspect/v1",
    kind: "KubeletAnswer",
    metadata: { name: "n1" },
    isReached: true,
    connectionError: "no answer within 5 s",
    gap: { code: "failed", reason: "a" },
    flags: {
      readFrom: "/flagz",
      nodeIP: ["192.0.2.1"],
      hasIgnoredNodeIP: true,
      cloudProvider: "none",
      otherNode: "n2",
    },
    flagsGap: { code: "forbidden", reason: "b" },
    config: { clusterDNS: ["10.96.0.10"] },
    configGap: { code: "not-applicable", reason: "c" },
  },
  {
    apiVersion: "network-inspect/v1",
    kind: "LoggedLoop",
    metadata: { namespace: "kube-system", name: "coredns-1" },
    zone: ".",
  },
  {
    apiVersion: "network-inspect/v1",
    kind: "AgentLog",
    metadata: { namespace: "kube-system", name: "flannel-n1" },
    cause: "no-pod-cidr",
    line: "pod cidr not assigned",
  },
  nodeState("n1", {
    ...onFlannel("n1", { links: { lxc1: { type: "veth", forwarding: 0, rpFilter: 1, isDown: true } } }),
    rules: ["9: from all lookup 7"],
    filter: { iptables: savedTable(["-P FORWARD DROP", "-A FORWARD -s 10.244.0.0/16 -j MARK --set-xmark 0x1/0x1"]) },
  }),
  {
    apiVersion: "network-inspect/v1",
    kind: "PodView",
    metadata: { namespace: "default", name: "web" },
    variables: [{ container: "main", name: "IP", field: "status.podIP", ips: ["10.244.1.5"] }],
    hosts: { code: "not-applicable", reason: "the container has replaced its /etc/hosts" },
    interfaceIPs: [{ ip: "10.244.1.5", interface: "eth0" }],
    listeners: [],
    resolver: {
      conf: { servers: ["10.96.0.10"], searches: ["a"], ndots: 0 },
      hosts: [{ ip: "::1", names: ["b"] }],
      libc: "musl",
    },
  },
  ...ofCalico,
  ...ofCalico.map(inV3),
  ciliumNodes(
    "n1",
    { podCIDRs: ["10.0.1.0/24"], pool: { "192.0.2.50": {} }, pools: { allocated: [{ cidrs: ["10.5.0.0/24"] }] } },
    { router: "10.0.1.1", error: "full" },
  )[1],
  ciliumEndpoint("web", ["10.0.1.5", "fd00::5"]),
  custom("networking.k8s.aws/v1alpha1", "ClusterNetworkPolicy", "isolate", { spec: { priority: 5 } }),
  custom("networking.k8s.aws/v1alpha1", "ApplicationNetworkPolicy", "shop/isolate", { spec: {} }),
  custom("crd.antrea.io/v1beta1", "ClusterNetworkPolicy", "isolate", { spec: { priority: 5 } }),
  custom("crd.antrea.io/v1beta1", "NetworkPolicy", "shop/isolate", { spec: { priority: 5 } }),
  ciliumPodPool("default", ["10.5.0.0/16"]),
  ciliumBalancerPool("lan", [{ start: "203.0.113.1", stop: "203.0.113.9" }], {
    serviceSelector: { matchLabels: { a: "b" } },
  }),
  nodeNetworkConfig("n1", azureSubnet(["10.241.0.5"])),
  whereaboutsNetwork("lan", { exclude: ["198.51.100.1/32"], ipRanges: [{ range: "2001:db8::/64" }] }),
  whereaboutsPool({ 7: "web" }),
  whereaboutsReservation("198.51.100.7", "web"),
  metalLBPool("lan", ["203.0.113.16/28"], { autoAssign: false, serviceAllocation: { namespaces: ["shop"] } }),
  advertisement({ ipAddressPools: ["lan"] }),
  advertisement({ ipAddressPoolSelectors: [{}] }, "BGPAdvertisement"),
  ...everyPolicyAndRoute,
];
