// What is wrong inside a node for any pod, rather than for one connection. Rules and verdicts use it.
import { CIDRMap } from "../../address/cidr-map.ts";
import { type Family, fromNumber, type IP, parsedIPs } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { proxyOn } from "../../facts/nodes/agents.ts";
import {
  addressIn,
  carriagesFrom,
  doorsOf,
  linkTowards,
  type Machine,
  ownDataPath,
  type PodRange,
  podRanges,
  underlayAddress,
} from "../../facts/nodes/transport.ts";
import { podsOnNode } from "../../facts/pods/on-node.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import type { Packet } from "../../replay/kernel/packet.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { isReadyMachine, KUBELET_PORT, Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { indexBy, present, spreadSample, unique, uniqueBy } from "../../util/collections.ts";
import { firewallFault, type FirewallFault } from "./firewall.ts";
import { bridgeBypass, forwardingOff, oversizedPods, type SettingFault, strictReversePath } from "./kernel-settings.ts";
import { tunnelFaults } from "./passage.ts";
import { type Destination, routeFault, type RouteFault } from "./routes.ts";

/** What one kind of check has found on a node, and why it may have missed more. */
export interface Survey<T> {
  readonly faults: readonly T[];
  readonly gap?: Gap;
}

function surveyOf<T extends { readonly because: string }>(outcomes: readonly (T | Gap | undefined)[]): Survey<T> {
  const found = present(outcomes);
  const faults = found.filter((each): each is T => "because" in each);
  return { faults: uniqueBy(faults, ({ because }) => because), gap: found.find((each): each is Gap => "code" in each) };
}

const rangesByAddress = oncePerSnapshot((cluster) => {
  const ranges = new CIDRMap<PodRange>();
  for (const range of podRanges(cluster)) ranges.set(range.cidr, range);
  return ranges;
});

/** The routes to the pods of other nodes, to its own, and to the Services. */
export const surveyRoutes = oncePerObject((machine: Machine, cluster): Survey<RouteFault> => {
  const { node, network } = machine;
  const toPods = (owner: Node, ip: IP): Destination => ({ ip, owner, what: `the pods of ${owner.name}`, isPod: true });
  // A route for a part of a range would not show at the address that stands for all of it.
  const parts = network.routes.flatMap(({ cidr }) =>
    rangesByAddress(cluster)
      .around(cidr)
      .map(({ owner }) => ({ owner, ip: addressIn(cidr) })),
  );
  const ofOthers = [...podRanges(cluster), ...parts].filter(({ owner }) => owner.name !== node.name);
  const running = podsOnNode(node, cluster).filter((pod) => !pod.hostNetwork && pod.isReady && !pod.isTerminating);
  const ofOwn = running.flatMap((pod) =>
    parsedIPs(pod.podIPs).map((ip): Destination => ({
      ip,
      owner: node,
      pod,
      what: `pod ${qualifiedName(pod)}`,
      isPod: true,
    })),
  );
  const families = unique(podRanges(cluster).map(({ cidr }) => cidr.family));
  const ofServices = (serviceRanges(cluster)?.ranges ?? [])
    .filter(({ family }) => families.includes(family) && proxyOn(node, cluster).names.length > 0)
    .map(({ family, first }): Destination => ({
      ip: fromNumber(family, first + 1n),
      what: "the Services",
      isPod: false,
      isService: true,
    }));

  const sourceOf = ({ family }: IP): IP | undefined =>
    doorsOf(machine, cluster).find(({ ip }) => ip.family === family)?.ip;
  const outcomes = [...ofOthers.map(({ owner, ip }) => ({ ...toPods(owner, ip), source: sourceOf(ip) })), ...ofOwn].map(
    (to) => routeFault(machine, to, cluster),
  );
  // Only the node's own programs need a route for a Service, and most nodes have none of a second family.
  const forServices = ofServices
    .map((to) => routeFault(machine, to, cluster))
    .filter((each) => each && "kind" in each && each.kind !== "missing");
  return surveyOf([...outcomes, ...forServices]);
});

/** Where another data path may carry the pods' packets, what would stop them in the kernel proves nothing. */
function unlessBypassed<T extends object>(
  outcome: T | undefined,
  machine: Machine,
  cluster: Snapshot,
): T | Gap | undefined {
  const agent = outcome && ownDataPath(machine, cluster);
  return agent === undefined ? outcome : bypassGap(agent);
}

export function bypassGap(agent: string): Gap {
  return {
    code: "not-applicable",
    reason: `${agent} can forward the pods' packets past the kernel's settings and chains`,
  };
}

function familiesWithPods(machine: Machine, cluster: Snapshot): Family[] {
  return unique(doorsOf(machine, cluster).map(({ ip }) => ip.family));
}

export const surveyForwarding = oncePerObject((machine: Machine, cluster): Survey<SettingFault> => {
  const usesNetfilter = proxyOn(machine.node, cluster).names.length > 0;
  const outcomes = familiesWithPods(machine, cluster).flatMap((family) => {
    const doors = doorsOf(machine, cluster).filter(({ ip }) => ip.family === family);
    const ways = carriagesFrom(machine, cluster).filter(({ ip }) => ip.family === family);
    const off = forwardingOff(machine, family, present([...ways, ...doors].map(({ link }) => link)));
    return [off, ...doors.map(({ link }) => (usesNetfilter ? bridgeBypass(machine, link, family) : undefined))];
  });
  return surveyOf([
    ...outcomes.map((each) => unlessBypassed(each, machine, cluster)),
    strictReversePath(machine, cluster),
  ]);
});

export const surveyMTU = oncePerObject((machine: Machine, cluster): Survey<SettingFault> => {
  const [largest] = doorsOf(machine, cluster).toSorted((a, b) => b.link.mtu - a.link.mtu);
  // The MTU of an interface that a wrong route leads into says nothing.
  const hasWrongRoute = (owner: Node, ip: IP): boolean =>
    "because" in (routeFault(machine, { ip, owner, what: "", isPod: true }, cluster) ?? {});
  const ways = carriagesFrom(machine, cluster).filter(({ owner, ip }) => !hasWrongRoute(owner, ip));
  return surveyOf(ways.map((way) => largest && oversizedPods(machine, largest.link, way, way.ip.family, cluster)));
});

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

/** Enough for the ports of a node's pods, and few enough for a thousand nodes. */
const MAX_PACKETS = 50;
const MAX_PEERS = 3;

/** The Services' backends on a node, or else a common port of one of its pods. */
function servedOn(node: Node, fallback: IP, cluster: Snapshot): Omit<Served, "nodeName">[] {
  const ofNode = new Set(node.addresses.map(({ text }) => text));
  const all = (servedByNode(cluster).get(node.name) ?? []).filter(
    ({ destination: { family, text } }) => family === fallback.family && !ofNode.has(text),
  );
  return all.length > 0 ? spreadSample(all, MAX_PACKETS) : [{ destination: fallback, port: 80, protocol: "TCP" }];
}

export const surveyFirewall = oncePerObject((machine: Machine, cluster): Survey<FirewallFault> => {
  const { node } = machine;
  const stops = (packet: Packet, what: string): FirewallFault | Gap | undefined =>
    firewallFault(node, packet, what, cluster);
  const forwards = (source: IP, to: Omit<Served, "nodeName">, what: string): FirewallFault | Gap | undefined => {
    const [inLink, outLink] = [source, to.destination].map((ip) => linkTowards(machine, ip)?.name);
    // A pod that has just gone, or a wrong route, leaves the packet no interface.
    if (inLink === undefined || outLink === undefined || inLink === outLink) return undefined;
    return unlessBypassed(
      stops({ ...to, path: "forward", source, inLink, outLink, isMarked: false }, what),
      machine,
      cluster,
    );
  };

  const ofWays = carriagesFrom(machine, cluster).flatMap((way) => {
    const { owner, ip } = way;
    const door = doorsOf(machine, cluster).find((each) => each.ip.family === ip.family);
    const theirs = servedOn(owner, ip, cluster);
    const inward = door
      ? servedOn(node, door.ip, cluster).map((to) =>
          forwards(theirs[0]?.destination ?? ip, to, "the packets for its pods"),
        )
      : [];
    const outward = door ? theirs.map((to) => forwards(door.ip, to, "its pods' packets for other nodes")) : [];
    return [...inward, ...outward, ...tunnelFaults(machine, way, cluster)];
  });
  // Without another node, the pods still have to reach each other.
  const [first, ...others] = doorsOf(machine, cluster);
  const second = others.find(({ ip }) => ip.family === first?.ip.family);
  const within =
    first && second && ofWays.length === 0
      ? servedOn(node, first.ip, cluster).map((to) => forwards(second.ip, to, "the packets between its pods"))
      : [];
  return surveyOf([...ofWays, ...within, closedKubelet(machine, cluster)]);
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
