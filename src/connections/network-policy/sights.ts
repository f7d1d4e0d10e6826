// How a connection looks where a policy is applied. A Service changes its destination, and a node may change its source.
import { contains } from "../../address/cidr.ts";
import { type Family, fromNumber, type IP, isPrivate } from "../../address/ip.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { ownAddresses } from "../../facts/networks/index.ts";
import { type Guard, ruleOn } from "../../facts/policies/guard.ts";
import { masqueradesAll, proxyCIDRs } from "../../facts/ranges/kube-proxy.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint, Port } from "../../replay/policy/model.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { flatMap, indexBy, type NonEmpty } from "../../util/collections.ts";
import { addressesOf, type Client, familiesOf, isOnPodNetwork, type Leg } from "../leg.ts";
import { mayResolvePrivately } from "../name/public-names.ts";
import type { End } from "../nodes/crossing.ts";

/** The other end and the port, as one side sees them. Where the objects leave that open, there are several. */
export interface Sight {
  readonly peer: Endpoint;
  readonly port?: Port;
  /** Why the peer is not the end that the user has in mind, as a clause. */
  readonly because?: string;
}

/** A leg at one of its backends. */
export interface Arrival {
  readonly leg: Leg;
  readonly backend: End & { readonly port?: Port };
  /** The node that translates a Service's address, if that is known. */
  readonly proxyNode?: Node;
}

/** Istio's ambient mesh carries TCP between its pods through this port. */
const AMBIENT_TUNNEL: Port = { number: 15008, protocol: "TCP" };

function portAtBackend({ leg, backend }: Arrival): Port | undefined {
  const port = backend.port ?? leg.port;
  const isTunnelled = leg.client.pod?.isInAmbientMesh && backend.pod?.isInAmbientMesh && port?.protocol === "TCP";
  return isTunnelled ? AMBIENT_TUNNEL : port;
}

function isAtHostPort({ leg: { address, way }, backend }: Arrival, cluster: Snapshot): boolean {
  return !way && isOnPodNetwork(backend) && address !== undefined && nodesListing(address, cluster).length > 0;
}

function familyOf({ leg, backend }: Arrival): Family {
  return backend.ip?.family ?? leg.address?.family ?? familiesOf(leg.client).toSorted()[0] ?? "IPv4";
}

export function ownAddressOf(arrival: Arrival): IP | undefined {
  const family = familyOf(arrival);
  return addressesOf(arrival.leg.client).find((ip) => ip.family === family);
}

function mayBeCilium({ enforcer }: Guard): boolean {
  return enforcer.dialects.includes("cilium");
}

/** The client's side sees the backend only if the client's own node has translated the address. */
export function egressSights(arrival: Arrival, guard: Guard, cluster: Snapshot): NonEmpty<Sight> {
  const { leg, backend } = arrival;
  const ofBackend = { peer: backendAsPeer(arrival, cluster), port: portAtBackend(arrival) };
  const isHostPort = isAtHostPort(arrival, cluster);
  const node = isHostPort ? backend.node : arrival.proxyNode;
  const isAtHome = leg.way?.isTranslatedAtHome === true || (node !== undefined && node === leg.client.node);
  const ofCache = leg.mayEndAtCache
    ? [asDialled(arrival, undefined, "a DNS cache on the node may take the query")]
    : [];
  const ofEKS = guard.enforcer.isOfEKS && leg.way ? beforeService(arrival, ofBackend, guard, cluster) : [];
  if (isAtHome || !(leg.way ?? isHostPort)) return [ofBackend, ...ofCache, ...ofEKS];

  const dialled = asDialled(
    arrival,
    node,
    "the address is translated only after the connection has left the client's node",
  );
  // Cilium can translate any node's port in the client's own socket.
  return mayBeCilium(guard) ? [dialled, ofBackend] : [dialled];
}

/** EKS's agent sees a Service's own address and port, and takes that address for the pods which a selector picks. */
function beforeService(arrival: Arrival, ofBackend: Sight, guard: Guard, cluster: Snapshot): Sight[] {
  const { client, port } = arrival.leg;
  const flow = { subject: { pod: client.pod }, peer: { pod: ofBackend.peer.pod }, port };
  const dependsOnAddress = guard.addressConditions.length > 0 && ruleOn(guard, flow, cluster).outcome === "unknown";
  if (dependsOnAddress) return [asDialled(arrival, undefined, "EKS's agent may see the Service's address")];
  return port?.number === ofBackend.port?.number
    ? []
    : [{ ...ofBackend, port, because: "EKS's agent may see the Service's port" }];
}

function asDialled(arrival: Arrival, node: Node | undefined, because: string): Sight {
  return { peer: { ...outsideTarget(arrival, arrival.leg.address), node }, port: arrival.leg.port, because };
}

function backendAsPeer(arrival: Arrival, cluster: Snapshot): Endpoint {
  const { leg, backend } = arrival;
  const { pod, node, ip } = backend;
  if (pod || (node && (!ip || nodesListing(ip, cluster).includes(node)))) return { pod, node, ip };
  // An endpoint that a selector has picked is a pod, although it was not read.
  return leg.service?.selector ? { isAnyone: true } : outsideTarget(arrival, ip ?? leg.address);
}

function outsideTarget(arrival: Arrival, ip: IP | undefined): Endpoint {
  const name = arrival.leg.outsideName;
  return { ip, name, family: familyOf(arrival), isPublic: !ip && name !== undefined && !mayResolvePrivately(name) };
}

/** The backend's side sees the last node that has masqueraded the connection, or else the client. */
export function ingressSights(arrival: Arrival, guard: Guard, cluster: Snapshot): NonEmpty<Sight> {
  const port = portAtBackend(arrival);
  const sights = flatMap(sourcesOf(arrival, guard, cluster), (source) => withTunnels(source, arrival, cluster)).map(
    ({ peer, because }): Sight => ({ peer, port, because }),
  );
  return sights.length > 0 ? (sights as NonEmpty<Sight>) : [{ peer: { isAnyone: true }, port }];
}

function sourcesOf(arrival: Arrival, guard: Guard, cluster: Snapshot): Sight[] {
  const { leg, backend, proxyNode } = arrival;
  const { client, way } = leg;
  const own = { peer: clientAsPeer(arrival) };
  const from = (node: Node, because: string): Sight => ({ peer: nodeAsPeer(node, arrival), because });
  const leavesNode = isOnPodNetwork(client) && client.node !== backend.node;
  const ofOwnNode = (because: string): Sight[] => (leavesNode && client.node ? [from(client.node, because)] : []);

  if (way?.entrance === "ClusterIP") {
    const masqueraded = isMasqueraded(own.peer, cluster) ? ofOwnNode("kube-proxy masquerades this client") : [];
    return masqueraded.length > 0 ? masqueraded : [own];
  }
  if (!way && !isAtHostPort(arrival, cluster)) return [own];

  const isAtHome = way?.isTranslatedAtHome === true || (way ? proxyNode : backend.node) === client.node;
  const arriving = [
    own,
    ...(isAtHome ? [] : ofOwnNode("a node may masquerade what its pods send to other machines")),
    ...(way?.mayBeProxied ? [{ peer: { family: familyOf(arrival) }, because: PROXIED }] : []),
  ];
  if (!way || way.keepsSource) return arriving;
  if (proxyNode && proxyNode === backend.node) {
    // Calico and Cilium filter before the node masquerades. Other engines may see the node.
    return guard.enforcer.dialects.includes("kubernetes") ? [...arriving, from(proxyNode, MASQUERADED)] : arriving;
  }
  const nodes = proxyNode ? [proxyNode] : otherNodes(backend, guard, cluster);
  const masqueraded = nodes.map((node) => from(node, MASQUERADED));
  // Cilium can carry the client's identity from one node to the next.
  return proxyNode && !mayBeCilium(guard) ? masqueraded : [...arriving, ...masqueraded];
}

const PROXIED = "the load balancer may connect from an address of its own";
const MASQUERADED = "under the externalTrafficPolicy Cluster, the node that takes the connection masquerades it";

function isMasqueraded({ ip }: Endpoint, cluster: Snapshot): boolean {
  const proxy = proxyCIDRs(cluster);
  const ranges = proxy?.decidesMasquerading ? proxy.ranges.filter(({ family }) => family === ip?.family) : [];
  return (
    masqueradesAll(cluster) || (ip !== undefined && ranges.length > 0 && !ranges.some((each) => contains(each, ip)))
  );
}

/** Whether kube-proxy hides the address of any pod that dials a ClusterIP. */
export const mayMasqueradePods = oncePerSnapshot(
  (cluster) =>
    (masqueradesAll(cluster) || proxyCIDRs(cluster) !== undefined) &&
    cluster.all(Pod).some((pod) => !pod.hostNetwork && isMasqueraded({ ip: pod.podIP?.ip }, cluster)),
);

/** The most peers that a suggested policy lists. */
export const MAX_PEERS = 8;

/** Unless a rule can tell nodes apart, a few stand for all. They are more than a suggested policy would list. */
function otherNodes(backend: End, guard: Guard, cluster: Snapshot): Node[] {
  const nodes = cluster.all(Node).filter((node) => node !== backend.node && !node.isVirtual);
  return guard.addressConditions.length > 0 || mayBeCilium(guard) ? nodes : nodes.slice(0, MAX_PEERS + 1);
}

function clientAsPeer(arrival: Arrival): Endpoint {
  const { client, address } = arrival.leg;
  const { pod, node, isOutside } = client;
  const ip = ownAddressOf(arrival);
  if (pod ?? node) return { pod, node, ip, family: familyOf(arrival) };
  if (!isOutside) return { isAnyone: true };
  // Whoever dials a private address is in a network that leads there.
  return { ip: client.ip, family: familyOf(arrival), isPublic: !client.ip && !(address && isPrivate(address)) };
}

function nodeAsPeer(node: Node, arrival: Arrival): Endpoint {
  const family = familyOf(arrival);
  const client: Client = { node };
  return { node, ip: addressesOf(client).find((ip) => ip.family === family), family };
}

const tunnelsByNode = oncePerSnapshot((cluster) =>
  indexBy(ownAddresses(cluster), ({ node, role }) => (role === "tunnel" || role === "router" ? [node] : [])),
);

/** A node reaches the pods of other nodes through the overlay, where there is one, and has another address there. */
function withTunnels(source: Sight, arrival: Arrival, cluster: Snapshot): Sight[] {
  const { peer } = source;
  const { node } = peer;
  if (!node || isOnPodNetwork(peer) || node === arrival.backend.node) return [source];
  // Flannel gives its tunnel the first address of the node's podCIDR.
  const ofFlannel = node.annotationDomains.includes("flannel.alpha.coreos.com")
    ? podCIDRsOf(node).map(({ family, first }) => fromNumber(family, first))
    : [];
  const tunnels = [...(tunnelsByNode(cluster).get(node.name) ?? []).map(({ ip }) => ip), ...ofFlannel];
  const because = "a node may use the address of its tunnel";
  const ofFamily = tunnels.filter(({ family }) => family === familyOf(arrival));
  return [source, ...ofFamily.map((ip) => ({ peer: { ...peer, ip }, because }))];
}
