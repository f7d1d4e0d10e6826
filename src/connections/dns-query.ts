// The query for a name is a connection too. Whether the DNS pods are up and have the name is judged in name/.
import { type IP, isPrivate, localScope, parseIP, texts } from "../address/ip.ts";
import { podsOnNode } from "../facts/pods/on-node.ts";
import { guardOf } from "../facts/policies/guard.ts";
import { servicesHolding } from "../facts/services/service-allocations.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { clusterIPs } from "../replay/apiserver/service-families.ts";
import { pluginsNamed, type ServerBlock } from "../replay/dns/server-blocks.ts";
import { forwardTargets } from "../replay/dns/server.ts";
import type { Node } from "../resources/core/node.ts";
import type { Pod } from "../resources/core/pod.ts";
import { qualifiedName } from "../resources/reference.ts";
import { unique, uniqueBy } from "../util/collections.ts";
import { listed } from "../util/words.ts";
import { podAt, toAddress } from "./address.ts";
import { blocks, type Fault, undecided, type Unknown } from "./fault.ts";
import { type Client, faultsAt, faultsOf, type Leg, startOf, stops, threatening } from "./leg.ts";
import { clientOf } from "./name/client.ts";
import { coreDNSConfig } from "./name/dns-settings.ts";
import { dnsCaches, dnsService } from "./name/name-servers.ts";
import { DNS_PORT } from "./network-policy/dns-denials.ts";
import { egressToServer, guardsOf } from "./network-policy/index.ts";
import { targetNumbers } from "./service/dialled-port.ts";
import { whyNotReady } from "./service/readiness.ts";
import { whyVacant } from "./vacant-address.ts";

export interface Queries {
  readonly legs: readonly Leg[];
  readonly faults: readonly (Fault | Unknown)[];
}

/** Follows the client's query to the server that it asks first. */
export function queriesTo(servers: readonly IP[], client: Client, cluster: Snapshot): Queries {
  const ofServer = withoutCache(servers, client, cluster) ?? withoutOwnServer(servers, client, cluster);
  if (ofServer) return { legs: [], faults: [ofServer] };
  const legs = servers.slice(0, 1).flatMap((server) => toServer(server, client, cluster));
  // A query that is not followed from the pod itself still has to leave the pod.
  const isFollowed = legs.some((leg) => leg.client === client);
  const atStart = isFollowed
    ? []
    : faultsOf(egressToServer(client, servers[0] ?? unknownServer(client, cluster), cluster));
  const faultsByLeg = legs.length > 0 ? legs.map((leg) => [...atStart, ...onTheWay(leg, cluster)]) : [atStart];
  // A further server may answer in place of one that cannot be reached.
  const stopsAll = servers.length <= 1 && faultsByLeg.every((faults) => faults.some(stops));
  return { legs, faults: told(faultsByLeg.flat(), stopsAll, "on the way to the DNS server") };
}

/** A node's resolver is no pod, whereas the cluster's own may be one. */
function unknownServer({ pod }: Client, cluster: Snapshot): "outside" | "anywhere" {
  return pod && clientOf(pod, cluster).asks === "node" ? "outside" : "anywhere";
}

function toServer(server: IP, client: Client, cluster: Snapshot): Leg[] {
  const query = (from: Client, ip: IP): Leg[] =>
    toAddress(
      { ...startOf(from), mayEndAtCache: from.pod && cachesOn(from.node, cluster).length > 0 },
      ip,
      DNS_PORT,
      cluster,
    );
  if (servicesHolding(server, cluster).length > 0 || podAt(server, cluster)) return query(client, server);
  // A cache on the client's node passes the cluster's names on to the DNS Service.
  const service = isCache(server) ? dnsService(cluster) : undefined;
  const upstream = service ? clusterIPs(service).slice(0, 1) : [];
  return upstream.flatMap((ip) => query({ node: client.node }, ip));
}

/** A link-local server is a cache on the client's own node, unless it is a cloud's own resolver. */
function isCache(server: IP): boolean {
  return localScope(server) === "link-local" && !server.text.startsWith("169.254.169.");
}

function cachesOn(node: Node | undefined, cluster: Snapshot): Pod[] {
  const caches = dnsCaches(cluster);
  return node && caches.length > 0 ? podsOnNode(node, cluster).filter((pod) => caches.includes(pod)) : [];
}

function onTheWay(leg: Leg, cluster: Snapshot): (Fault | Unknown)[] {
  const { pod } = leg.client;
  const saidLater = (pod && guardsOf(pod, "egress", cluster).faults)?.map((fault) => fault?.because) ?? [];
  const isJudgedWithName = ({ link }: Fault | Unknown): boolean =>
    leg.service === dnsService(cluster) && (link === "backends" || link === "selector");
  return [
    ...faultsAt(leg, "service").filter((fault) => !isJudgedWithName(fault)),
    // What does not depend on the destination is said once, at the hop of the connection itself.
    ...faultsAt(leg, "egress-policy").filter(({ because }) => !saidLater.includes(because)),
    ...faultsAt(leg, "nodes"),
    ...faultsAt(leg, "ingress-policy"),
    // `--exec` does not look into the DNS pods, and that is no reason to doubt them.
    ...faultsAt(leg, "port").filter(({ effect }) => effect !== "undecided"),
    ...atOtherPort(leg, cluster),
    ...onLoopback(leg, cluster),
  ];
}

/** The pods may still run an earlier Corefile, so this is not sure to stop a query. */
function atOtherPort({ service }: Leg, cluster: Snapshot): Fault[] {
  const config = service && service === dnsService(cluster) ? coreDNSConfig(cluster) : undefined;
  const port = service?.ports.find((each) => each.port === 53 && each.protocol === "UDP");
  if (!service || !port || !config || config.syntaxFault || config.servers.mayHaveMore) return [];
  const served = unique(config.servers.blocks.map((block) => block.port));
  const targets = unique(targetNumbers(service, port, cluster).map(String));
  if (served.length === 0 || targets.every((target) => served.includes(target))) return [];
  return [
    {
      link: "target-ports",
      effect: "threatens",
      because: `Service ${qualifiedName(service)} sends queries to port ${listed(targets)}, but the Corefile serves port ${listed(served)}`,
      remedy: "Give the Service's targetPort and the Corefile the same port.",
    },
  ];
}

function onLoopback({ service }: Leg, cluster: Snapshot): Fault[] {
  const servers = (service === dnsService(cluster) && coreDNSConfig(cluster)?.servers.blocks) || [];
  const isHidden = (block: ServerBlock): boolean => {
    const bound = pluginsNamed(block, "bind").flatMap(({ args }) => args);
    return bound.length > 0 && bound.every((word) => /^(lo|::1|127\.[\d.]+)$/.test(word));
  };
  if (servers.length === 0 || !servers.every(isHidden)) return [];
  const because = "the Corefile binds the server only to loopback, which other pods cannot reach";
  return [{ link: "target-ports", effect: "threatens", because, remedy: "Remove bind from the Corefile." }];
}

/** CoreDNS passes an outside name on. A ClusterIP as its target is lost when that Service is created again. */
export function queriesUpstream(name: string, client: Client, cluster: Snapshot): Queries {
  const config = coreDNSConfig(cluster);
  const written = config ? forwardTargets(name, config.servers) : [];
  const targets = written.flatMap((word) => parseIP(word.replace(/^([\d.]+):\d+$/, "$1")) ?? []);
  const areUnheld = targets.every((ip) => isPrivate(ip) && servicesHolding(ip, cluster).length === 0);
  if (targets.length < written.length || !areUnheld) return { legs: [], faults: [] };

  const legs = targets.map((address): Leg => ({ client, address, steps: {} }));
  const vacancy = ofVacantServices(targets, cluster);
  if (!vacancy || !stops(vacancy)) return { legs, faults: [] };
  const because = `the Corefile forwards ${name} to ${listed(texts(targets))}, and ${vacancy.because}`;
  return { legs, faults: [{ ...threatening(vacancy), because, remedy: "Correct that address in the Corefile." }] };
}

/** The DNS pods can pass an outside name on only if their own policies let them out. `legs` are the queries to them. */
export function queriesOnward(name: string, legs: readonly Leg[], cluster: Snapshot): Queries {
  const servers = legs.flatMap(({ backends = [] }) => backends.slice(0, 1)).filter(({ pod }) => pod);
  const guarded = servers.filter(({ pod }) => pod && !guardOf(pod, "egress", cluster).isOpen);
  if (guarded.length === 0) return { legs: [], faults: [] };

  const config = coreDNSConfig(cluster);
  const [written = "/etc/resolv.conf", ...others] = config ? forwardTargets(name, config.servers) : [];
  const upstream = parseIP(written.replace(/^([\d.]+):53$/, "$1"));
  const isOutside = upstream
    ? !podAt(upstream, cluster) && servicesHolding(upstream, cluster).length === 0
    : written.startsWith("/");
  const unreplayed = undecided(
    "network-policy",
    `a policy guards the DNS pods, and their way to ${written} is not replayed`,
  );
  const found = guarded.map(({ pod, node }) =>
    isOutside ? faultsOf(egressToServer({ pod, node }, upstream ?? "outside", cluster)) : [unreplayed],
  );
  const stopsAll =
    others.length === 0 && guarded.length === servers.length && found.every((faults) => faults.some(stops));
  return { legs: [], faults: told(found.flat(), stopsAll, "on the way from the DNS server to its own") };
}

function told(faults: readonly (Fault | Unknown)[], stopsAll: boolean, where: string): (Fault | Unknown)[] {
  return uniqueBy(faults, ({ because }) => because).map((fault) => ({
    ...(stops(fault) && !stopsAll ? threatening(fault) : fault),
    because: `${where}, ${fault.because}`,
  }));
}

/** The fault of the first address, if all of them lie in the range for Services and no Service has any. */
function ofVacantServices(ips: readonly IP[], cluster: Snapshot): Fault | Unknown | undefined {
  const vacancies = ips.map((ip) => (servicesHolding(ip, cluster).length > 0 ? undefined : whyVacant(ip, cluster)));
  return vacancies.every((vacancy) => vacancy?.restsOn?.absenceOf.kind === "Service") ? vacancies[0] : undefined;
}

function withoutCache(servers: readonly IP[], { node }: Client, cluster: Snapshot): Fault | Unknown | undefined {
  const [server, ...others] = servers;
  if (!server || !node || others.length > 0 || !isCache(server) || !cluster.holdsAllPodsOn(node.name)) return undefined;
  const caches = cachesOn(node, cluster);
  const lead = `the pod asks ${server.text} for names`;
  const [cache] = caches;
  if (!cache) {
    const remedy = "Install the node-local DNS cache, or set the kubelet's clusterDNS to the DNS Service's address.";
    return { ...undecided("addresses", `${lead}, and no DNS cache runs as a pod on node ${node.name}`), remedy };
  }
  if (caches.some(({ isReady }) => isReady)) return undefined;
  const { because, remedy, kubectl } = whyNotReady(cache, cluster);
  const fault = blocks("addresses", {
    because: `${lead}, and the DNS cache on node ${node.name} is down: ${because}`,
    remedy,
    kubectl,
    isInferred: true,
  });
  return cache.hasRunningContainer ? threatening(fault) : fault;
}

/** Under the dnsPolicy None, a pod has only the servers that its spec names. */
function withoutOwnServer(servers: readonly IP[], { pod }: Client, cluster: Snapshot): Fault | Unknown | undefined {
  if (pod?.dns.dnsPolicy !== "None") return undefined;
  const lead = `the pod's dnsConfig has it ask only ${listed(texts(servers))} for names`;
  const remedy = "Correct its nameservers, or set its dnsPolicy to ClusterFirst.";
  if (servers.every((ip) => localScope(ip) === "loopback")) {
    const hasServer = pod.hostNetwork || pod.ports.declared.some(({ number }) => number === 53);
    return hasServer ? undefined : { ...undecided("addresses", `${lead}, and it declares no port 53`), remedy };
  }
  const vacancy = ofVacantServices(servers, cluster);
  return vacancy && { ...vacancy, because: `${lead}, and ${vacancy.because}`, remedy };
}
