// Small clusters around the Service `web`, in which any number of faults can meet.
import fc from "fast-check";
import { agentPod, crashing } from "./agents.ts";
import { condition, flannelNode, LONG_AGO, ownedBy, pod, service, slice, unreachable, workload } from "./objects.ts";
import { byHand, unready } from "./serving.ts";

/** Most often the first value, so that a fault is not always hidden by another. */
const usually = (usual, ...others) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...others) });

const podTraits = fc.record({
  on: usually("n1", "n2", "n2", "n3"),
  state: usually("ready", "failing", "crashed", "draining"),
  address: usually("own", "dual-stack", "shared", "host", "former host", "none", "shared in both families", "unrouted"),
  port: usually(8080, 9090),
  portName: usually("http", "admin"),
  app: usually("web", "wbe"),
  owner: usually("web", "worker"),
});

const traits = fc.record({
  pods: fc.array(podTraits, { maxLength: 3 }),
  type: fc.constantFrom("ClusterIP", "headless", "NodePort", "LoadBalancer", "pending"),
  ports: usually([8080], ["http"], [8080, "admin"], []),
  isDualStack: usually(false, true),
  externalIPs: usually([], ["192.0.2.2"], ["203.0.113.9"]),
  internalTrafficPolicy: usually("Cluster", "Local"),
  externalTrafficPolicy: usually("Cluster", "Local"),
  publishNotReadyAddresses: usually(false, true),
  hasSelector: usually(true, false),
  slices: usually("current", "absent", "empty", "stale", "marked headless", "other port"),
  byHand: usually(undefined, "10.244.1.99", "198.51.100.4", "10.96.0.9"),
  rival: usually(undefined, "ClusterIP", "node port", "outside address"),
  replicas: usually(undefined, 0, 1),
  isN3Dead: usually(false, true),
  downOnN2: usually(undefined, "kube-proxy", "flannel", "network"),
});

function backendOf({ on, state, address, port, portName, app, owner }, index) {
  const n = on.slice(1);
  const own = `10.244.${n}.${index + 5}`;
  const ips = {
    own: [own],
    "dual-stack": [own, `fd00:244:0:${n}::${index + 5}`],
    shared: [`10.244.${n}.50`],
    "shared in both families": [`10.244.${n}.50`, "fd00:244:0:3::50"],
    unrouted: [`10.244.9.${index + 5}`],
    none: [],
    host: [`192.0.2.${n}`],
    "former host": ["192.0.2.77"],
  }[address];
  return pod(`p${index}`, ips, {
    on,
    hostNetwork: address.endsWith("host"),
    labels: { app, role: owner },
    meta: { ...ownedBy("StatefulSet", owner), ...(state === "draining" && { deletionTimestamp: LONG_AGO }) },
    spec: { containers: [{ name: "main", ports: [{ name: portName, containerPort: port }] }] },
    ...(state === "failing" && unready({ running: {} })),
    ...(state === "crashed" && unready({ waiting: { reason: "CrashLoopBackOff" } })),
  });
}

function serviceOf({ type, ports, isDualStack, externalIPs, hasSelector, ...more }) {
  const isBalanced = type === "LoadBalancer" || type === "pending";
  const hasNodePorts = isBalanced || type === "NodePort";
  const families = isDualStack ? ["IPv4", "IPv6"] : ["IPv4"];
  const ips = type === "headless" ? ["None"] : ["10.96.0.5", "fd00:96::5"].slice(0, families.length);
  const spec = {
    type: isBalanced ? "LoadBalancer" : hasNodePorts ? "NodePort" : "ClusterIP",
    ipFamilies: families,
    ipFamilyPolicy: isDualStack ? "RequireDualStack" : "SingleStack",
    selector: hasSelector ? { app: "web" } : undefined,
    ports: ports.map((targetPort, n) => ({
      name: `p${n}`,
      port: 80 + n,
      targetPort,
      nodePort: hasNodePorts ? 30080 + n : undefined,
    })),
    externalIPs,
    internalTrafficPolicy: more.internalTrafficPolicy,
    externalTrafficPolicy: hasNodePorts || externalIPs.length > 0 ? more.externalTrafficPolicy : undefined,
    publishNotReadyAddresses: more.publishNotReadyAddresses,
  };
  const ingress = type === "LoadBalancer" ? [{ ip: "203.0.113.5" }] : [];
  return service("web", ips, spec, { status: { loadBalancer: { ingress } } });
}

/** The controller writes one slice for each family and each set of ports. One for each pod has the same effect. */
function slicesFor({ metadata, spec, status }, web) {
  const isReady = status.conditions[0].status === "True";
  const terminating = metadata.deletionTimestamp !== undefined;
  const conditions = {
    ready: web.spec.publishNotReadyAddresses || (isReady && !terminating),
    serving: isReady,
    terminating,
  };
  const [declared] = spec.containers[0].ports;
  const ports = web.spec.ports.flatMap(({ name, targetPort }) => {
    if (typeof targetPort === "number") return { name, port: targetPort };
    return targetPort === declared.name ? { name, port: declared.containerPort } : [];
  });
  return status.podIPs.slice(0, web.spec.ipFamilies.length).map(({ ip }, n) => {
    const targetRef = { kind: "Pod", name: metadata.name };
    const options = { ports, suffix: `${metadata.name}-${n}`, addressType: web.spec.ipFamilies[n] };
    return slice("web", [{ addresses: [ip], conditions, nodeName: spec.nodeName, targetRef }], options);
  });
}

function endpointsOf({ slices, hasSelector, byHand: address }, web, pods) {
  const ports = web.spec.ports.map(({ name }) => ({ name: slices === "other port" ? `${name}x` : name, port: 8080 }));
  const handWritten = address ? [byHand([address], { ports, suffix: "staff" })] : [];
  if (slices === "absent") return [];
  const selected =
    hasSelector && slices !== "empty" ? pods.filter(({ metadata }) => metadata.labels.app === "web") : [];
  const gone = { addresses: ["10.244.1.40"], nodeName: "n1", targetRef: { kind: "Pod", name: "gone" } };
  const all = [
    slice("web", slices === "stale" ? [gone] : [], { ports }),
    ...selected.flatMap((each) => slicesFor(each, web)),
    ...handWritten,
  ];
  if (slices === "marked headless") for (const each of all) each.metadata.labels["service.kubernetes.io/headless"] = "";
  return all;
}

const RIVALS = {
  ClusterIP: service("rival", ["10.96.0.5"]),
  "node port": service("rival", ["10.96.0.6"], { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] }),
  "outside address": service("rival", ["10.96.0.6"], { externalIPs: ["203.0.113.5", "203.0.113.9"] }),
};

function clusterOf(chosen) {
  const { isN3Dead, downOnN2 } = chosen;
  const stateOf = {
    2: downOnN2 === "network" ? { conditions: [condition("NetworkUnavailable", "True")] } : {},
    3: isN3Dead ? unreachable : {},
  };
  const agents = downOnN2 && downOnN2 !== "network" ? [agentPod(downOnN2, "n2", crashing)] : [];
  const nodes = [1, 2, 3].map((n) => flannelNode(`n${n}`, [`10.244.${n}.0/24`, `fd00:244:0:${n}::/64`], stateOf[n]));
  const neighbours = [1, 2, 3].map((n) =>
    pod(`neighbour-${n}`, [`10.244.${n}.50`, `fd00:244:0:${n}::50`], { on: `n${n}` }),
  );
  const pods = chosen.pods.map(backendOf);
  const web = serviceOf(chosen);
  const { replicas, rival } = chosen;
  return [
    ...nodes,
    ...agents,
    ...neighbours,
    ...pods,
    web,
    service("db", ["10.96.0.9"]),
    ...endpointsOf(chosen, web, pods),
    ...(rival ? [RIVALS[rival]] : []),
    ...(replicas === undefined ? [] : [workload("Deployment", "web", { app: "web" }, { replicas })]),
  ];
}

/** Gives the traits too, which say in a few lines what a failing case is about. */
export const clustersWithServiceFaults = traits.map((chosen) => ({ traits: chosen, objects: clusterOf(chosen) }));
