// Which port of a Service a client has dialled, and the usual slips if it is none of them.
import { type IP, parsedIPs, parseIP } from "../../address/ip.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { knownForwardings } from "../../facts/services/forwarding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { AskedPort } from "../../model/trace.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import type { Node } from "../../resources/core/node.ts";
import { Service, type ServicePort } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { flatMap, indexBy } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import type { Entrance } from "../connection.ts";
import { blocks, type Fault, type FaultWording, undecided } from "../fault.ts";
import { type Leg, withStep } from "../leg.ts";
import { portText } from "../wording.ts";
import { atService, throughPort } from "./for-client.ts";
import { connectionsTo } from "./index.ts";
import { sharedClusterIP, sharedNodePort, sharedOutsideAddress } from "./shared-addresses.ts";

/** A Service, and the way by which a client comes to it. */
export interface Door {
  readonly service: Service;
  readonly entrance: Entrance;
}

const doorsByAddress = oncePerSnapshot((cluster) => {
  const doors = cluster.all(Service).flatMap((service) => {
    const at = (entrance: Entrance, addresses: readonly string[]): (Door & { address: string })[] =>
      addresses.map((text) => ({ service, entrance, address: parseIP(text)?.text ?? text.toLowerCase() }));
    const externalIPs = parsedIPs(service.externalIPs).map(({ text }) => text);
    return [...at("load balancer", service.loadBalancer?.addresses ?? []), ...at("external IP", externalIPs)];
  });
  return indexBy(doors, ({ address }) => [address]);
});

/** The Services that have this external IP, or this IP or host name of a load balancer. */
export function outerDoorsAt(address: string, cluster: Snapshot): readonly Door[] {
  return doorsByAddress(cluster).get(address) ?? [];
}

/** The ports of a Service that the client has asked for. A number without a protocol is TCP. */
export function portsAsked({ service, entrance }: Door, { number, name, protocol }: AskedPort): ServicePort[] {
  return service.ports.filter((port) => {
    const own = entrance === "node port" ? port.nodePort : port.port;
    if (number !== undefined) return own === number && port.protocol === (protocol ?? "TCP");
    return own !== undefined && port.name === (name ?? port.name) && port.protocol === (protocol ?? port.protocol);
  });
}

/** Takes a leg into whichever of these Services has the port. They all have the address that was dialled. */
export function throughDoors(
  leg: Leg,
  doors: readonly Door[],
  asked: AskedPort,
  cluster: Snapshot,
  dialledNode?: Node,
): Leg[] {
  const open = flatMap(doors, (door) => portsAsked(door, asked).map((port) => ({ door, port })));
  if (open.length === 0) return doors.slice(0, 1).map((door) => atClosedDoor(leg, door, asked, cluster));
  return flatMap(open, ({ door, port }) => {
    const { service, entrance } = door;
    const isShared = open.some((other) => other.door.service !== service && isSamePort(other.port, port, entrance));
    const number = (entrance === "node port" ? port.nodePort : port.port) ?? 0;
    const dialled = { ...leg, service, port: { number, protocol: port.protocol } };
    const start = isShared ? withStep(dialled, "service", { faults: [sharedDoor(door, cluster)] }) : dialled;
    return intoPort(start, door, port, cluster, dialledNode);
  });
}

function isSamePort(a: ServicePort, b: ServicePort, entrance: Entrance): boolean {
  return a.protocol === b.protocol && (entrance === "node port" ? a.nodePort === b.nodePort : a.port === b.port);
}

/** One of the holders gets the connection, and the objects do not show which. */
function sharedDoor({ service, entrance }: Door, cluster: Snapshot): Fault | undefined {
  const ofOuterAddress = entrance === "node port" ? sharedNodePort : sharedOutsideAddress;
  const fault = (entrance === "ClusterIP" ? sharedClusterIP : ofOuterAddress)(service, cluster);
  return fault && { ...fault, because: atService(service, fault, cluster).because, effect: "threatens" };
}

function intoPort(leg: Leg, door: Door, port: ServicePort, cluster: Snapshot, dialledNode?: Node): Leg[] {
  const { service, entrance } = door;
  const connections = connectionsTo(service, cluster);
  if ("because" in connections) return [stoppedAt(leg, service, atService(service, connections, cluster))];
  const forwardings = knownForwardings(service, cluster).filter(
    (each) => each.port === port && each.family === (leg.address?.family ?? each.family),
  );
  if (forwardings.length === 0) return [stoppedAt(leg, service, withoutFamily(service, leg.address))];
  return flatMap(forwardings, (forwarding) =>
    throughPort(leg, { service, entrance, forwarding }, cluster, dialledNode),
  );
}

export function stoppedAt(leg: Leg, service: Service, fault: ReturnType<typeof atService>): Leg {
  const step = { values: [qualifiedName(service)], objects: [service], faults: [fault] };
  return withStep({ ...leg, service }, "service", step);
}

function withoutFamily(service: Service, address: IP | undefined): ReturnType<typeof atService> {
  const name = `Service ${qualifiedName(service)}`;
  const family = address?.family ?? "";
  if (!address || clusterIPs(service).some((ip) => ip.family === family)) {
    return undecided("backends", `the input does not show the ${family} backends of ${name}`);
  }
  return blocks("addresses", {
    because: `${name} has no ClusterIP in ${family}, so no node takes its connections at ${address.text}`,
    remedy: "Dial an address of its own family, or set its ipFamilyPolicy to PreferDualStack.",
  });
}

function atClosedDoor(leg: Leg, door: Door, asked: AskedPort, cluster: Snapshot): Leg {
  const { service } = door;
  if (service.ports.length === 0) {
    return stoppedAt(leg, service, undecided("addresses", `the input shows no port of ${qualifiedName(service)}`));
  }
  return stoppedAt(leg, service, blocks("addresses", slipAt(service, asked, cluster)));
}

/** Says what the port is that the client took for the Service's. */
export function slipAt(
  service: Service,
  { number, name, protocol = "TCP" }: AskedPort,
  cluster: Snapshot,
): FaultWording {
  const who = `Service ${qualifiedName(service)}`;
  const own = ({ port, protocol }: ServicePort): string => portText(port, protocol);
  const dialled = number === undefined ? undefined : portText(number, protocol);
  const lacks = `${who} has no ${dialled ? `port ${dialled}` : name ? `port named ${quoted(name)}` : `${protocol} port`}`;

  const inOtherProtocol = service.ports.find(({ port }) => port === number);
  if (inOtherProtocol) {
    return {
      because: `${lacks}: its port ${String(number)} is for ${inOtherProtocol.protocol}, and not for ${protocol}`,
      remedy: `Connect by ${inOtherProtocol.protocol}, or add a port for ${protocol} to the Service.`,
    };
  }
  const ofNodePort = dialled && service.ports.find(({ nodePort }) => nodePort === number);
  if (ofNodePort) {
    return {
      because: `${lacks}: that is its node port, which is open only at the addresses of the nodes`,
      remedy: `Dial port ${own(ofNodePort)} at this address, or port ${dialled} at the address of a node.`,
    };
  }
  const ofTarget = dialled && service.ports.find((port) => targetNumbers(service, port, cluster).includes(number));
  if (ofTarget) {
    return {
      because: `${lacks}: that is its target port, which is open only at the addresses of its pods`,
      remedy: `Dial port ${own(ofTarget)}, which the Service sends on to ${dialled}.`,
    };
  }
  const ports = service.ports.map((port) => (name && port.name ? `${port.name}=${own(port)}` : own(port)));
  return { because: `${lacks}, only ${listed(ports)}`, remedy: "Dial a port that it has, or add this one to it." };
}

/** The numbers to which a Service's port leads. A target port that is a name has its number only in the endpoints. */
export function targetNumbers(service: Service, port: ServicePort, cluster: Snapshot): (number | undefined)[] {
  if (port.targetName === undefined) return [port.targetNumber ?? port.port];
  const forwardings = knownForwardings(service, cluster).filter((each) => each.port === port);
  return forwardings.flatMap(({ targets }) => targets.map((target) => target.port));
}
