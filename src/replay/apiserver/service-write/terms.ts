import type { CIDR } from "../../../address/cidr.ts";
import { type Family, parseIP } from "../../../address/ip.ts";
import type { Release } from "../../../model/release.ts";
import { newIP, type ServiceSpec } from "../../../model/service-spec.ts";

/** The apiserver that a change is sent to, and what other Services have taken there. */
export interface Server {
  readonly release: Required<Release>;
  /** Primary first. */
  readonly families: readonly [Family, ...Family[]];
  /** Absent if they are not known. */
  readonly ranges?: readonly CIDR[];
  readonly holderOf: (ipOrNodePort: string) => string | undefined;
}

export class Refusal extends Error {
  readonly wayRound: string;

  /** `reason` is a clause, and `wayRound` a sentence. */
  constructor(reason: string, wayRound: string) {
    super(reason);
    this.wayRound = wayRound;
  }
}

export class Panic extends Refusal {}

export const RECREATE = "delete the Service and apply it again, which interrupts its traffic";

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

/** From 1.23 the apiserver fills in and allocates before it validates. Before, it validated first. */
export function validatesFirst({ release }: Server): boolean {
  return release.minor < 23;
}

export function familyOf(ip: string): Family | undefined {
  return (["IPv4", "IPv6"] as const).find((family) => ip === newIP(family)) ?? parseIP(ip)?.family;
}

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
