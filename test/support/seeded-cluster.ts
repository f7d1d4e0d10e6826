// A dual-stack cluster that is too large to be read whole for a question, with faults in places that a seed chooses.
import fc from "fast-check";
import { crashing } from "./agents.ts";
import { namespace } from "./live.ts";
import {
  CNI_FAILED,
  componentPod,
  condition,
  endpoint,
  event,
  flannelNode,
  ipAddress,
  ipList,
  NODE_IP,
  ownedBy,
  pod,
  podCIDRs,
  service,
  slice,
  waitingPod,
} from "./objects.ts";

const NODE_COUNT = 48;
const NAMESPACE_COUNT = 4;
const REPLICAS = 5;
const APP_COUNT = 240;
export const POD_COUNT = APP_COUNT * REPLICAS + NODE_COUNT;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const hostIPsOf = (n) => [`192.0.2.${n + 10}`, `2001:db8::${n + 10}`];
const podIPsOf = (n, slot) => [`10.244.${n + 1}.${slot}`, `fd00:244:0:${n + 1}::${slot || ""}`];
const idOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
const ipsOf = ({ status }) => status.podIPs.map(({ ip }) => ip);
const setIPs = (target, ips) => Object.assign(target.status, { podIP: ips[0], podIPs: ipList(ips) });

function machine(n) {
  const cidrs = podIPsOf(n, 0).map((ip) => `${ip}/${ip.includes(":") ? 64 : 24}`);
  const name = `n${n}`;
  const agent = pod(`kube-system/agent-${n}`, hostIPsOf(n), {
    on: name,
    hostNetwork: true,
    hostIPs: hostIPsOf(n),
    meta: ownedBy("DaemonSet", "agent"),
  });
  return { node: flannelNode(name, cidrs, { addresses: hostIPsOf(n) }), agent };
}

function application(n) {
  const name = `app-${n}`;
  const id = `team-${n % NAMESPACE_COUNT}/${name}`;
  const containers = [{ name: "main", image: "localhost/busybox:1", ports: [{ name: "http", containerPort: 8080 }] }];
  const pods = times(REPLICAS, (replica) => {
    const place = n * REPLICAS + replica;
    const host = place % NODE_COUNT;
    const options = { on: `n${host}`, hostIPs: hostIPsOf(host), labels: { app: name }, spec: { containers } };
    return pod(`${id}-${replica}`, podIPsOf(host, 2 + Math.floor(place / NODE_COUNT)), options);
  });
  const clusterIP = `10.96.1.${n + 1}`;
  const ports = [{ port: 80, targetPort: "http", protocol: "TCP" }];
  const endpoints = pods.map((each) => endpoint(each.status.podIP, each.metadata.name, { ready: true }));
  return {
    pods,
    service: service(id, [clusterIP], { selector: { app: name }, ports }),
    slice: slice(id, endpoints, { ports: [{ name: "", port: 8080, protocol: "TCP" }] }),
    record: ipAddress(clusterIP, id),
  };
}

/**
 * Each spoils an application or a machine. `other` is an application of another namespace, and `neighbour` another
 * machine. What a fault returns is added to the cluster.
 */
const FAULTS_OF_APPLICATIONS = {
  "a pod has the IPs of a pod of another namespace": ({ pods }, other) => void setIPs(pods[0], ipsOf(other.pods[0])),
  "a pod has only the second IP of a pod on its node": ({ pods }, other) => {
    const [ipv4] = ipsOf(pods[0]);
    const { nodeName } = pods[0].spec;
    const ips = [ipv4.replace(/\d+$/, "200"), ipsOf(pods[0])[1]];
    return [
      pod(`${idOf(other.service)}-twin`, ips, { on: nodeName, hostIPs: pods[0].status.hostIPs.map(({ ip }) => ip) }),
    ];
  },
  "a pod is outside every range": ({ pods }) => void setIPs(pods[0], ["10.88.0.7", "fd00:88::7"]),
  "a pod lists IPv6 first": ({ pods }) => void setIPs(pods[0], ipsOf(pods[0]).reverse()),
  "a pod has a ClusterIP": ({ service }, other) => void setIPs(other.pods[0], [service.spec.clusterIP]),
  "a pod has a former address of its node": ({ pods }) =>
    void Object.assign(pods[0].status, { hostIP: "192.0.2.250", hostIPs: ipList(["192.0.2.250"]) }),
  "a pod gets no sandbox": (app) => {
    const { metadata, spec } = app.pods[0];
    app.pods[0] = waitingPod(idOf(app.pods[0]), { on: spec.nodeName, labels: metadata.labels });
    app.slice.endpoints.shift();
    return [event(app.pods[0], "FailedCreatePodSandBox", `${CNI_FAILED}no IP addresses available in range set`)];
  },
  "a selector has a typo": ({ service, slice }) => {
    service.spec.selector.app = service.spec.selector.app.replace("app", "apq");
    slice.endpoints = [];
  },
  "a Service is in the wrong namespace": ({ service, slice }, other) => {
    service.spec.selector = other.service.spec.selector;
    slice.endpoints = [];
  },
  "a target port has no such name": ({ service, slice }) => {
    service.spec.ports[0].targetPort = "web";
    slice.ports = [];
  },
  "no backend is ready": ({ pods, slice }) => {
    for (const each of pods) each.status.conditions = [condition("Ready", "False")];
    for (const each of slice.endpoints) each.conditions.ready = false;
  },
  "a slice omits a backend": ({ slice }) => void slice.endpoints.shift(),
  "a slice lists a pod that is gone": ({ pods }) => void pods.pop(),
  "a slice lists a pod that was relabelled": ({ pods }) => void (pods[0].metadata.labels = { app: "debug" }),
  "a slice lists an address that another namespace now has": ({ slice }, other) =>
    void (slice.endpoints[0].addresses = [other.pods[0].status.podIP]),
  "a Service without a selector lists an address that no pod has": ({ service, slice }) => {
    delete service.spec.selector;
    slice.metadata.labels["endpointslice.kubernetes.io/managed-by"] = "staff";
    slice.endpoints = [{ addresses: ["10.244.1.222"] }];
  },
  "two Services have one ClusterIP": ({ service }, { service: { spec } }) =>
    void Object.assign(service.spec, { clusterIP: spec.clusterIP, clusterIPs: spec.clusterIPs }),
  "a load balancer has no address": ({ service }) => void (service.spec.type = "LoadBalancer"),
};

const FAULTS_OF_MACHINES = {
  "two nodes have one range": ({ node }, neighbour) =>
    void Object.assign(node.spec, podCIDRs(...neighbour.node.spec.podCIDRs)),
  "a node lacks its --node-ip": ({ node }) => void (node.metadata.annotations[NODE_IP] = "192.0.2.251"),
  "a node is unreachable": ({ node }) => void (node.status.conditions = [condition("Ready", "Unknown")]),
  "kube-proxy crashes": ({ agent }) => {
    agent.metadata.labels = { "k8s-app": "kube-proxy" };
    Object.assign(agent.status, crashing.status);
  },
  "a hostNetwork pod has a former address": ({ agent }) => void setIPs(agent, ["192.0.2.252"]),
};

function shuffled(items, seed) {
  return fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];
}

function questionsAbout({ kind, metadata: { name, namespace } }) {
  const where = namespace ? ["-n", namespace] : [];
  const singular = kind.toLowerCase();
  return [
    [`${singular}s`, name, ...where],
    ["explain", `${singular}/${name}`, ...where],
  ];
}

function questionsOnApplications(app, other, formerIPs) {
  const addresses = new Set([...formerIPs, ...ipsOf(app.pods[0]), app.service.spec.clusterIP]);
  return [
    ...[app.service, app.pods[0], other.service, other.pods[0]].flatMap(questionsAbout),
    ["nodes", app.pods[0].spec.nodeName],
    ...[...addresses].map((address) => ["ip", address]),
  ];
}

function questionsOnMachines(host, neighbour, app) {
  const addresses = [host.node.status.addresses[0].address, ...ipsOf(app.pods[0])];
  return [
    ...[host.node, neighbour.node, host.agent, app.service, app.pods[0]].flatMap(questionsAbout),
    ...addresses.map((address) => ["ip", address]),
  ];
}

/** Gives the objects, and for each fault the questions about the objects and addresses that it touches. */
export function seededCluster(seed) {
  const machines = times(NODE_COUNT, machine);
  const applications = times(APP_COUNT, application);
  const added = [];
  const questions = {};
  const spareApplications = shuffled(applications, seed);
  const take = (fits) => spareApplications.splice(spareApplications.findIndex(fits), 1)[0];
  const hostsOf = ({ pods }) => pods.map(({ spec }) => machines[Number(spec.nodeName.slice(1))]);

  // What is healthy is chosen first, and no fault is then put on its nodes.
  const healthy = spareApplications.pop();
  const [host, neighbour] = hostsOf(healthy);
  const isApart = (app) => hostsOf(app).every((each) => !hostsOf(healthy).includes(each));
  questions["an application is healthy"] = questionsOnApplications(healthy, healthy, []);
  questions["a node is healthy"] = questionsOnMachines(host, neighbour, healthy);

  for (const [situation, spoil] of Object.entries(FAULTS_OF_APPLICATIONS)) {
    const app = take(isApart);
    const other = take((each) => isApart(each) && each.service.metadata.namespace !== app.service.metadata.namespace);
    const formerIPs = ipsOf(app.pods[0]);
    added.push(...(spoil(app, other) ?? []));
    questions[situation] = questionsOnApplications(app, other, formerIPs);
  }
  for (const [situation, spoil] of Object.entries(FAULTS_OF_MACHINES)) {
    const app = take(isApart);
    const hosts = hostsOf(app);
    spoil(...hosts);
    questions[situation] = questionsOnMachines(hosts[0], hosts[1], app);
  }
  questions["the Service range is healthy"] = [["pools", "kubernetes"]];

  const objects = [
    ...times(NAMESPACE_COUNT, (n) => namespace(`team-${n}`)),
    componentPod("kube-controller-manager", {
      on: "n0",
      flags: ["--allocate-node-cidrs=true", "--cluster-cidr=10.244.0.0/16,fd00:244::/48"],
      status: { podIP: hostIPsOf(0)[0], podIPs: ipList(hostIPsOf(0)) },
    }),
    ...machines.flatMap(Object.values),
    ...applications.flatMap(({ pods, service, slice, record }) => [...pods, service, slice, record]),
    ...added,
  ];
  return { objects, questions };
}
