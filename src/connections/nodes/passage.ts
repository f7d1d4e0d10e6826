// Walks the first packet of a connection through the routes, sysctls and filter chains of the nodes on its way.
import { type IP, socketText } from "../../address/ip.ts";
import { proxyOn } from "../../facts/nodes/agents.ts";
import { networkOf, serviceRulesOf } from "../../facts/nodes/state.ts";
import {
  type Carriage,
  carriageTo,
  isOfCNI,
  linkTowards,
  type Machine,
  machineOf,
  ownDataPath,
  tunnelText,
  underlayAddress,
} from "../../facts/nodes/transport.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import type { Packet } from "../../replay/kernel/packet.ts";
import { replyTo } from "../../replay/kernel/packet.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Link } from "../../resources/node-state/network.ts";
import { present, uniqueBy } from "../../util/collections.ts";
import type { Fault } from "../fault.ts";
import { type Port, threatening } from "../leg.ts";
import { type FirewallFault, firewallFault } from "./firewall.ts";
import {
  bridgeBypass,
  bridgeCallsNetfilter,
  forwardingOff,
  fullConntrack,
  oversizedPods,
  strictReversePath,
} from "./kernel-settings.ts";
import { type Destination, type RouteFault, routeFault, routeText } from "./routes.ts";

/** One end of a flow. Without a node, it lies outside the cluster. */
export interface Party {
  readonly node?: Node;
  readonly ip?: IP;
  /** Whether it has a network of its own, so that its node forwards its packets. */
  readonly isPod: boolean;
}

export interface Flow {
  readonly from: Party;
  readonly to: Party & { readonly ip: IP };
  readonly protocol: Packet["protocol"];
  readonly port?: number;
  /** Set if a node translates a Service's address on the way. */
  readonly translation?: {
    readonly node: Node;
    readonly dialled: { readonly ip: IP; readonly port: number };
    /** Whether the packet leaves that node with one of the node's own addresses as its source. */
    readonly masquerades: boolean;
  };
}

/** What one node does with a flow. */
export interface Passage {
  readonly node: Node;
  readonly faults: readonly Fault[];
  /** Why it may stop the flow in other ways. */
  readonly gaps: readonly Gap[];
  /** The route by which it sends the flow on to another machine. */
  readonly route?: string;
}

export function protocolOf(port: Pick<Port, "protocol"> | undefined): Flow["protocol"] {
  return port?.protocol === "UDP" || port?.protocol === "SCTP" ? port.protocol : "TCP";
}

/** A flow as it is on one node. */
interface Stop {
  readonly machine: Machine;
  readonly path: Packet["path"];
  /** Where the packet comes from, and where it goes next, once this node has translated it. */
  readonly from: Party;
  readonly to: Flow["to"];
  readonly port?: number;
  readonly translation?: Flow["translation"];
}

export function passagesOf(flow: Flow, cluster: Snapshot): Passage[] {
  const { from, to, translation } = flow;
  // A client that dials another node's port may be sent back to its own.
  const nodes = present([from.node, translation?.node, to.node]).filter(
    (node, index, all) => node.name !== all[index - 1]?.name,
  );
  const translatedAt = nodes.findIndex(({ name }) => name === translation?.node.name);
  return nodes.map((node, index): Passage => {
    const network = networkOf(node, cluster);
    const machine = machineOf(node, cluster);
    if (!machine) return { node, faults: [], gaps: "code" in network ? [network] : [] };

    const isOnItsWay = translation !== undefined && index < translatedAt;
    const isHidden = translation?.masquerades === true && index > translatedAt;
    const next = isOnItsWay ? { node: translation.node, ip: translation.dialled.ip, isPod: false } : to;
    const starts = index === 0 && from.node !== undefined && !from.isPod;
    const ends = index === nodes.length - 1 && to.node !== undefined && !to.isPod;
    const stop: Stop = {
      machine,
      path: starts ? "output" : ends ? "input" : "forward",
      from: isHidden ? { node: translation.node, isPod: false } : from,
      to: next,
      port: isOnItsWay ? translation.dialled.port : flow.port,
      translation: index === translatedAt ? translation : undefined,
    };
    // What a node sends to itself stays on its loopback interface.
    return starts && ends ? { node, faults: [], gaps: [] } : passageAt(stop, flow.protocol, cluster);
  });
}

/** Only a table that has no room left drops a packet. */
const FULL = 0.99;

function passageAt(stop: Stop, protocol: Flow["protocol"], cluster: Snapshot): Passage {
  const { machine, path, from, to } = stop;
  const { node } = machine;
  const onward = path === "input" ? undefined : routeFault(machine, destinationOf(to, from.ip, node), cluster);
  const back =
    path === "output" || !from.ip
      ? undefined
      : routeFault(machine, destinationOf({ ...from, ip: from.ip }, to.ip, node), cluster);
  const routes = [
    onward,
    back && "because" in back ? { ...back, because: `the replies are lost, as ${back.because}` } : back,
  ];
  // The interfaces that a wrong route names say nothing about the rest.
  const hasWrongRoute = routes.some((each) => each && "effect" in each && each.effect === "blocks");
  const inKernel = [...routes, ...(hasWrongRoute ? [] : pastKernel(stop, protocol, cluster))];

  const agent = (from.isPod || to.isPod) && path !== "output" ? ownDataPath(machine, cluster) : undefined;
  const mayBeSpared = (outcome: Outcome): Outcome =>
    agent !== undefined && outcome && "because" in outcome ? threatening(outcome) : outcome;
  const found = present([
    ...inKernel.map(mayBeSpared),
    ...(hasWrongRoute ? [] : betweenNodes(stop, cluster)),
    path === "forward" ? strictReversePath(machine, cluster) : undefined,
    fullConntrack(machine, FULL),
  ]);
  const route = to.node?.name === node.name ? undefined : machine.tables.search(to.ip, from.ip).usual.route;
  return {
    node,
    faults: uniqueBy(
      found.filter((each) => "because" in each),
      ({ because }) => because,
    ),
    gaps: found.filter((each) => "code" in each),
    route: route && routeText(route),
  };
}

type Outcome = Fault | Gap | undefined;

function destinationOf({ node, ip, isPod }: Flow["to"], source: IP | undefined, sender: Node): Destination {
  if (isPod && node?.name === sender.name) return { ip, source, owner: node, isPod, what: `its pod at ${ip.text}` };
  const ofNode = node && (isPod ? `the pods of ${node.name}` : `node ${node.name}`);
  return { ip, source, owner: node, isPod, what: ofNode ?? ip.text };
}

function isOn({ node }: Party, machine: Machine): boolean {
  return node?.name === machine.node.name;
}

/** The interface by which the packet comes in. A node sends to pods by the way that its own pods' packets take. */
function inLinkOf({ machine, from, to }: Stop): Link | undefined {
  const isThroughTunnel = to.isPod && !from.isPod && from.node && !isOn(from, machine);
  const origin = from.ip ?? (from.node && underlayAddress(from.node, to.ip.family));
  const hasTunnel = machine.network.links.some(
    (link) => link.type !== "veth" && link.type !== "bridge" && isOfCNI(link) && !link.isDown,
  );
  return isThroughTunnel && hasTunnel ? undefined : linkTowards(machine, origin, to.ip);
}

/** The sysctls, and the filter chains. */
function pastKernel(stop: Stop, protocol: Flow["protocol"], cluster: Snapshot): Outcome[] {
  const { machine, path, from, to, port, translation } = stop;
  const { family } = to.ip;
  const inLink = path === "output" ? undefined : inLinkOf(stop);
  const outLink = path === "input" ? undefined : linkTowards(machine, to.ip, from.ip);
  const bridge = inLink?.type === "bridge" && inLink === outLink ? inLink : undefined;
  if (bridge && !translation && !bridgeCallsNetfilter(machine, bridge, family)) return [];

  // A pod's packet for a machine may get the address of the pod's node on the way.
  const keepsSource = isOn(from, machine) || to.isPod || !from.isPod;
  // A node sends into a tunnel from that tunnel's own address.
  const isFromTunnel =
    !from.isPod && from.node !== undefined && to.isPod && (path === "output" ? outLink && isOfCNI(outLink) : !inLink);
  const packet: Packet = {
    path,
    protocol,
    port,
    source: keepsSource && !isFromTunnel ? from.ip : undefined,
    destination: to.ip,
    inLink: inLink?.name,
    outLink: outLink?.name,
    translatedFrom: translation?.dialled,
    isMarked: translation?.masquerades ?? false,
  };
  // After masquerading, the reply is for an address that the node has picked.
  const reply = translation?.masquerades ? undefined : replyTo(packet);
  const usesProxy = proxyOn(machine.node, cluster).names.length > 0;
  const target = port === undefined ? to.ip.text : socketText(to.ip, port);
  return [
    path === "forward" && !bridge ? forwardingOff(machine, family, present([inLink, outLink])) : undefined,
    bridge && translation && !translation.masquerades && usesProxy ? bridgeBypass(machine, bridge, family) : undefined,
    // What stops the packet says more than what would stop its reply.
    firewallFault(machine.node, asIPVSTakesIt(packet, machine.node, cluster), `the packets for ${target}`, cluster) ??
      (reply && firewallFault(machine.node, reply, `the replies from ${target}`, cluster)),
  ];
}

/** IPVS takes a Service's packet as the node's own, and so it never meets the hook `forward`. Its replies do. */
function asIPVSTakesIt(packet: Packet, node: Node, cluster: Snapshot): Packet {
  const { translatedFrom, path } = packet;
  const rules = serviceRulesOf(node, cluster);
  const usesIPVS =
    "tables" in rules && rules.tables.some(({ ruleset, frontends }) => ruleset === "ipvs" && frontends.length > 0);
  if (!translatedFrom || path !== "forward" || !usesIPVS) return packet;
  const { ip: destination, port } = translatedFrom;
  return { ...packet, path: "input", destination, port, outLink: undefined, translatedFrom: undefined };
}

/** The tunnel's own packets, and the room for large ones. */
function betweenNodes({ machine, from, to }: Stop, cluster: Snapshot): Outcome[] {
  const isLeaving = !isOn(to, machine);
  const [near, far] = isLeaving ? [from, to] : [to, from];
  if (!far.node || !far.ip || isOn(far, machine)) return [];
  const carriage = carriageTo(machine, far.node, far.ip, near.ip);
  const door = near.isPod && isOn(near, machine) ? linkTowards(machine, near.ip) : undefined;
  const tooLarge = door && oversizedPods(machine, door, carriage, to.ip.family, cluster);
  return [
    tunnelRouteFault(machine, far.node, carriage, cluster),
    ...tunnelFaults(machine, carriage, cluster),
    tooLarge,
  ];
}

/** A tunnel's own packets need a route to the other node. */
export function tunnelRouteFault(
  machine: Machine,
  owner: Node,
  { tunnel, peer }: Carriage,
  cluster: Snapshot,
): RouteFault | Gap | undefined {
  if (!tunnel || !peer) return undefined;
  const source = underlayAddress(machine.node, peer.family);
  return routeFault(machine, { ip: peer, source, owner, isPod: false, what: `its tunnel to ${owner.name}` }, cluster);
}

/** Each node both sends and takes the tunnel's packets, as the replies come by it too. */
export function tunnelFaults(
  { node }: Machine,
  { tunnel, peer, uplink }: Carriage,
  cluster: Snapshot,
): (FirewallFault | Gap | undefined)[] {
  const own = peer && underlayAddress(node, peer.family);
  if (!tunnel || !peer || own?.family !== peer.family) return [];
  const { protocol, port } = tunnel;
  const packets: Packet[] = [
    { path: "input", protocol, port, source: peer, destination: own, inLink: uplink?.name },
    { path: "output", protocol, port, source: own, destination: peer, outLink: uplink?.name },
  ];
  return packets.map((packet) => firewallFault(node, packet, `its tunnel's packets (${tunnelText(tunnel)})`, cluster));
}
