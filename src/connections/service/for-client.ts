// What a Service does with the connection of one client, once that has dialled one of its ports.
import { contains, parseCIDR } from "../../address/cidr.ts";
import { holdsIP, type IP } from "../../address/ip.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { proxyCIDRs } from "../../facts/ranges/kube-proxy.ts";
import { type BackendTarget, type Forwarding, forwardingsOf } from "../../facts/services/forwarding.ts";
import { selectedPods, selectedPodsGap } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { AskedPort } from "../../model/trace.ts";
import { usedUnderClusterPolicy } from "../../replay/kube-proxy/endpoints.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { flatMap, getOrMake, present, unique } from "../../util/collections.ts";
import { counted, listed } from "../../util/words.ts";
import { type Backend, podAsBackend, portStep, toBackends } from "../arrive.ts";
import type { Connection, Delivery, HopCheck } from "../connection.ts";
import { asFarAsProven, blocks, type Fault, undecided, type Unknown, unseen } from "../fault.ts";
import {
  addressesOf,
  type Client,
  familiesOf,
  isOnPodNetwork,
  type Leg,
  type Port,
  portOf,
  type Step,
  type Way,
  withStep,
} from "../leg.ts";
import { proxiesDown } from "../nodes/index.ts";
import { PORT_CHECKS } from "../port/index.ts";
import { portText } from "../wording.ts";
import { ENDPOINT_CHECKS } from "./index.ts";
import { unannouncedAddress } from "./load-balancer.ts";
import { whyNoBackend } from "./no-backend.ts";
import { isLocal, targetsInUse, trafficPolicyFaults, withoutLocalBackend } from "./traffic-policy.ts";

/** A Service's faults call it "it", which a trace has to introduce. */
export function atService(service: Service, fault: Fault | Unknown, cluster: Snapshot): Fault | Unknown {
  const proven = asFarAsProven(fault, cluster);
  return { ...proven, because: `at Service ${qualifiedName(service)}, ${proven.because}` };
}

/** Takes the leg through the Service and on to its backends. `dialledNode` is the node whose address was dialled. */
export function throughPort(start: Leg, connection: Connection, cluster: Snapshot, dialledNode?: Node): Leg[] {
  const { service, forwarding } = connection;
  const withFault = (leg: Leg, fault: Fault | Unknown | undefined): Leg =>
    fault ? withStep(leg, "service", { faults: [atService(service, fault, cluster)] }) : leg;
  const shown = withStep({ ...start, service }, "service", serviceStepOf(connection, cluster));
  const leg = withFault(shown, atEntrance(start, connection, cluster));
  if (forwarding.targets.length === 0) return [withFault(leg, whyNoBackend(forwarding, service, cluster))];

  const proxyNode = isCaughtAtHome(start, connection) ? start.client.node : dialledNode;
  const to = (choice: string, targets: () => readonly BackendTarget[]): Leg[] => {
    const way = wayThrough(start, connection);
    const legs = toBackends({ ...leg, way }, backendsAmong(connection, choice, targets, cluster), cluster, proxyNode);
    // A client that can come to any node may meet one whose kube-proxy is down.
    const down = proxyNode || !start.client.isOutside ? [] : proxiesDown(service, cluster);
    return down.length > 0 ? [...legs, withStep(leg, "nodes", { faults: down })] : legs;
  };
  if (!isLocal(connection) || isExempt(start.client, connection, proxyNode, cluster)) {
    return to("all", () => usedUnderClusterPolicy(forwarding.targets));
  }
  if (!proxyNode) {
    // The client may come to any node, and some of those may turn it away.
    const turnedAway = trafficPolicyFaults(connection, cluster).map((fault) => withFault(leg, fault));
    const legs = [...to(connection.entrance, () => targetsInUse(connection, cluster)), ...turnedAway];
    return legs.length > 0 ? legs : [withFault(leg, undecided("policies", NO_KNOWN_NODE))];
  }
  const own = forwarding.targets.filter(({ nodeName }) => nodeName === proxyNode.name);
  if (own.length > 0) return to(`node/${proxyNode.name}`, () => usedUnderClusterPolicy(own));
  return [withFault(leg, turnedAwayAt(proxyNode, start.client, connection, cluster))];
}

/** For a proxy that reads a Service's endpoints and dials them itself, so that no node translates anything. */
export function toEndpoints(start: Leg, service: Service, asked: AskedPort, cluster: Snapshot): Leg[] {
  const all = forwardingsOf(service, cluster);
  const known = "code" in all ? [] : all;
  const ofPort = known.filter(({ port }) => port?.port === asked.number && port?.protocol === asked.protocol);
  const filled = ofPort.filter(({ targets }) => targets.length > 0);
  if (filled.length === 0) {
    const gap = unseen("backends", "code" in all ? all.reason : "the input does not show its endpoints");
    const fault = atService(service, ofPort[0] ? whyNoBackend(ofPort[0], service, cluster) : gap, cluster);
    return [
      withStep({ ...start, service }, "service", {
        values: [qualifiedName(service)],
        objects: [service],
        faults: [fault],
      }),
    ];
  }
  const families: readonly string[] = familiesOf(start.client);
  const usable = filled.filter(({ family }) => families.includes(family));
  return flatMap(usable.length > 0 ? usable : filled.slice(0, 1), (forwarding) => {
    const connection: Connection = { service, entrance: "ClusterIP", forwarding };
    const backends = backendsAmong(connection, "all", () => usedUnderClusterPolicy(forwarding.targets), cluster);
    const leg = { ...start, service, address: backends[0]?.ip, port: backends[0]?.port };
    return toBackends(withStep(leg, "service", serviceStepOf(connection, cluster)), backends, cluster);
  });
}

function wayThrough(leg: Leg, connection: Connection): Way {
  const { service, entrance } = connection;
  const isVirtual = leg.address !== undefined && holdsIP(service.loadBalancer?.virtualIPs ?? [], leg.address);
  return {
    entrance,
    isTranslatedAtHome: isCaughtAtHome(leg, connection),
    keepsSource: isLocal(connection),
    mayBeProxied: entrance === "load balancer" && !isVirtual,
  };
}

const NO_KNOWN_NODE = "its traffic policy is Local, and no backend is on a known node";

/** Every node's kube-proxy takes a Service's own IPs. A node port is taken only by the node that is dialled. */
function isCaughtAtHome({ client, address }: Leg, { service, entrance }: Connection): boolean {
  if (client.isOutside || entrance === "node port") return false;
  if (entrance !== "load balancer") return true;
  return address !== undefined && holdsIP(service.loadBalancer?.virtualIPs ?? [], address);
}

/** kube-proxy spares the external policy for its own node, and for the pods that it can tell by their range. */
function isExempt(client: Client, { entrance }: Connection, proxyNode: Node | undefined, cluster: Snapshot): boolean {
  if (entrance === "ClusterIP" || !proxyNode || proxyNode.name !== client.node?.name) return false;
  return !isOnPodNetwork(client) || proxyCIDRs(cluster)?.decidesMasquerading === true;
}

function turnedAwayAt(node: Node, client: Client, connection: Connection, cluster: Snapshot): Fault | Unknown {
  const fault = withoutLocalBackend([node], connection.service, connection.entrance, cluster);
  if (connection.entrance === "ClusterIP" || !isOnPodNetwork(client)) return fault;
  const because = `${fault.because}, unless kube-proxy there can tell that the client is a pod`;
  return { ...undecided("policies", because), remedy: "Inside the cluster, dial the Service's name or its ClusterIP." };
}

/** What keeps this client from the address that it has dialled. */
function atEntrance(leg: Leg, connection: Connection, cluster: Snapshot): Fault | Unknown | undefined {
  const { service, entrance } = connection;
  if (entrance !== "load balancer") return undefined;
  const silent = isCaughtAtHome(leg, connection) ? undefined : unannouncedAddress(service, cluster);
  return silent && !("code" in silent) ? silent : outsideSourceRanges(leg, service);
}

/** kube-proxy guards each IP of a load balancer by the ranges of that IP's family. A cloud may heed an annotation. */
function outsideSourceRanges({ client, address }: Leg, { loadBalancer }: Service): Fault | Unknown | undefined {
  const isEnforced = Boolean(loadBalancer?.sourceRanges.length);
  const written = (isEnforced ? loadBalancer?.sourceRanges : loadBalancer?.annotatedSourceRanges) ?? [];
  const ranges = written
    .flatMap((text) => parseCIDR(text.trim()) ?? [])
    .filter(({ family }) => family === (address?.family ?? family));
  const isAdmitted = (ip: IP): boolean => ranges.some((range) => contains(range, ip));
  const isOpen = ranges.length === 0 || ranges.some(({ text }) => text.endsWith("/0"));
  if (isOpen || addressesOf(client).some(isAdmitted)) return undefined;

  const because = `its load balancer admits only clients in ${listed(ranges.map(({ text }) => text))}`;
  if (client.isOutside && client.ip && isEnforced) {
    const remedy = `If ${client.ip.text} is to be admitted, add it to loadBalancerSourceRanges.`;
    return blocks("addresses", { because, remedy, isInferred: true });
  }
  const remedy = client.isOutside && !client.ip ? "Give the client's IP in place of outside." : undefined;
  return { ...undecided("addresses", because), remedy };
}

const stepsByEntrance = oncePerObject<Forwarding, Map<string, Step>>(() => new Map());

function serviceStepOf(connection: Connection, cluster: Snapshot): Step {
  const { forwarding, entrance } = connection;
  return getOrMake(stepsByEntrance(forwarding, cluster), entrance, () => serviceStep(connection, cluster));
}

/** Such as "pay/payments 80 -> 8080, 2 of 2 pods ready". */
function serviceStep({ service, entrance, forwarding: { port, targets } }: Connection, cluster: Snapshot): Step {
  const dialled = portText(entrance === "node port" ? port?.nodePort : port?.port, port?.protocol ?? "TCP");
  const targetPorts = unique(targets.map((target) => String(target.port)));
  const mapped = listed(targetPorts) || String(port?.targetName ?? port?.targetNumber ?? port?.port);
  const way = entrance === "ClusterIP" ? "" : `${entrance} `;
  const value = `${qualifiedName(service)} ${way}${dialled} -> ${mapped}, ${readiness(service, targets, cluster)}`;
  return { values: [value], objects: [service] };
}

export function readiness(service: Service, targets: readonly BackendTarget[], cluster: Snapshot): string {
  if (!service.selector || selectedPodsGap(service, cluster)) return counted(targets.length, "endpoint");
  const pods = selectedPods(service, cluster).filter((pod) => !isFinished(pod));
  const ready = pods.filter(({ isReady }) => isReady);
  return pods.length === 0 ? "no pods" : `${ready.length} of ${counted(pods.length, "pod")} ready`;
}

const backendsByChoice = oncePerObject<Forwarding, Map<string, Backend[]>>(() => new Map());

/** Many clients are given the same choice of targets, and share the work on it. */
function backendsAmong(
  { service, forwarding }: Connection,
  choice: string,
  targets: () => readonly BackendTarget[],
  cluster: Snapshot,
): Backend[] {
  return getOrMake(backendsByChoice(forwarding, cluster), choice, () =>
    targets().map((target) => backendOf({ service, forwarding, target }, cluster)),
  );
}

/** What is wrong with an endpoint, whichever port of it is dialled. */
export function endpointStep(delivery: Delivery, cluster: Snapshot): Step | undefined {
  const faults = faultsBy(ENDPOINT_CHECKS, delivery, cluster);
  return faults.length > 0 ? { faults } : undefined;
}

function faultsBy(checks: readonly HopCheck[], delivery: Delivery, cluster: Snapshot): (Fault | Unknown)[] {
  const faults = present(checks.map((check) => check(delivery, cluster)));
  return faults.map((fault) => atService(delivery.service, fault, cluster));
}

/** An endpoint that is no known pod. It may be a machine outside the cluster, or a program on a node. */
export function bareEndpoint(delivery: Delivery, cluster: Snapshot): Backend {
  const { service, target } = delivery;
  const { ip, text } = target.address;
  const node = (ip && nodesListing(ip, cluster)[0]) ?? cluster.get(Node, target.nodeName ?? "");
  const gap = service.selector && selectedPodsGap(service, cluster);
  const because = `the pods behind Service ${qualifiedName(service)} are unknown: ${gap?.reason ?? `none has ${text}`}`;
  const faults = service.selector ? [undecided("backends", because)] : [];
  const atPort = { values: [`whether anything answers at ${text} is unseen`], faults, isUnseen: true };
  return { ip, node, port: targetPortOf(delivery), atService: endpointStep(delivery, cluster), atPort };
}

function targetPortOf({ forwarding, target }: Delivery): Port | undefined {
  return portOf({ number: target.port, protocol: forwarding.port?.protocol });
}

function backendOf(delivery: Delivery, cluster: Snapshot): Backend {
  const { service, target } = delivery;
  const { pod, address } = target;
  const port = targetPortOf(delivery);
  if (!pod || !address.ip || !port) return bareEndpoint(delivery, cluster);
  // A hand-written endpoint names the pod's port itself, as a client does that dials the pod.
  if (!service.selector)
    return { ...podAsBackend(pod, address.ip, port, cluster), atService: endpointStep(delivery, cluster) };
  return {
    pod,
    node: cluster.get(Node, pod.nodeName ?? ""),
    ip: address.ip,
    port,
    atService: endpointStep(delivery, cluster),
    atPort: portStep(pod, address.ip, port, faultsBy(PORT_CHECKS, delivery, cluster), cluster),
  };
}
