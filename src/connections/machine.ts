// What takes a connection to a node's own address, or to the client's loopback address.
import { type IP, localScope, parsedIPs, parseIP } from "../address/ip.ts";
import { podsOnNode } from "../facts/pods/on-node.ts";
import { isUsualNodePort } from "../facts/services/host-ports.ts";
import { servicesWithNodePort } from "../facts/services/service-allocations.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { mayLackSomeGap, withNextStep } from "../model/source.ts";
import type { AskedPort } from "../model/trace.ts";
import type { Node } from "../resources/core/node.ts";
import { KUBELET_PORT } from "../resources/core/node.ts";
import { Pod, podAddresses } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import { type Backend, podAsBackend, toBackends } from "./arrive.ts";
import { asFarAsProven, blocks, type Fault, undecided, type Unknown } from "./fault.ts";
import { isOnPodNetwork, type Leg, type Port, portOf, withStep } from "./leg.ts";
import { closedNodePortAddress } from "./nodes/node-port-address.ts";
import { hostNetworkPodsOn } from "./port/direct.ts";
import { listeningIn } from "./port/listening.ts";
import { type Door, portsAsked, throughDoors } from "./service/dialled-port.ts";
import { portText } from "./wording.ts";

/** Packet rules come before sockets: a node port wins over a host port, and that over a program on the node. */
export function toNode(start: Leg, node: Node, ip: IP, asked: AskedPort, cluster: Snapshot): Leg[] {
  const at = (leg: Leg, atPort: Backend["atPort"]): Leg[] => toBackends(leg, [{ node, ip, atPort }], cluster);
  const port = portOf(asked);
  if (!port) {
    const fault = asked.name === undefined ? undefined : undecided("target-ports", "a node's ports have no names");
    return at(start, { values: ["none was given"], faults: [fault], isUnseen: true });
  }
  const leg = { ...start, port };
  const doors = servicesWithNodePort(port.number, cluster).map((service): Door => ({ service, entrance: "node port" }));
  if (doors.some((door) => portsAsked(door, asked).length > 0)) {
    const closed = closedNodePortAddress(node, ip, cluster);
    return throughDoors(withStep(leg, "service", { faults: [closed] }), doors, asked, cluster, node);
  }

  const pods = podsOnNode(node, cluster);
  const mapped = pods.flatMap((pod) => behindHostPort(pod, ip, port, cluster));
  const listening = hostNetworkPodsOn(pods, port.number, port.protocol).map((pod) =>
    podAsBackend(pod, ip, port, cluster),
  );
  // A pod that is being replaced has the port as well as the one that waits for it.
  const holders = [...mapped, ...listening];
  const holder = holders.find(({ pod }) => pod?.hasRunningContainer) ?? holders[0];
  return holder ? toBackends(leg, [holder], cluster) : at(leg, withoutPod(node, ip, port, pods, doors, cluster));
}

function behindHostPort(pod: Pod, dialled: IP, port: Port, cluster: Snapshot): Backend[] {
  const candidates = pod.ports.declared.filter(
    (each) => each.hostPort === port.number && each.protocol === port.protocol,
  );
  const declared = candidates.find(({ hostIP }) => isOpenAt(hostIP, dialled));
  if (pod.hostNetwork || declared?.number === undefined) return [];
  const ips = parsedIPs(podAddresses(pod));
  const ip = ips.find(({ family }) => family === dialled.family);
  const backend = podAsBackend(pod, ip ?? dialled, { ...port, number: declared.number }, cluster);
  const value = `host port ${port.number} -> ${declared.number} of pod ${qualifiedName(pod)}`;
  const because = `pod ${qualifiedName(pod)} has host port ${port.number}, but no ${dialled.family} address to take it at`;
  const remedy = "Dial an address of the node in the pod's own family.";
  const fault = !ip && ips.length > 0 ? blocks("addresses", { because, remedy }) : undefined;
  return [{ ...backend, atService: { values: [value], objects: [pod], faults: [fault] } }];
}

/** A wildcard stands for all addresses of its own family. */
function isOpenAt(hostIP: string | undefined, dialled: IP): boolean {
  const ip = parseIP(hostIP ?? "");
  if (!ip) return true;
  return ip.text === dialled.text || (localScope(ip) === "unspecified" && ip.family === dialled.family);
}

/** For a port that no object has. A program on the machine may have it all the same. */
function withoutPod(
  node: Node,
  ip: IP,
  port: Port,
  pods: readonly Pod[],
  doors: readonly Door[],
  cluster: Snapshot,
): Backend["atPort"] {
  const isTCP = port.protocol === "TCP";
  if (isTCP && port.number === KUBELET_PORT) return { values: ["the kubelet's"], isUnseen: true };
  const checked = doors.find(({ service }) => service.ports.every(({ nodePort }) => nodePort !== port.number));
  if (isTCP && checked) return { values: [`the health check of ${qualifiedName(checked.service)}`], isUnseen: true };

  const gap = unreadOn(node, cluster);
  if (gap) return { values: ["unknown"], faults: [gap] };
  const looks = pods.flatMap((pod) => (pod.hostNetwork ? (isOpenIn(pod, ip, port, cluster) ?? []) : []));
  if (looks.includes(true)) return { values: ["a program on the node listens"], isListening: true };
  const isSeen = looks.length > 0;

  const text = portText(port.number, port.protocol);
  const near = nearestHostPort(node, port, cluster) ?? nearestNodePort(port, doors, cluster);
  const because = `no Service has the node port ${text}, and no pod has that port at ${ip.text} on node ${node.name}${near ?? ""}`;
  if (!isSeen && !isUsualNodePort(port.number)) {
    const remedy =
      "A host port is open only on its pod's own node. If a program on the machine is meant, --exec may show it.";
    return { values: ["no object has it"], faults: [{ ...undecided("target-ports", because), remedy }] };
  }
  const fault = blocks("target-ports", {
    because,
    remedy: "Dial the node port that the Service has, or give it one with the type NodePort.",
    isInferred: !isSeen,
    restsOn: { absenceOf: Service, what: `a Service with the node port ${text}` },
  });
  return { values: ["no object has it"], faults: [asFarAsProven(fault, cluster)] };
}

function unreadOn(node: Node, cluster: Snapshot): Unknown | undefined {
  const unread = [
    ...(cluster.coversAllNamespaces(Service) ? [] : [Service]),
    ...(cluster.holdsAllPodsOn(node.name) ? [] : [Pod]),
  ];
  const [resource] = unread;
  if (!resource) return undefined;
  const gap = cluster.failureOf(resource) ?? (cluster.mayLackSome(resource) ? mayLackSomeGap(resource) : undefined);
  const reason = gap ? withNextStep(gap) : `the input lacks the ${resource.plural} of some namespaces`;
  return undecided("target-ports", `it is unknown what has that port on node ${node.name}: ${reason}`);
}

/** A host port can be bound to one address of its node. */
function nearestHostPort(node: Node, { number, protocol }: Port, cluster: Snapshot): string | undefined {
  const hints = podsOnNode(node, cluster).flatMap((pod) =>
    pod.ports.declared
      .filter((each) => each.hostPort === number && each.protocol === protocol && each.hostIP !== undefined)
      .map(({ hostIP = "" }) => `; pod ${qualifiedName(pod)} has that host port only at its hostIP ${hostIP}`),
  );
  return hints[0];
}

/** People dial a Service's own port or its target port at a node. */
function nearestNodePort({ number }: Port, doors: readonly Door[], cluster: Snapshot): string | undefined {
  const candidates = [...doors.map(({ service }) => service), ...cluster.all(Service)].flatMap((service) =>
    service.ports
      .filter((port) => port.nodePort !== undefined && [port.nodePort, port.port, port.targetNumber].includes(number))
      .map((port) => `Service ${qualifiedName(service)} has the node port ${portText(port.nodePort, port.protocol)}`),
  );
  const isTelling = doors.length > 0 || candidates.length === 1;
  return isTelling && candidates[0] !== undefined ? `; ${candidates[0]}` : undefined;
}

/** Whether `--exec` saw a socket for that address in the network that the pod is in. Undefined if it did not look. */
function isOpenIn(pod: Pod, ip: IP, { number, protocol }: Port, cluster: Snapshot): boolean | undefined {
  const seen = listeningIn(pod, { family: ip.family, protocol, port: number }, cluster, ip);
  return seen && !("code" in seen) ? seen.result === "listens" : undefined;
}

export function isLoopback(ip: IP): boolean {
  return localScope(ip) === "loopback" || localScope(ip) === "unspecified";
}

/** A connection to localhost never leaves the client, so no policy and no other node has a say in it. */
export function toLoopback(start: Leg, ips: readonly IP[], asked: AskedPort, cluster: Snapshot): Leg {
  const { client, steps } = start;
  const { pod } = client;
  const port = portOf(asked);
  const egress = pod && { "egress-policy": { values: ["none applies within a pod"] } };
  const leg = { ...start, steps: { ...steps, ...egress }, address: ips[0], port, backends: [client] };
  const where = `${ips[0]?.text ?? ""} is the client's own ${isOnPodNetwork(client) ? "pod" : "machine"}`;
  const looks = pod && port ? ips.flatMap((ip) => isOpenIn(pod, ip, port, cluster) ?? []) : [];
  // A client tries each address of localhost until one answers.
  const isListening = looks.includes(true);
  const fault = isListening ? undefined : closedLoopback(leg, where, looks.length > 0, cluster);
  return withStep({ ...leg, isListening }, "port", { values: [where], faults: [fault] });
}

function closedLoopback(
  { client, port }: Leg,
  where: string,
  isSeen: boolean,
  cluster: Snapshot,
): Fault | Unknown | undefined {
  const { pod } = client;
  if (!port) return undefined;
  const text = portText(port.number, port.protocol);
  const remedy = "To reach another pod, dial the name of its Service.";
  if (!isOnPodNetwork(client) && servicesWithNodePort(port.number, cluster).length > 0) {
    const because = `${text} is a node port, which kube-proxy takes at 127.0.0.1 only in its iptables mode`;
    return { ...undecided("addresses", because), remedy: "Dial the node's own address." };
  }
  if (isSeen) {
    return blocks("target-ports", { because: `${where}, where nothing listens on port ${text}`, remedy });
  }
  const own = pod ? [...pod.ports.declared.map(({ number }) => number), ...pod.ports.probed] : [];
  if (own.includes(port.number)) return undefined;
  return { link: "target-ports", effect: "doubt", because: `${where}, which declares no port ${text}`, remedy };
}
