// Under a Local traffic policy, a node sends connections only to its own backends.
import { holdsIP, parsedIPs } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { type BackendTarget, type Forwarding, knownForwardings } from "../../facts/services/forwarding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Absence } from "../../model/source.ts";
import { usedUnderClusterPolicy, usedUnderLocalPolicy } from "../../replay/kube-proxy/endpoints.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { getOrMake } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Connection, Entrance } from "../connection.ts";
import { blocks, type Fault, undecided, type Unknown } from "../fault.ts";

/** No proxy stands before a headless Service, so no policy applies to it. */
export function isLocal({ service, entrance }: Connection): boolean {
  if (entrance === "headless name") return false;
  return entrance === "ClusterIP" ? service.isInternallyLocal : service.isExternallyLocal;
}

/** The backends to which some client's connection can be sent. */
export function targetsInUse(connection: Connection, cluster: Snapshot): readonly BackendTarget[] {
  const { targets } = connection.forwarding;
  if (!isLocal(connection)) return usedUnderClusterPolicy(targets);
  const mayHaveNode = ({ nodeName = "" }: BackendTarget): boolean =>
    cluster.get(Node, nodeName) !== undefined || !cluster.provesAbsence(Node);
  const used = usedUnderLocalPolicy(targets.filter(mayHaveNode));
  // Clients use a ClusterIP or a node port on every node. Other traffic need not arrive at a node without a ready backend.
  const isOnEveryNode = connection.entrance === "ClusterIP" || connection.entrance === "node port";
  return isOnEveryNode ? used : usedUnderClusterPolicy(used);
}

/** What the policy does to some of the connection's clients. A forwarding without any backend is another fault. */
export function trafficPolicyFaults(connection: Connection, cluster: Snapshot): (Fault | Unknown)[] {
  if (!isLocal(connection)) return [];
  return [onSomeNodes(connection, cluster), onEveryNode(connection)].filter((fault) => fault !== undefined);
}

function onSomeNodes({ service, entrance, forwarding }: Connection, cluster: Snapshot): Fault | Unknown | undefined {
  // A load balancer's health check keeps traffic from the nodes without a backend. Nothing does that for the others.
  if (entrance === "load balancer") return undefined;
  const nodeGap = cluster.gap(Node);
  if (nodeGap) return undecided("policies", `its traffic policy is Local, and ${nodeGap.reason}`);
  const fault = nodesLeftOut(service, entrance, cluster);
  return fault?.nodes.some(lacksBackendIn(forwarding)) ? fault : undefined;
}

/** The nodes on which clients can run. */
export const readyNodes = oncePerSnapshot((cluster) => cluster.all(Node).filter(isReadyMachine));

function lacksBackendIn({ targets }: Forwarding): (node: Node) => boolean {
  const withBackend = new Set(targets.map(({ nodeName }) => nodeName));
  return ({ name }) => withBackend.size > 0 && !withBackend.has(name);
}

const nodesWithoutBackend = oncePerObject((service: Service, cluster): Node[] => {
  const tests = knownForwardings(service, cluster).map(lacksBackendIn);
  return readyNodes(cluster).filter((node) => tests.some((lacksBackend) => lacksBackend(node)));
});

export interface NodesLeftOut extends Fault {
  readonly nodes: readonly Node[];
}

/** All the ports of a Service share one fault for each entrance. */
const faultsByEntrance = oncePerObject<Service, Map<Entrance, NodesLeftOut | undefined>>(() => new Map());

/** For an entrance whose policy is Local: the Ready nodes that have no backend of their own for some port or family. */
export function nodesLeftOut(service: Service, entrance: Entrance, cluster: Snapshot): NodesLeftOut | undefined {
  return getOrMake(faultsByEntrance(service, cluster), entrance, () => findNodesLeftOut(service, entrance, cluster));
}

function findNodesLeftOut(service: Service, entrance: Entrance, cluster: Snapshot): NodesLeftOut | undefined {
  const externalIPs = parsedIPs(service.externalIPs);
  const hasEntrance = ({ addresses }: Node): boolean =>
    entrance !== "external IP" || externalIPs.some((ip) => holdsIP(addresses, ip));
  const nodes = nodesWithoutBackend(service, cluster).filter(hasEntrance);
  return nodes.length > 0 ? withoutLocalBackend(nodes, service, entrance, cluster) : undefined;
}

export function withoutLocalBackend(
  nodes: readonly Node[],
  service: Service,
  entrance: Entrance,
  cluster: Snapshot,
): NodesLeftOut {
  const isInternal = entrance === "ClusterIP";
  const names = listed(nodes.map(({ name }) => name));
  const policy = isInternal ? "internalTrafficPolicy" : "externalTrafficPolicy";
  const clients = isInternal ? `clients on ${names} get` : `its ${entrance} on ${names} gives`;
  const isReplayed = knownForwardings(service, cluster).some((forwarding) => forwarding.isReplayed);
  return blocks("policies", {
    rule: isInternal ? "service-local-policy" : undefined,
    because: `its ${policy} is Local, so ${clients} no answer for lack of a backend there`,
    remedy: `Unless that is intended, run a backend on every node, or set ${policy} to Cluster.`,
    restsOn: isReplayed ? absentLocalBackends(service) : undefined,
    nodes,
  });
}

/** Without EndpointSlices, only the pods show which nodes have a backend. */
function absentLocalBackends(service: Service): Absence {
  return { absenceOf: Pod, what: `a backend of ${qualifiedName(service)} on some nodes, which its Local policy needs` };
}

/** An endpoint that names no node is local to none, so the health check fails on every node. */
function onEveryNode({ service, entrance, forwarding: { targets } }: Connection): Fault | undefined {
  const hasBalancer = entrance === "load balancer" && Boolean(service.loadBalancer?.addresses.length);
  if (!hasBalancer && entrance !== "external IP") return undefined;
  if (targets.length === 0 || targets.some(({ nodeName }) => nodeName !== undefined)) return undefined;
  return blocks("policies", {
    because:
      "its external traffic policy is Local, and its endpoints name no node, so no client outside the cluster gets through",
    remedy: "Set externalTrafficPolicy to Cluster, or give each endpoint the nodeName of the node that it is on.",
  });
}
