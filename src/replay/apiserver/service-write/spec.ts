import { type Family, parseIP } from "../../../address/ip.ts";
import { newIP, type ServiceSpec } from "../../../resources/core/service-spec.ts";
import type { Server } from "./server.ts";

// Questions about a Service's spec that several stages of a write ask.

export const isHeadless = ({ clusterIPs }: ServiceSpec): boolean => clusterIPs?.[0] === "None";
export const hasNodePortType = ({ type }: ServiceSpec): boolean => type === "NodePort" || type === "LoadBalancer";

export function needsHealthCheck({ type, externalTrafficPolicy }: ServiceSpec): boolean {
  return type === "LoadBalancer" && externalTrafficPolicy === "Local";
}

export function allocatesNodePorts(spec: ServiceSpec): boolean {
  return hasNodePortType(spec) && spec.allocateLoadBalancerNodePorts !== false;
}

export function isExternallyReached(spec: ServiceSpec, { release }: Server): boolean {
  return hasNodePortType(spec) || (release.minor >= 29 && spec.type === "ClusterIP" && spec.externalIPs !== undefined);
}

/** The family of a ClusterIP, or of the placeholder for one that is yet to be allocated. */
export function familyOf(ip: string): Family | undefined {
  return (["IPv4", "IPv6"] as const).find((family) => ip === newIP(family)) ?? parseIP(ip)?.family;
}

/** Compares two values of a field. The order of list entries and of keys matters. */
export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function hasRepeats(values: readonly unknown[]): boolean {
  return new Set(values).size < values.length;
}
