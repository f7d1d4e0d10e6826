// Follows one client's connection from what it dials: a name, an address, or an object that stands for addresses.
import { type IP, parsedIPs, parseIP, texts } from "../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../facts/fact.ts";
import { servicesHolding } from "../facts/services/service-allocations.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { AskedPort, HTTPRequest } from "../model/trace.ts";
import { clusterIPs, isExternalName, isHeadless } from "../replay/apiserver/service-families.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import { isIPType, Node } from "../resources/core/node.ts";
import type { Pod } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import type { Route } from "../resources/routes/route.ts";
import { flatMap, getOrMake, indexBy } from "../util/collections.ts";
import { listed } from "../util/words.ts";
import { toAddresses } from "./address.ts";
import { fromAPIServer } from "./apiserver.ts";
import { outOfCluster } from "./arrive.ts";
import { toHeadless, toPods } from "./direct.ts";
import { type Queries, queriesOnward, queriesTo, queriesUpstream } from "./dns-query.ts";
import { type Fault, undecided } from "./fault.ts";
import {
  type Client,
  faultsAt,
  isStopped,
  type Leg,
  portOf,
  startOf,
  stops,
  threatening,
  usableBy,
  withStep,
} from "./leg.ts";
import { meshOf } from "./mesh.ts";
import { fullNameOf } from "./name/missing-name.ts";
import { type Answer, resolveName, resolveOutside } from "./name/resolve.ts";
import { guardsOf } from "./network-policy/index.ts";
import { fromOutside, toServiceFromOutside } from "./outside.ts";
import { throughRoutes } from "./route/index.ts";
import type { Dialler } from "./route/to-backend.ts";
import { outerDoorsAt, stoppedAt, throughDoors } from "./service/dialled-port.ts";
import { atService } from "./service/for-client.ts";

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
  readonly http?: HTTPRequest;
  /** The Ingress, Gateway or Route by whose proxy the request is to come in. */
  readonly via?: Route;
}

/** Every way that the client's connection can take, each with what the hops do to it. */
export function legsOf(client: Client, dial: Dial, cluster: Snapshot): Leg[] {
  const start = startFor(client, cluster);
  if (client.isAPIServer) return fromAPIServer(start, dial, cluster, (leg, to) => toTarget(leg, to, cluster));
  const dialler = diallerIn(cluster);
  const legs = flatMap(toTarget(start, dial, cluster), (leg) => throughRoutes(leg, dial, dialler, cluster));
  return legs.map((leg) => underMesh(fromOutside(leg)));
}

function startFor(client: Client, cluster: Snapshot): Leg {
  const egress = client.pod && guardsOf(client.pod, "egress", cluster);
  return startOf(client, egress, client.doubt && { faults: [client.doubt] });
}

export const diallerIn = oncePerSnapshot((cluster): Dialler => ({
  start: (client) => startFor(client, cluster),
  follow: (leg, dial) => toTarget(leg, dial, cluster),
}));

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
  const isForwarded = answer.type === "outside" && resolution?.source === "cluster DNS";
  const own = resolution?.source === "hosts file" ? [] : [queriesOf(start.client, resolution?.servers ?? [], cluster)];
  const toServers = flatMap(own, ({ legs }) => legs);
  const queries = isForwarded
    ? [...own, queriesUpstream(answer.name, start.client, cluster), queriesOnward(answer.name, toServers, cluster)]
    : own;
  const leg = withStep({ ...start, service, lookups: flatMap(queries, ({ legs }) => legs) }, "name", {
    values: [...aliases.map(aliasText), answerText(answer, host, resolution?.tried)],
    objects: [...aliases, ...(service ? [service] : [])],
    faults: [answer.type === "failure" ? answer.fault : resolution?.doubt, ...flatMap(queries, ({ faults }) => faults)],
    isUnseen: answer.type === "outside",
  });
  if (answer.type === "failure") return [leg];
  if (answer.type === "outside") return toOutsideName(leg, answer.name, port, cluster);
  const areClusterIPs = answer.ips.every((ip) => servicesHolding(ip, cluster).length > 0);
  if (service && isHeadless(service) && !areClusterIPs) return toHeadless(leg, service, port, cluster, answer.ips);
  const legs = toAddresses(leg, answer.ips, port, cluster);
  return resolution?.source === "hosts file" ? legs.map((each) => byHostsFile(each, host)) : legs;
}

const queriesByServers = oncePerObject<Client, Map<string, Queries>>(() => new Map());

/** A client sends the queries for all its names the same way. */
function queriesOf(client: Client, servers: readonly IP[], cluster: Snapshot): Queries {
  return getOrMake(queriesByServers(client, cluster), texts(servers).join(), () => queriesTo(servers, client, cluster));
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

const nodesByName = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Node), ({ name, addresses }) => [name, ...texts(addresses.filter((each) => !isIPType(each)))]),
);
const LOCALHOST = ["127.0.0.1", "::1"].flatMap((text) => parseIP(text) ?? []);

/** The name of a cloud's load balancer leads back into the cluster, and so does a node's. */
function toOutsideName(start: Leg, written: string, port: AskedPort, cluster: Snapshot): Leg[] {
  const name = written.toLowerCase();
  const leg = { ...start, outsideName: name };
  if (name === "localhost") return toAddresses(leg, LOCALHOST, port, cluster);
  const doors = outerDoorsAt(name, cluster);
  if (doors.length > 0) return throughDoors(leg, doors, port, cluster);
  const [node] = nodesByName(cluster).get(name) ?? [];
  return node ? toNamedNode(leg, node, port, cluster) : outOfCluster({ ...leg, port: portOf(port) }, cluster);
}

function toService(leg: Leg, service: Service, asked: AskedPort, cluster: Snapshot): Leg[] {
  // Whoever names a Service and a number means the port that has the number.
  const protocols = service.ports.filter(({ port }) => port === asked.number).map(({ protocol }) => protocol);
  const port = { ...asked, protocol: asked.protocol ?? (protocols.includes("TCP") ? "TCP" : protocols[0]) };
  if (isExternalName(service)) {
    return toName(leg, `${fullNameOf(service, cluster)}.`, port, cluster);
  }
  if (isHeadless(service)) return toHeadless(leg, service, port, cluster);
  if (leg.client.isOutside) return toServiceFromOutside(leg, service, port, cluster);
  const ips = clusterIPs(service);
  if (ips.length > 0) return toAddresses(leg, ips, port, cluster);
  return [stoppedAt(leg, service, atService(service, undecided("addresses", "the input shows no ClusterIP"), cluster))];
}

function toNamedNode(leg: Leg, node: Node, port: AskedPort, cluster: Snapshot): Leg[] {
  const external = parsedIPs(node.addresses.filter(({ type }) => type === "ExternalIP"));
  const ips = leg.client.isOutside && external.length > 0 ? external : hostIPs(node.addresses);
  // The node's first address is the one that clients are given.
  if (ips.length > 0) return toAddresses(leg, usableBy(leg.client, ips).slice(0, 1), port, cluster);
  const fault = undecided("addresses", `node ${node.name} shows no IP address`);
  return [withStep(leg, "nodes", { objects: [node], faults: [fault] })];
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
