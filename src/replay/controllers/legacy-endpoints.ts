import { type IP, parsedIPs } from "../../address/ip.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { clusterIPs } from "../apiserver/service-families.ts";
import { servesPort } from "./endpoints.ts";

// Where the controller of v1 Endpoints differs from that of EndpointSlices (endpoints_controller.go).

/** It writes only the Service's first family. Where an old headless Service has none, it takes the pod's first IP. */
export function legacyBackendIPs(service: Service, pod: Pod): IP[] {
  const ips = parsedIPs(podAddresses(pod));
  const family = service.ipFamilies[0] ?? clusterIPs(service)[0]?.family ?? ips[0]?.family;
  return ips.filter((ip) => ip.family === family).slice(0, 1);
}

/** It leaves out a pod that has none of the Service's target ports, where a slice would list it without ports. */
export function hasAnyTargetPort(service: Service, pod: Pod): boolean {
  return service.ports.length === 0 || service.ports.some((port) => servesPort(pod, port));
}
