// The addresses at which kube-proxy takes a Service's connections, and the backends that each may have on one node.
import { type IP, parsedIPs } from "../../address/ip.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { clusterIPs } from "../apiserver/service-families.ts";
import { usedUnderClusterPolicy } from "./endpoints.ts";

export interface ServiceFrontend {
  /** Unset for a node port. */
  readonly ip?: IP;
  readonly port: number;
  /** Whether the external traffic policy applies to it, in place of the internal one. */
  readonly isExternal: boolean;
}

/** A Service without a ClusterIP in the family has none there, whatever other addresses it lists. */
export function frontendsOf(service: Service, { port, nodePort }: ServicePort, family: string): ServiceFrontend[] {
  const clusterIP = clusterIPs(service).find((ip) => ip.family === family);
  if (!clusterIP || port === undefined) return [];
  const frontends: ServiceFrontend[] = [{ ip: clusterIP, port, isExternal: false }];
  for (const ip of parsedIPs([...service.externalIPs, ...(service.loadBalancer?.virtualIPs ?? [])])) {
    if (ip.family === family) frontends.push({ ip, port, isExternal: true });
  }
  if (nodePort !== undefined) frontends.push({ port: nodePort, isExternal: true });
  return frontends;
}

export interface Backend {
  readonly socket: string;
  readonly nodeName?: string;
  readonly isDraining: boolean;
}

/** The backends that a node may use, and how many of them it has to. */
export interface Choice {
  readonly sockets: ReadonlySet<string>;
  readonly needs: "all" | "one" | "none";
}

/**
 * `hasHints` is set if topology hints may narrow the choice. Whether they do depends on kube-proxy's release and on its
 * feature gates, so any part of the backends will do then. Older releases use no backend that is shutting down.
 */
export function choiceAmong(backends: readonly Backend[], hasHints: boolean): Choice {
  const used = usedUnderClusterPolicy(backends);
  const sockets = new Set(used.map(({ socket }) => socket));
  if (used.every(({ isDraining }) => isDraining)) return { sockets, needs: "none" };
  return { sockets, needs: hasHints ? "one" : "all" };
}
