// What the nodes that `--exec` has read add to the hop `nodes`: for one client's leg, and for a Service's verdict.
import { oncePerSnapshot } from "../../facts/fact.ts";
import { doorsOf, readMachines } from "../../facts/nodes/transport.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { groupBy, unique, uniqueBy } from "../../util/collections.ts";
import type { Delivery } from "../connection.ts";
import { type Fault, undecided, type Unknown } from "../fault.ts";
import { addressesOf, isOnPodNetwork, type Leg, type Port, stops } from "../leg.ts";
import type { End } from "./crossing.ts";
import { type OpenRule } from "./firewall.ts";
import { type Flow, type Passage, passagesOf, protocolOf } from "./passage.ts";
import { pastServiceRules } from "./service-rules.ts";

type Backend = End & { readonly port?: Port };

/** Backends that the nodes treat differently get a leg each. */
export function throughNodes(start: Leg, backends: readonly Backend[], cluster: Snapshot): Leg[] {
  const routed = start.proxyNode ? pastServiceRules(start, cluster) : [start];
  const unread: OpenRule | undefined = "code" in routed ? { ...routed, maySpareDirect: true } : undefined;
  const ofRules: Passage[] = unread && start.proxyNode ? [{ node: start.proxyNode, faults: [], gaps: [unread] }] : [];
  const ways = backends.map((backend) => {
    const flow = flowOf(start, backend);
    return { backend, hasFlow: flow !== undefined, passages: [...(flow ? passagesOf(flow, cluster) : []), ...ofRules] };
  });
  const alike = groupBy(ways, ({ passages }) =>
    JSON.stringify(
      passages.flatMap(({ faults, gaps }) => [
        ...faults.map(({ because }) => because),
        ...gaps.map(({ reason }) => reason),
      ]),
    ),
  );
  return ("code" in routed ? [start] : routed).flatMap((leg) =>
    alike.map((same) => {
      const passages = same.flatMap((way) => way.passages);
      const areNodesSeen = same[0].hasFlow && passages.every(({ gaps }) => gaps.length === 0);
      const { values = [], faults = [], objects } = leg.steps.nodes ?? {};
      const nodes = {
        objects,
        values: [...values, ...unique(passages.flatMap(valuesOf))],
        faults: [...uniqueBy(passages.flatMap(faultsOf), ({ because }) => because), ...faults],
        isUnseen: !areNodesSeen,
      };
      return { ...leg, steps: { ...leg.steps, nodes }, backends: same.map(({ backend }) => backend), areNodesSeen };
    }),
  );
}

/** Undefined if the backend's address is unknown, as that of a name outside the cluster is. */
function flowOf({ client, address, port, way, proxyNode }: Leg, backend: Backend): Flow | undefined {
  const ip = backend.ip ?? (way ? undefined : address);
  if (!ip) return undefined;
  const isToItself = client.pod !== undefined && client.pod === backend.pod;
  const masquerades = isToItself || (way?.entrance !== "ClusterIP" && !way?.keepsSource);
  return {
    from: {
      node: client.node,
      isPod: isOnPodNetwork(client),
      ip: addressesOf(client).find(({ family }) => family === ip.family),
    },
    // A pod's packets for its own address never leave it.
    to: { node: isToItself && !way ? undefined : backend.node, isPod: isOnPodNetwork(backend), ip },
    protocol: protocolOf(port),
    port: (backend.port ?? port)?.number,
    translation: proxyNode &&
      address &&
      port && { node: proxyNode, dialled: { ip: address, port: port.number }, masquerades },
  };
}

/** A read that has failed, or a rule that is not understood, leaves the answer open. What a node cannot offer does not. */
function leavesOpen(gap: Gap): boolean {
  return isReadFailure(gap) || gap.code === "unknown-fact";
}

function faultsOf({ node, faults, gaps }: Passage): (Fault | Unknown)[] {
  const open = gaps.filter(leavesOpen).map(({ reason, isOfOneRule, variesByPacket, maySpareDirect }: OpenRule) => ({
    ...undecided("backends", `what node ${node.name} does with it is unknown: ${reason}`),
    remedy: isOfOneRule ? `On ${node.name}, see whether that rule is meant for this connection.` : undefined,
    variesByPacket,
    maySpareDirect,
  }));
  return [...faults, ...open];
}

function valuesOf({ node, route, faults, gaps }: Passage): string[] {
  const unchecked = gaps
    .filter((gap) => !leavesOpen(gap))
    .map(({ reason }) => `not checked on ${node.name}: ${reason}`);
  return [...(route === undefined || faults.length > 0 ? [] : [`${node.name}'s route is ${route}`]), ...unchecked];
}

export interface InsideFaults {
  /** Set if it stops the clients on every node. */
  readonly forAll?: Fault;
  readonly forSome: readonly Fault[];
}

const NO_FAULTS: InsideFaults = { forSome: [] };

/** What a pod on each node that was read would meet on its way to one backend of a Service. */
export function insideFaults({ service, forwarding, target }: Delivery, cluster: Snapshot): InsideFaults {
  const {
    pod,
    address: { ip },
    port,
  } = target;
  const home = pod && nodeOf(pod, cluster);
  if (!ip || !home || readMachines(cluster).length === 0) return NO_FAULTS;
  const clusterIP = clusterIPs(service).find(({ family }) => family === ip.family);
  const dialled =
    clusterIP && forwarding.port?.port !== undefined ? { ip: clusterIP, port: forwarding.port.port } : undefined;
  const machines = readMachines(cluster).filter(({ node }) => !service.isInternallyLocal || node.name === home.name);
  const byClient = machines.flatMap((machine) => {
    const { node } = machine;
    const door = doorsOf(machine, cluster).find((each) => each.ip.family === ip.family && each.ip.text !== ip.text);
    if (!door) return [];
    const flow: Flow = {
      from: { node, ip: door.ip, isPod: true },
      to: { node: home, ip, isPod: !pod.hostNetwork },
      protocol: protocolOf(forwarding.port),
      port,
      translation: dialled && { node, dialled, masquerades: false },
    };
    return [passagesOf(flow, cluster)];
  });
  // Only the backend's own node can stop every client.
  const atHome = byClient.map((passages) => passages.at(-1)?.faults.find(stops));
  const stopsAll = machines.length === countReady(cluster) && !atHome.includes(undefined);
  const faults = byClient.flat().flatMap((passage) => passage.faults);
  return {
    forAll: stopsAll ? atHome[0] : undefined,
    // Where the ends learn of a smaller MTU, it does no harm.
    forSome: faults.map((fault) => (fault.rule === "node-mtu" ? { ...fault, effect: "doubt" } : fault)),
  };
}

const countReady = oncePerSnapshot((cluster) => cluster.all(Node).filter(isReadyMachine).length);
