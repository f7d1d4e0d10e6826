import { oncePerSnapshot } from "../../facts/fact.ts";
import { servicesWithNodePort } from "../../facts/services/service-allocations.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { DeclaredPort } from "../../resources/core/pod-ports.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service, type ServicePort } from "../../resources/core/service.ts";
import { indexBy, unique } from "../../util/collections.ts";
import type { Mention } from "./mentions.ts";
import { isIngressOrGateway, routePorts } from "./routes.ts";
import type { PortUse, Sighting } from "./types.ts";

type Ports = ReadonlySet<number>;

const podsWithHostPortsByNode = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => {
    const isForwardedTo = !pod.hostNetwork && !isFinished(pod) && pod.ports.declared.some(({ hostPort }) => hostPort);
    return isForwardedTo && pod.nodeName !== undefined ? [pod.nodeName] : [];
  }),
);

/** Adds to a holder those of the ports that it declares. */
export function withOwnPorts(holder: Sighting, ports: Ports, cluster: Snapshot): Sighting {
  const { kind, name, namespace } = holder.object;
  const pod = kind === Pod.kind ? cluster.get(Pod, name, namespace) : undefined;
  const service = kind === Service.kind ? cluster.get(Service, name, namespace) : undefined;
  const uses = [
    ...(pod?.ports.declared.map(containerPort) ?? []),
    ...(service?.ports.map(servicePort) ?? []),
    ...routePorts(holder.object, cluster),
  ];
  return { ...holder, ports: uses.filter(({ port }) => ports.has(port)) };
}

function containerPort({ number = 0, protocol, name, container }: DeclaredPort): PortUse {
  return { port: number, protocol, name, container };
}

function servicePort({ port = 0, protocol, name, targetName, targetNumber = port }: ServicePort): PortUse {
  return { port, protocol, name: name || undefined, target: targetName ?? String(targetNumber) };
}

/** The Services and pods to which a node passes these ports on, if one of the holders shows that it is a node's address. */
export function forwardedTo(
  holders: readonly Sighting[],
  ports: Ports,
  cluster: Snapshot,
): Omit<Mention, "addresses">[] {
  const nodeNames = unique(holders.flatMap(nodeWithAddress));
  if (nodeNames.length === 0) return [];
  const services = unique([...ports].flatMap((port) => servicesWithNodePort(port, cluster)));
  const pods = nodeNames.flatMap((name) => podsWithHostPortsByNode(cluster).get(name) ?? []);
  return [
    ...services.map((service) => ({ object: refTo(service), role: "node port", ports: nodePorts(service, ports) })),
    ...pods.map((pod) => ({ object: refTo(pod), role: "host port", ports: hostPorts(pod, ports) })),
  ].filter((mention) => mention.ports.length > 0);
}

function nodeWithAddress({ role, object, node }: Sighting): string[] {
  if (role === "InternalIP" || role === "ExternalIP") return [object.name];
  return role === "hostNetwork" && node !== undefined ? [node] : [];
}

function nodePorts(service: Service, wanted: Ports): PortUse[] {
  return service.nodePorts
    .filter((port) => wanted.has(port))
    .flatMap((port): PortUse[] => {
      const served = service.ports.filter(({ nodePort }) => nodePort === port);
      // The one node port that belongs to none of its ports is that of the load balancer's health check.
      if (served.length === 0) return [{ port, protocol: "TCP", name: "healthCheckNodePort" }];
      return served.map((each) => ({ ...servicePort(each), port, target: String(each.port) }));
    });
}

function hostPorts(pod: Pod, wanted: Ports): PortUse[] {
  return pod.ports.declared
    .map((each) => ({ ...containerPort(each), port: each.hostPort ?? 0, target: String(each.number) }))
    .filter(({ port }) => wanted.has(port));
}

/** The wanted ports that no holder declares, such as those from which clients connect. */
export function undeclaredPorts(ports: readonly number[], holders: readonly Sighting[]): number[] {
  const declared = new Set(holders.flatMap((holder) => holder.ports ?? []).map(({ port }) => port));
  return ports.filter((port) => !declared.has(port));
}

/** Leaves out the pods, Services, Ingresses and Gateways that share the address, but have none of the ports. */
export function onlyWithPorts(holders: readonly Sighting[]): Sighting[] {
  const canShare = ({ object }: Sighting): boolean =>
    object.kind === Pod.kind || object.kind === Service.kind || isIngressOrGateway(object);
  return holders.filter((holder) => !canShare(holder) || (holder.ports ?? []).length > 0);
}
