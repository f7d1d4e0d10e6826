import { type IP, parsedIPs } from "../../address/ip.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { clusterIPs } from "../apiserver/service-families.ts";
import { servesPort } from "./endpoints.ts";

// Where the controller of v1 Endpoints differs from that of EndpointSlices (endpoints_controller.go).

/** It began to look at sidecars' ports one release earlier (kubernetes/kubernetes#127976). */
export const ENDPOINTS_READ_SIDECARS_FROM = 32;

/** It writes only the Service's first family. */
export function legacyFamily(service: Service): string | undefined {
  return service.ipFamilies[0] ?? clusterIPs(service)[0]?.family;
}

/** Where an old headless Service has no family, it takes the pod's first IP. */
export function legacyBackendIPs(service: Service, pod: Pod): IP[] {
  const ips = parsedIPs(podAddresses(pod));
  const family = legacyFamily(service) ?? ips[0]?.family;
  return ips.filter((ip) => ip.family === family).slice(0, 1);
}

/** It leaves out a pod that has none of the Service's target ports, where a slice would list it without ports. */
export function hasAnyTargetPort(service: Service, pod: Pod, readsSidecars: boolean): boolean {
  return service.ports.length === 0 || service.ports.some((port) => servesPort(pod, port, readsSidecars));
}
