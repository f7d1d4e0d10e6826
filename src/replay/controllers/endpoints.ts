import { type IP, parsedIPs } from "../../address/ip.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { clusterIPs } from "../apiserver/service-families.ts";

/** The families for which the controller keeps slices. Services from before dual stack do not list them. */
export function sliceFamilies(service: Service): readonly string[] {
  if (service.ipFamilies.length > 0) return service.ipFamilies;
  const [clusterIP] = clusterIPs(service);
  return clusterIP ? [clusterIP.family] : ["IPv4", "IPv6"];
}

export function selects({ selector }: Service, { labels }: Pod): boolean {
  return selector !== undefined && Object.entries(selector).every(([key, value]) => labels[key] === value);
}

/** Whether the controller offers a selected pod as ready, provided that it has an address to offer. */
export function isReadyBackend(service: Service, pod: Pod, nodeExists: boolean): boolean {
  if (isFinished(pod)) return false;
  return service.publishesNotReady || (pod.isReady && !pod.isTerminating && nodeExists);
}

/** A pod's address in each family of the Service. Where it has none, the controller silently leaves it out. */
export function backendIPs(service: Service, pod: Pod): IP[] {
  const ips = parsedIPs(podAddresses(pod));
  return sliceFamilies(service).flatMap((family) => ips.find((ip) => ip.family === family) ?? []);
}

/** A named target port needs a container port of that name and protocol. Without one the pod stays, less that port. */
export function servesPort(pod: Pod, { targetName, protocol }: ServicePort): boolean {
  return (
    targetName === undefined || pod.namedPorts.some((port) => port.name === targetName && port.protocol === protocol)
  );
}

/** The pod's port that a Service's port leads to, if it has one. */
export function targetPortOn(pod: Pod, { port, protocol, targetName, targetNumber }: ServicePort): number | undefined {
  if (targetName === undefined) return targetNumber ?? port;
  return pod.namedPorts.find((named) => named.name === targetName && named.protocol === protocol)?.number;
}
