// Follows one client's connection from what it dials: a name, an address, or an object that stands for addresses.
import { type IP, isPrivate, parsedIPs, parseIP, texts } from "../address/ip.ts";
import { nodesListing, podsListing } from "../facts/ip-holders.ts";
import { isLivePod } from "../facts/pods/liveness.ts";
import { servicesHolding } from "../facts/services/service-allocations.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { AskedPort, HopID } from "../model/trace.ts";
import { clusterIPs, isExternalName, isHeadless } from "../replay/apiserver/service-families.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import type { Node } from "../resources/core/node.ts";
import { isFinished, type Pod } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import { uniqueBy } from "../util/collections.ts";
import { listed } from "../util/words.ts";
import { guardsOf, outOfCluster } from "./arrive.ts";
import { toHeadless, toPods } from "./direct.ts";
import { blocks, type Fault, undecided, type Unknown } from "./fault.ts";
import { type Client, faultsAt, isStopped, type Leg, portOf, stops, usableBy, withStep } from "./leg.ts";
import { isLoopback, toLoopback, toNode } from "./machine.ts";
import { meshOf } from "./mesh.ts";
import { type Answer, clusterDomain, type Resolution, resolveName, resolveOutside } from "./name/resolve.ts";
import { mayBeRouted, routesTaking } from "./route/index.ts";
import { type Door, outerDoorsAt, portsAsked, stoppedAt, throughDoors } from "./service/dialled-port.ts";
import { atService } from "./service/for-client.ts";
import { pendingLoadBalancer } from "./service/load-balancer.ts";
import { whyVacant } from "./vacant-address.ts";

export type Target =
  | { readonly type: "host"; readonly host: string }
  | { readonly type: "address"; readonly ip: IP }
  | { readonly type: "service"; readonly service: Service }
  | { readonly type: "pods"; readonly pods: readonly Pod[] }
  | { readonly type: "node"; readonly node: Node };

export interface Dial {
  readonly target: Target;
  readonly port: AskedPort;
  readonly isURL: boolean;
}

/** Every way that the client's connection can take, each with what the hops do to it. */
export function legsOf(client: Client, dial: Dial, cluster: Snapshot): Leg[] {
  const egress = client.pod && { "egress-policy": guardsOf(client.pod, "egress", cluster) };
  const doubt = client.doubt && { nodes: { faults: [client.doubt] } };
  const legs = toTarget({ client, steps: { ...egress, ...doubt } }, dial, cluster);
  return legs.map((leg) => underMesh(fromOutside(withRoute(leg, dial, cluster))));
}

function toTarget(leg: Leg, { target, port }: Dial, cluster: Snapshot): Leg[] {
  switch (target.type) {
    case "host":
      return toName(leg, target.host, port, cluster);
    case "address":
      return toAddresses(leg, [target.ip], port, cluster);
    case "service":
      return toService(leg, target.service, port, cluster);
    case "pods":
      return toPods(leg, target.pods, port, cluster);
    case "node":
      return toNamedNode(leg, target.node, port, cluster);
  }
}

function toName(start: Leg, host: string, port: AskedPort, cluster: Snapshot): Leg[] {
  const { pod } = start.client;
  const resolution = pod && resolveName(host, pod, cluster);
  const answer = resolution?.answer ?? resolveOutside(host, cluster);
  const aliases = resolution?.aliases ?? [];
  const service = answer.type === "addresses" ? answer.service : resolution?.service;
  const lookups = resolution && queriesOf(start, resolution, cluster);
  const leg = withStep({ ...start, service, lookups }, "name", {
    values: [...aliases.map(aliasText), answerText(answer, host, resolution?.tried)],
    objects: [...aliases, ...(service ? [service] : [])],
    faults: [answer.type === "failure" ? answer.fault : resolution?.doubt, ...faultsOfQuery(lookups)],
    isUnseen: answer.type === "outside",
  });
  if (answer.type === "failure") return [leg];
  if (answer.type === "outside") return toOutsideName(leg, answer.name, port, cluster);
  const areClusterIPs = answer.ips.every((ip) => servicesHolding(ip, cluster).length > 0);
  if (service && isHeadless(service) && !areClusterIPs) return toHeadless(leg, service, port, cluster, answer.ips);
  const legs = toAddresses(leg, answer.ips, port, cluster);
  return resolution?.source === "hosts file" ? legs.map((each) => byHostsFile(each, host)) : legs;
}

/** An entry that has gone stale hides the name in DNS, and is easily overlooked. */
function byHostsFile(leg: Leg, host: string): Leg {
  const isAlias = leg.client.pod?.dns.hostAliases.some(({ hostnames }) => hostnames.includes(host));
  const fault: Fault = {
    link: "addresses",
    effect: "doubt",
    because: `the pod's hostAliases give ${host} that address, so DNS is not asked`,
    remedy: "If that entry is out of date, correct or remove it.",
  };
  return withStep(leg, "name", { values: ["from /etc/hosts"], faults: isAlias && isStopped(leg) ? [fault] : [] });
}

function aliasText(alias: Service): string {
  return `${qualifiedName(alias)} is another name for ${alias.externalName ?? ""}`;
}

function answerText(answer: Answer, host: string, tried: readonly string[] = []): string {
  if (answer.type === "addresses") return `${answer.name} is ${listed(texts(answer.ips))}`;
  if (answer.type === "outside") return `${answer.name} is looked up outside the cluster`;
  return tried.length > 1 ? `tried ${tried.join(", ")}` : host;
}

const DNS_PORT: AskedPort = { number: 53, protocol: "UDP" };

/** The query for a name is a connection too. */
function queriesOf({ client }: Leg, { servers }: Resolution, cluster: Snapshot): Leg[] {
  const ofServices = servers.filter((ip) => servicesHolding(ip, cluster).length > 0);
  // Another server may answer in place of one that cannot be reached.
  if (ofServices.length < servers.length) return [];
  return ofServices.flatMap((ip) => toAddress({ client, steps: {} }, ip, DNS_PORT, cluster));
}

/** Whether the DNS pods are up and answer was judged with the name. This adds what lies on the way to them. */
function faultsOfQuery(lookups: readonly Leg[] = []): (Fault | Unknown)[] {
  const onTheWay = lookups.map((leg) => [
    ...faultsAt(leg, "service").filter(({ link }) => link === "policies"),
    ...faultsAt(leg, "nodes"),
    ...faultsAt(leg, "ingress-policy"),
  ]);
  const stopsAll = onTheWay.every((faults) => faults.some(stops));
  return uniqueBy(onTheWay.flat(), ({ because }) => because).map((fault) => ({
    ...(stops(fault) && !stopsAll ? threatening(fault) : fault),
    because: `on the way to the DNS server, ${fault.because}`,
  }));
}

function threatening(fault: Fault): Fault {
  return { ...fault, effect: "threatens" };
}

/** The name of a cloud's load balancer leads back into the cluster, and so may a node's. */
function toOutsideName(leg: Leg, name: string, port: AskedPort, cluster: Snapshot): Leg[] {
  const doors = outerDoorsAt(name.toLowerCase(), cluster);
  if (doors.length > 0) return throughDoors(leg, doors, port, cluster);
  return outOfCluster({ ...leg, port: portOf(port) }, cluster);
}

function toAddresses(leg: Leg, ips: readonly IP[], port: AskedPort, cluster: Snapshot): Leg[] {
  if (ips.every(isLoopback)) return [toLoopback(leg, ips, port, cluster)];
  return usableBy(leg.client, ips).flatMap((ip) => toAddress(leg, ip, port, cluster));
}

/** Finds who takes an address, in the order in which a node does. */
function toAddress(start: Leg, ip: IP, port: AskedPort, cluster: Snapshot): Leg[] {
  const leg = { ...start, address: ip };
  const holders = servicesHolding(ip, cluster).map((service): Door => ({ service, entrance: "ClusterIP" }));
  if (holders.length > 0) return throughDoors(leg, holders, port, cluster).map(atClusterIP);

  const nodes = nodesListing(ip, cluster);
  const node = nodes.find(({ ready }) => ready?.status === "True") ?? nodes[0];
  const doors = outerDoorsAt(ip.text, cluster);
  // A node whose address is also a Service's keeps all other ports.
  const isOfService = node ? doors.some((door) => portsAsked(door, port).length > 0) : doors.length > 0;
  if (isOfService) return throughDoors(leg, doors, port, cluster, node);
  if (node) return toNode(leg, node, ip, port, cluster);

  const pod = podAt(ip, cluster);
  if (pod) return toPods(leg, [pod], port, cluster, ip);
  const vacancy = whyVacant(ip, cluster);
  if (!vacancy) return outOfCluster({ ...leg, port: portOf(port) }, cluster);
  return [withStep(leg, "service", { values: [`nothing is known to have ${ip.text}`], faults: [vacancy] })];
}

/** The pod that has an address of the pod network. One that has finished has given its address back. */
export function podAt(ip: IP, cluster: Snapshot): Pod | undefined {
  const pods = podsListing(ip.text, cluster).filter((pod) => !pod.hostNetwork && !isFinished(pod));
  return pods.find((pod) => isLivePod(pod, cluster)) ?? pods[0];
}

function toService(leg: Leg, service: Service, asked: AskedPort, cluster: Snapshot): Leg[] {
  // Whoever names a Service and a number means the port that has the number.
  const protocols = service.ports.filter(({ port }) => port === asked.number).map(({ protocol }) => protocol);
  const port = { ...asked, protocol: asked.protocol ?? (protocols.includes("TCP") ? "TCP" : protocols[0]) };
  if (isExternalName(service)) {
    return toName(leg, `${service.name}.${service.namespace}.svc.${clusterDomain(cluster)}.`, port, cluster);
  }
  if (isHeadless(service)) return toHeadless(leg, service, port, cluster);
  if (leg.client.isOutside) return toServiceFromOutside(leg, service, port, cluster);
  const ips = clusterIPs(service);
  if (ips.length > 0) return toAddresses(leg, ips, port, cluster);
  return [stoppedAt(leg, service, atService(service, undecided("addresses", "the input shows no ClusterIP"), cluster))];
}

/** A client outside takes the way that is meant for it. */
function toServiceFromOutside(leg: Leg, service: Service, port: AskedPort, cluster: Snapshot): Leg[] {
  const byNodePort: Door = { service, entrance: "node port" };
  const namesNodePort = port.number !== undefined && portsAsked(byNodePort, port).length > 0;
  if (namesNodePort) return throughDoors(leg, [byNodePort], port, cluster);

  const addresses = [...(service.loadBalancer?.addresses ?? []), ...texts(parsedIPs(service.externalIPs))];
  const legs = addresses.flatMap((text) => {
    const ip = parseIP(text);
    const doors = outerDoorsAt(ip?.text ?? text.toLowerCase(), cluster).filter((door) => door.service === service);
    return throughDoors({ ...leg, address: ip }, doors, port, cluster, ip && nodesListing(ip, cluster)[0]);
  });
  if (legs.length > 0) return legs;

  const pending = pendingLoadBalancer(service, cluster);
  if (pending) return [stoppedAt(leg, service, atService(service, pending, cluster))];
  if (service.nodePorts.length === 0) {
    const because = `Service ${qualifiedName(service)} has only a ClusterIP, which works only inside the cluster`;
    const remedy = "Give it the type LoadBalancer or NodePort. If an Ingress or a Gateway leads to it, trace that URL.";
    return [stoppedAt(leg, service, blocks("addresses", { because, remedy }))];
  }
  const inside: Door = { service, entrance: "ClusterIP" };
  const meant = portsAsked(inside, port);
  if (meant.length === 0) return throughDoors(leg, [inside], port, cluster);
  return meant.flatMap(({ nodePort, protocol }) =>
    throughDoors(leg, [byNodePort], { number: nodePort, protocol }, cluster),
  );
}

function toNamedNode(leg: Leg, node: Node, port: AskedPort, cluster: Snapshot): Leg[] {
  const external = parsedIPs(node.addresses.filter(({ type }) => type === "ExternalIP"));
  const ips = leg.client.isOutside && external.length > 0 ? external : hostIPs(node.addresses);
  // The node's first address is the one that clients are given.
  if (ips.length > 0) return toAddresses(leg, usableBy(leg.client, ips).slice(0, 1), port, cluster);
  const fault = undecided("addresses", `node ${node.name} shows no IP address`);
  return [withStep(leg, "nodes", { objects: [node], faults: [fault] })];
}

/** Only the nodes translate a ClusterIP, and no object shows whether a network sends it to them. */
function atClusterIP(leg: Leg): Leg {
  return leg.client.isOutside && !isStopped(leg) ? atInnerAddress(leg, "service", "a ClusterIP") : leg;
}

/** Says where a client outside the cluster has dialled a pod's own address, or nothing that the cluster has. */
function fromOutside(leg: Leg): Leg {
  const { client, address, backends: [backend] = [], steps } = leg;
  if (!client.isOutside || isStopped(leg)) return leg;
  if (leg.leavesCluster && !leg.service && !steps.route) {
    const because = "neither end is known to the cluster";
    const remedy = "Give the IP that the name resolves to, or the Service, to trace the cluster's part.";
    return withStep(leg, "nodes", { faults: [{ ...undecided("addresses", because), remedy }] });
  }
  const isOfPod = backend?.pod && !backend.pod.hostNetwork && address && leg.backends?.some(({ ip }) => ip === address);
  return isOfPod ? atInnerAddress(leg, "nodes", "a pod's own address") : leg;
}

function atInnerAddress(leg: Leg, hop: HopID, what: string): Leg {
  const { client, address } = leg;
  const lead = `${address?.text ?? ""} is ${what}`;
  const remedy = "From outside, dial a load balancer or a node port.";
  const isOnInternet = !client.ip || !isPrivate(client.ip);
  const fault =
    isOnInternet && address && isPrivate(address)
      ? blocks("addresses", { because: `${lead}, which the internet cannot reach`, remedy })
      : { ...undecided("addresses", `${lead}, which works outside only if the network routes it to a node`), remedy };
  return withStep(leg, hop, { faults: [fault] });
}

function withRoute(leg: Leg, { target, isURL }: Dial, cluster: Snapshot): Leg {
  const { address, port, backends = [] } = leg;
  if (!port || port.protocol !== "TCP") return leg;
  const request = {
    host: target.type === "host" ? target.host : undefined,
    ips: address ? [address] : [],
    port: port.number,
    isURL,
    backends: backends.flatMap(({ pod }) => pod ?? []),
  };
  if (!mayBeRouted(request, cluster)) return leg;
  const taking = routesTaking(request, cluster);
  if (!taking) return { ...leg, mayBeRouted: true };
  const { routes, unknown } = taking;
  const values = routes.length > 0 ? routes.map((route) => `${route.kind} ${qualifiedName(route)}`) : ["not read"];
  // A request for a route's host only seems to leave the cluster, as it comes back through a proxy.
  const { name, "egress-policy": egress } = leg.steps;
  const comesBack = leg.leavesCluster && routes.length > 0 && faultsAt(leg, "nodes").length === 0;
  const steps = comesBack ? { name, "egress-policy": egress } : leg.steps;
  return withStep({ ...leg, steps, mayBeRouted: true }, "route", { values, objects: routes, faults: [unknown] });
}

/** A mesh's proxy picks the backend by rules of its own, so what would stop the connection here may not. */
function underMesh(leg: Leg): Leg {
  const { client, steps } = leg;
  if (!client.pod || !steps.service || !isStopped(leg) || !meshOf(client.pod)) return leg;
  const softened = (["service", "nodes", "port"] as const).flatMap((id) => {
    const faults = faultsAt(leg, id).map((fault) => (stops(fault) ? threatening(fault) : fault));
    return steps[id] ? [[id, { ...steps[id], faults }] as const] : [];
  });
  return { ...leg, steps: { ...steps, ...Object.fromEntries(softened) } };
}
