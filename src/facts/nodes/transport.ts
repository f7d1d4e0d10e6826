// How the packets of pods travel: by which interfaces they leave their pods, and how they get to another node.
import { type CIDR, contains } from "../../address/cidr.ts";
import { bitLength, type Family, fromNumber, type IP, parsedIPs } from "../../address/ip.ts";
import { isWithin } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { RoutingTables } from "../../replay/kernel/routes.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { isReadyMachine, Node, podCIDRsOf } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Link, NodeNetwork } from "../../resources/node-state/network.ts";
import { present, unique, uniqueBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { nodePlan } from "../networks/index.ts";
import { cniOn } from "./agents.ts";
import { isAuthoritative, podCIDRAuthority } from "./pod-cidr-authority.ts";
import { networkOf } from "./state.ts";

/** A node whose interfaces and routes have been read. */
export interface Machine {
  readonly node: Node;
  readonly network: NodeNetwork;
  readonly tables: RoutingTables;
  readonly links: ReadonlyMap<string | undefined, Link>;
}

export const machineOf = oncePerObject((node: Node, cluster): Machine | undefined => {
  const network = networkOf(node, cluster);
  if ("code" in network) return undefined;
  const links = new Map(network.links.map((link) => [link.name, link]));
  return { node, network, tables: new RoutingTables(network), links };
});

/** The interface by which a packet usually leaves. */
export function linkTowards({ tables, links }: Machine, destination: IP | undefined, source?: IP): Link | undefined {
  return destination && links.get(tables.search(destination, source).usual.route?.link);
}

/** The address at which other nodes reach this one, in that family if it has one. */
export function underlayAddress({ addresses }: Node, family: Family): IP | undefined {
  const ips = hostIPs(addresses);
  return ips.find((ip) => ip.family === family) ?? ips[0];
}

/** The interfaces that CNIs make: for a pod, for all pods of the node, or for the way to other nodes. */
const POD_LINK = /^(cali|lxc|veth|eni|azv|gke)/;
const CNI_LINK =
  /^(cni|cbr|kube-|kubespan|flannel|tunl0$|cilium_|ovn|br-(int|ex)$|antrea-|weave$|kilo|mynet|azure0$|genev_sys|vxlan)|\.cali(co)?$/;

export function isOfCNI({ name, type }: Link): boolean {
  // kube-router has a tunnel for each other node, and a VPN's interface can have such a name too.
  return POD_LINK.test(name) || CNI_LINK.test(name) || (type === "ipip" && name.startsWith("tun-"));
}

/** The CNIs that can forward a pod's packets past the kernel's routes and filter chains. */
const OWN_DATA_PATHS = ["antrea-agent", "cilium", "kube-ovn-cni", "ovnkube-node", "sdn"];

/** The agent that may do so on this node. */
export function ownDataPath({ node, links }: Machine, cluster: Snapshot): string | undefined {
  return links.has("bpfin.cali")
    ? "calico-node"
    : cniOn(node, cluster).names.find((name) => OWN_DATA_PATHS.includes(name));
}

/** The ranges that only this node's pods have. It has none in a cloud's subnet, or where nothing shows that they are used. */
export const ownRanges = oncePerObject((node: Node, cluster): readonly CIDR[] => {
  const plan = nodePlan(node, cluster);
  if (plan) return plan.network.layout === "cloud" ? [] : plan.cidrs;
  if (isAuthoritative(podCIDRAuthority(node, cluster))) return podCIDRsOf(node);
  // The routes to a node's own pods show as much as the pods would.
  return showsPodCIDRsInUse(cluster) ? podCIDRsOf(node) : [];
});

export const readMachines = oncePerSnapshot((cluster) =>
  present(cluster.all(Node).map((node) => machineOf(node, cluster))),
);

const showsPodCIDRsInUse = oncePerSnapshot((cluster) => {
  const doors = readMachines(cluster).flatMap((machine) =>
    doorsWithin(podCIDRsOf(machine.node), machine).map(({ ip }) =>
      podCIDRsOf(machine.node).some((cidr) => contains(cidr, ip)),
    ),
  );
  return doors.length > 0 && doors.every(Boolean);
});

/** An address that a pod of this range has or could have. The first two are often the network's own. */
export function addressIn(cidr: CIDR): IP {
  return fromNumber(cidr.family, cidr.last - cidr.first > 2n ? cidr.first + 2n : cidr.first);
}

/** An interface behind which a node has pods, with the address of one. */
export interface Door {
  readonly link: Link;
  readonly ip: IP;
}

export const doorsOf = oncePerObject((machine: Machine, cluster) =>
  doorsWithin(ownRanges(machine.node, cluster), machine),
);

function doorsWithin(ranges: readonly CIDR[], { network, links }: Machine): Door[] {
  const hasPorts = ({ name }: Link): boolean => network.links.some(({ bridge }) => bridge === name);
  const doors = network.routes.flatMap(({ cidr, link: name, table }) => {
    const link = table === undefined ? links.get(name) : undefined;
    if (!link || (link.type === "bridge" && !hasPorts(link))) return [];
    const isToOnePod = cidr.length === bitLength(cidr.family) && POD_LINK.test(link.name);
    const isToRange = (link.type === "bridge" || isOfCNI(link)) && ranges.some((range) => isWithin(cidr, range));
    return isToOnePod || isToRange ? { link, ip: addressIn(cidr) } : [];
  });
  const own = new Set(network.addresses.map(({ text }) => text));
  return doors.filter(({ ip }) => !own.has(ip.text));
}

/** A node can have a podCIDR of a family that its CNI does not use. */
const familiesInUse = oncePerSnapshot((cluster): Family[] => {
  const ofPods = cluster.all(Pod).flatMap(({ hostNetwork, podIPs }) => (hostNetwork ? [] : parsedIPs(podIPs)));
  const ofDoors = readMachines(cluster).flatMap((machine) => doorsOf(machine, cluster).map(({ ip }) => ip));
  return unique([...ofPods, ...ofDoors].map(({ family }) => family));
});

/** The pods of one node, with an address that stands for them. */
export interface PodRange {
  readonly owner: Node;
  readonly cidr: CIDR;
  readonly ip: IP;
}

/** Those of the nodes that are Ready, to which each node needs a way. */
export const podRanges = oncePerSnapshot((cluster): PodRange[] =>
  cluster
    .all(Node)
    .filter(isReadyMachine)
    .flatMap((owner) => ownRanges(owner, cluster).map((cidr) => ({ owner, cidr, ip: addressIn(cidr) })))
    .filter(({ cidr }) => familiesInUse(cluster).includes(cidr.family)),
);

export interface Tunnel {
  readonly link: Link;
  readonly protocol: "UDP" | "IPIP";
  /** Absent for IPIP, and where neither `ip` nor the interface's name shows it. */
  readonly port?: number;
}

/** The ports that CNIs use unless they are told otherwise, by the names of their tunnels. */
const USUAL_PORTS: readonly (readonly [RegExp, number])[] = [
  [/^flannel(-v6)?\.\d+$|^cilium_vxlan$/, 8472],
  [/^vxlan(-v6)?\.calico$/, 4789],
  [/^cilium_geneve$/, 6081],
  [/^(flannel-wg|wireguard\.cali)$/, 51820],
  [/^(flannel-wg-v6|wg-v6\.cali)$/, 51821],
];
/** A route leads to these, and a program then picks the tunnel. */
const HANDS_OVER = /^(cilium_host|ovn|antrea-gw)/;

function tunnelOf(link: Link | undefined): Tunnel | undefined {
  if (!link || link.isDown || !isOfCNI(link)) return undefined;
  if (link.type === "ipip") return { link, protocol: "IPIP" };
  if (!["vxlan", "geneve", "wireguard"].includes(link.type)) return undefined;
  const named = Number(/_sys_(\d+)$/.exec(link.name)?.[1]) || USUAL_PORTS.find(([name]) => name.test(link.name))?.[1];
  return { link, protocol: "UDP", port: link.port ?? named };
}

/** How a node sends packets to the pods of another. */
export interface Carriage {
  /** The interface that the route names. */
  readonly link?: Link;
  readonly tunnel?: Tunnel;
  /** The interface by which they leave the machine, in the tunnel or as they are. */
  readonly uplink?: Link;
  /** The bytes that the tunnel adds to a packet. */
  readonly overhead: number;
  /** The other node's address, to which the tunnel's packets go. */
  readonly peer?: IP;
}

const TUNNEL_HEADERS: Partial<Record<Link["type"], number>> = { vxlan: 30, geneve: 30, wireguard: 40, ipip: 0 };
const IP_HEADERS: Record<Family, number> = { IPv4: 20, IPv6: 40 };

export function carriageTo(machine: Machine, owner: Node, ip: IP, source?: IP): Carriage {
  const link = linkTowards(machine, ip, source);
  const handsOver = link !== undefined && HANDS_OVER.test(link.name);
  const tunnel = handsOver
    ? present(machine.network.links.map(tunnelOf)).find(({ link }) => link.type !== "ipip")
    : tunnelOf(link);
  const peer = underlayAddress(owner, tunnel && !tunnel.link.name.includes("-v6") ? "IPv4" : ip.family);
  const overhead = tunnel ? (TUNNEL_HEADERS[tunnel.link.type] ?? 0) + IP_HEADERS[peer?.family ?? "IPv4"] : 0;
  return { link, tunnel, peer, overhead, uplink: tunnel || handsOver ? linkTowards(machine, peer) : link };
}

/** One other node for each way in which this one carries packets to others. */
export const carriagesFrom = oncePerObject((machine: Machine, cluster): (Carriage & PodRange)[] => {
  const ranges = podRanges(cluster).filter(({ owner }) => owner.name !== machine.node.name);
  const distinct = uniqueBy(ranges, ({ ip }) => `${ip.family} ${linkTowards(machine, ip)?.name ?? ""}`);
  return distinct.map((range) => ({ ...range, ...carriageTo(machine, range.owner, range.ip) }));
});

export function tunnelText({ link, protocol, port }: Tunnel): string {
  if (protocol === "IPIP") return "IP protocol 4 (IPIP)";
  return port === undefined ? `the UDP port of ${link.name}` : `UDP ${port}`;
}

/** What each CNI may use, for nodes that were not read. */
const POSSIBLE_TRANSPORTS: Partial<Record<string, string>> = {
  flannel: "UDP 8472 for VXLAN, or UDP 51820 and 51821 for WireGuard",
  canal: "UDP 8472 for VXLAN",
  "calico-node": "UDP 4789 for VXLAN, or IP protocol 4 for IPIP and TCP 179 for BGP",
  cilium: "UDP 8472 for VXLAN, or UDP 6081 for Geneve",
  "kube-router": "TCP 179 for BGP, and IP protocol 4 for IPIP",
  "ovnkube-node": "UDP 6081 for Geneve",
  "kube-ovn-cni": "UDP 6081 for Geneve",
  "antrea-agent": "UDP 6081 for Geneve",
  sdn: "UDP 4789 for VXLAN",
  "weave-net": "TCP 6783, and UDP 6783 and 6784",
};

/** What the network between two nodes has to pass for `ip`, a pod's address on `to`. It is a noun phrase. */
export function whatMustPass(from: Node, to: Node, ip: IP, cluster: Snapshot): string {
  const machine = machineOf(from, cluster);
  const { tunnel } = machine ? carriageTo(machine, to, ip) : {};
  const agents = cniOn(from, cluster).names;
  if (tunnel) {
    const routing =
      tunnel.protocol === "IPIP" && !tunnel.link.name.startsWith("flannel") ? ", and TCP 179 for BGP" : "";
    return `${tunnelText(tunnel)} between the nodes' addresses${routing}`;
  }
  const ranges = [from, to].flatMap(
    (node) => ownRanges(node, cluster).find(({ family }) => family === ip.family) ?? [],
  );
  const [own, other] = ranges;
  const pods =
    own && other ? `between ${own.text} and ${other.text}` : `to and from the pods' own addresses, such as ${ip.text}`;
  const plain = `packets of every protocol and port ${pods}`;
  const possible = machine ? undefined : agents.map((name) => POSSIBLE_TRANSPORTS[name]).find(Boolean);
  return possible === undefined ? plain : `${possible}; without a tunnel, ${plain}`;
}
