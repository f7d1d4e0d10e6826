// Tries a node's filter chains with typical packets: those of its pods, of its tunnel, and for its kubelet.
import { holdsIP, type IP } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import {
  carriagesFrom,
  doorsOf,
  linkTowards,
  type Machine,
  type PodRange,
  podRanges,
  readMachines,
  underlayAddress,
} from "../../facts/nodes/transport.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import type { Packet } from "../../replay/kernel/packet.ts";
import { replyTo } from "../../replay/kernel/packet.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { isReadyMachine, KUBELET_PORT, Node } from "../../resources/core/node.ts";
import { indexBy, type NonEmpty, spreadSample, unique } from "../../util/collections.ts";
import { firewallFault, type FirewallFault } from "./firewall.ts";
import { tunnelFaults } from "./passage.ts";
import { type Survey, surveyOf, unlessBypassed } from "./sweep.ts";

/** A pod's address, with a port at which it serves. */
type Served = Pick<Packet, "destination" | "port" | "protocol"> & { readonly nodeName: string };

const servedByNode = oncePerSnapshot((cluster) => {
  const endpoints = cluster.all(EndpointSlice).flatMap((slice) => slice.endpoints.filter(({ isReady }) => isReady));
  const served = endpoints.flatMap(({ address: { ip }, ports = [], nodeName = "" }) =>
    ports.flatMap(({ number, protocol }): Served[] => {
      const isKnown = protocol === "TCP" || protocol === "UDP" || protocol === "SCTP";
      return ip && number !== undefined && isKnown ? [{ destination: ip, port: number, protocol, nodeName }] : [];
    }),
  );
  return indexBy(served, ({ nodeName }) => [nodeName]);
});

const MAX_PEERS = 3;
/** How many ports and other nodes are tried, for all nodes together and for each of them. */
const MAX_TRIES = 10_000;
const MAX_TRIES_OF_NODE = 50;

function triesPerNode(cluster: Snapshot): number {
  return Math.min(MAX_TRIES_OF_NODE, Math.ceil(MAX_TRIES / readMachines(cluster).length));
}

type Target = Omit<Served, "nodeName">;

/** The Services' backends on a node, or else a common port at an address of its range. */
function servedOn(node: Node, fallback: IP, cluster: Snapshot): NonEmpty<Target> {
  const isOfPod = ({ destination }: Served): boolean =>
    destination.family === fallback.family && !holdsIP(node.addresses, destination);
  const [first, ...others] = spreadSample(
    (servedByNode(cluster).get(node.name) ?? []).filter(isOfPod),
    triesPerNode(cluster),
  );
  return first ? [first, ...others] : [{ destination: fallback, port: 80, protocol: "TCP" }];
}

interface Try {
  readonly source: IP;
  readonly target: Target;
  /** Such packets, in a sentence. */
  readonly what: string;
}

/** Each port is tried with one other node, and each other node with one port. */
function triesThrough(machine: Machine, cluster: Snapshot): Try[] {
  const { node } = machine;
  const doors = doorsOf(machine, cluster);
  const between = ({ owner, ip }: PodRange, portCount: number): Try[] => {
    const door = doors.find((each) => each.ip.family === ip.family);
    if (!door) return [];
    const [own, theirs] = [servedOn(node, door.ip, cluster), servedOn(owner, ip, cluster)];
    return [
      ...own
        .slice(0, portCount)
        .map((target) => ({ source: theirs[0].destination, target, what: "the packets for its pods" })),
      ...theirs
        .slice(0, portCount)
        .map((target) => ({ source: door.ip, target, what: "its pods' packets for other nodes" })),
    ];
  };
  const others = podRanges(cluster).filter(({ owner }) => owner.name !== node.name);
  const across = [
    ...carriagesFrom(machine, cluster).flatMap((range) => between(range, Infinity)),
    ...spreadSample(others, triesPerNode(cluster)).flatMap((range) => between(range, 1)),
  ];
  // Without another node, the pods still have to reach each other.
  const [first, ...rest] = doors;
  const second = rest.find(({ ip }) => ip.family === first?.ip.family);
  if (across.length > 0 || !first || !second) return across;
  return servedOn(node, first.ip, cluster).map((target) => ({
    source: second.ip,
    target,
    what: "the packets between its pods",
  }));
}

export const surveyFirewall = oncePerObject((machine: Machine, cluster): Survey<FirewallFault> => {
  const requests = triesThrough(machine, cluster).flatMap(({ source, target, what }) => {
    const [inLink, outLink] = [source, target.destination].map((ip) => linkTowards(machine, ip)?.name);
    // A pod that has just gone, or a wrong route, leaves the packet no interface.
    if (inLink === undefined || outLink === undefined || inLink === outLink) return [];
    const packet: Packet = { ...target, path: "forward", source, inLink, outLink, isMarked: false };
    return { packet, what };
  });
  const replies = requests.map(({ packet, what }) => ({ packet: replyTo(packet), what: `the replies to ${what}` }));
  const forwarded = [...requests, ...replies].map(
    ({ packet, what }) => packet && firewallFault(machine.node, packet, what, cluster),
  );
  return surveyOf([
    ...forwarded.map((outcome) => unlessBypassed(outcome, machine, cluster)),
    ...carriagesFrom(machine, cluster).flatMap((carriage) => tunnelFaults(machine, carriage, cluster)),
    closedKubelet(machine, cluster),
  ]);
});

const peersOfKubelets = oncePerSnapshot((cluster) => {
  const nodes = cluster.all(Node).filter(isReadyMachine);
  const ofControlPlane = nodes.filter(({ labels }) => labels["node-role.kubernetes.io/control-plane"] !== undefined);
  return unique([...ofControlPlane.slice(0, MAX_PEERS), ...spreadSample(nodes, MAX_PEERS)]);
});

/** A port that is open only to some nodes has been narrowed on purpose. */
function closedKubelet(machine: Machine, cluster: Snapshot): FirewallFault | Gap | undefined {
  const { node } = machine;
  const destination = underlayAddress(node, "IPv4");
  const outcomes = peersOfKubelets(cluster).flatMap((peer) => {
    const source = underlayAddress(peer, "IPv4");
    if (peer.name === node.name || !destination || source?.family !== destination.family) return [];
    const packet: Packet = {
      path: "input",
      protocol: "TCP",
      port: KUBELET_PORT,
      source,
      destination,
      inLink: linkTowards(machine, source)?.name,
    };
    return [firewallFault(node, packet, `the other nodes' packets for its kubelet (TCP ${KUBELET_PORT})`, cluster)];
  });
  return outcomes.includes(undefined) ? undefined : (outcomes.find((each) => each && "code" in each) ?? outcomes[0]);
}
