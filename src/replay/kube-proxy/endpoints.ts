// How kube-proxy chooses among a Service's endpoints. See pkg/proxy/topology.go in Kubernetes.
import type { Endpoint, EndpointPort } from "../../resources/core/endpoint-slice.ts";
import type { ServicePort } from "../../resources/core/service.ts";
import { groupBy } from "../../util/collections.ts";

/** kube-proxy passes over a port without a number. */
export function usablePorts(endpoints: readonly Endpoint[]): EndpointPort[] {
  return endpoints.flatMap(({ ports = [] }) => ports.filter(({ number }) => number !== undefined));
}

/** The endpoint's port for a port of its Service. They are paired by name and protocol, and not by number. */
export function pairedPort({ ports }: Endpoint, { name, protocol }: ServicePort): EndpointPort | undefined {
  return ports?.find((each) => each.name === name && each.protocol === protocol && each.number !== undefined);
}

interface Candidate {
  readonly nodeName?: string;
  /** Whether it is shutting down, but still serves. */
  readonly isDraining: boolean;
}

/** The endpoints that get connections. Those that are shutting down do only if there is no other. */
export function usedUnderClusterPolicy<T extends Candidate>(candidates: readonly T[]): readonly T[] {
  const ready = candidates.filter(({ isDraining }) => !isDraining);
  return ready.length > 0 ? ready : candidates;
}

/** Each node chooses in the same way among its own endpoints. One that names no node is local to none. */
export function usedUnderLocalPolicy<T extends Candidate>(candidates: readonly T[]): readonly T[] {
  const placed = candidates.filter(({ nodeName }) => nodeName !== undefined);
  return groupBy(placed, ({ nodeName = "" }) => nodeName).flatMap(usedUnderClusterPolicy);
}
