import type { IP } from "../../address/ip.ts";
import type { DeclaredPort } from "../../resources/core/pod-ports.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { clusterIPs } from "../apiserver/service-families.ts";

/** The families for which the controller keeps slices. Services from before dual stack do not list them. */
export function sliceFamilies(service: Service): readonly string[] {
  if (service.ipFamilies.length > 0) return service.ipFamilies;
  const [clusterIP] = clusterIPs(service);
  return clusterIP ? [clusterIP.family] : ["IPv4", "IPv6"];
}

export function selects({ selector }: Pick<Service, "selector">, { labels }: Pick<Pod, "labels">): boolean {
  return selector !== undefined && Object.entries(selector).every(([key, value]) => labels[key] === value);
}

/** Whether the controller offers a selected pod as ready, provided that it has an address to offer. */
export function isReadyBackend(service: Pick<Service, "publishesNotReady">, pod: Pod, nodeExists: boolean): boolean {
  if (isFinished(pod)) return false;
  return service.publishesNotReady || (pod.isReady && !pod.isTerminating && nodeExists);
}

/** A pod's address in each family of the Service. Where it has none, the controller silently leaves it out. */
export function backendIPs(service: Service, pod: Pod): IP[] {
  return sliceFamilies(service)
    .map((family) => podAddresses(pod).find(({ ip }) => ip?.family === family)?.ip)
    .filter((ip) => ip !== undefined);
}

/** The first release whose EndpointSlice controller looks at sidecars' ports (kubernetes/kubernetes#128850). */
export const SLICES_READ_SIDECARS_FROM = 33;

/** The first port of the pod that has a named target port's name and protocol. Sidecars' ports come last. */
export function namedPortOn(pod: Pod, { targetName, protocol }: ServicePort): DeclaredPort | undefined {
  if (targetName === undefined) return undefined;
  return pod.ports.declared.find((named) => named.name === targetName && named.protocol === protocol);
}

/** The number to which a Service's port leads on this pod. */
export function targetOn(pod: Pod, port: ServicePort): number | undefined {
  return port.targetName === undefined ? (port.targetNumber ?? port.port) : namedPortOn(pod, port)?.number;
}

export function isOnlyOnSidecar(pod: Pod, port: ServicePort): boolean {
  return namedPortOn(pod, port)?.isOfSidecar ?? false;
}

/** A named target port needs a container port of that name and protocol. Without one the pod stays, less that port. */
export function servesPort(pod: Pod, port: ServicePort, readsSidecars: boolean): boolean {
  if (port.targetName === undefined) return true;
  return namedPortOn(pod, port) !== undefined && (readsSidecars || !isOnlyOnSidecar(pod, port));
}

/** The pod's port that a Service's port leads to, if it has one. */
export function targetPortOn(pod: Pod, port: ServicePort, readsSidecars: boolean): number | undefined {
  if (port.targetName === undefined) return port.targetNumber ?? port.port;
  return servesPort(pod, port, readsSidecars) ? namedPortOn(pod, port)?.number : undefined;
}
