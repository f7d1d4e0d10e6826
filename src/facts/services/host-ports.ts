import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { servicesWithNodePort } from "./service-allocations.ts";

/** The apiserver's default. A cluster can have another range, which no API shows. */
const USUAL_NODE_PORTS = { first: 30000, last: 32767 };

export function isUsualNodePort(port: number): boolean {
  return port >= USUAL_NODE_PORTS.first && port <= USUAL_NODE_PORTS.last;
}

export function mayClashWithNodePort({ ports }: Pod): boolean {
  return ports.declared.some(({ hostPort = 0 }) => isUsualNodePort(hostPort));
}

/** The Services whose node ports the pod has as host ports. A port is given as `30080/TCP`. */
export function hostPortClashes({ ports }: Pod, cluster: Snapshot): { port: string; service: Service }[] {
  return ports.declared.flatMap(({ hostPort, protocol }) => {
    if (hostPort === undefined) return [];
    const clashing = servicesWithNodePort(hostPort, cluster).filter((service) =>
      protocolsAt(hostPort, service).includes(protocol),
    );
    return clashing.map((service) => ({ port: `${hostPort}/${protocol}`, service }));
  });
}

/** A node port that none of the Service's ports has is that of its health check. */
function protocolsAt(nodePort: number, { ports }: Service): string[] {
  const using = ports.filter((port) => port.nodePort === nodePort);
  return using.length > 0 ? using.map(({ protocol }) => protocol) : ["TCP"];
}
