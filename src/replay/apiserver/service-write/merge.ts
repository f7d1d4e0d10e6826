import type { ServiceManifest } from "../../../resources/core/service-manifest.ts";
import type { PortSpec, ServiceSpec } from "../../../resources/core/service-spec.ts";
import { type StoredService, validatedAnnotations } from "../../../resources/core/stored-service.ts";
import type { Labels } from "../../../resources/shapes/structures.ts";

/** A three-way merge: sets the manifest's fields, removes those that only the last manifest had, and keeps the rest. */
function threeWay<T extends object>(live: T, last: T | undefined, manifest: T): T {
  const kept = Object.entries(live).filter(([key]) => !Object.hasOwn(last ?? {}, key));
  const merged = { ...Object.fromEntries(kept), ...manifest };
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined)) as T;
}

/** The spec that reaches the apiserver when client-side `kubectl apply` patches a Service. */
export function applied(manifest: ServiceSpec, { spec: live, lastApplied }: StoredService = { spec: {} }): ServiceSpec {
  return {
    ...threeWay(live, lastApplied, manifest),
    ...(manifest.selector && { selector: mergedSelector(live.selector, lastApplied?.selector, manifest.selector) }),
    ...(manifest.ports && { ports: mergedPorts(live.ports ?? [], lastApplied?.ports ?? [], manifest.ports) }),
  };
}

/** The validated annotations that the Service has after the same patch. */
export function appliedAnnotations({ stated }: ServiceManifest, live: StoredService | undefined): Labels {
  const wanted = validatedAnnotations(stated.metadata.annotations);
  return threeWay(live?.annotations ?? {}, live?.lastAppliedAnnotations, wanted);
}

function mergedSelector(live: Labels | undefined, last: Labels | undefined, manifest: Labels): Labels | undefined {
  const merged = threeWay(live ?? {}, last, manifest);
  return Object.keys(merged).length > 0 ? merged : undefined;
}

/** Ports are matched by number alone. Entries that share a number are paired in the order of their lists. */
function mergedPorts(live: readonly PortSpec[], last: readonly PortSpec[], manifest: readonly PortSpec[]): PortSpec[] {
  const merged = manifest.map((entry) => {
    const position = withNumber(manifest, entry.port).indexOf(entry);
    return threeWay(withNumber(live, entry.port)[position] ?? entry, withNumber(last, entry.port)[position], entry);
  });
  return [...merged, ...live.filter(({ port }) => withNumber([...manifest, ...last], port).length === 0)];
}

function withNumber(ports: readonly PortSpec[] | undefined, number: number): PortSpec[] {
  return (ports ?? []).filter(({ port }) => port === number);
}

/**
 * Finds a port number that is listed under several protocols and whose entries the manifest changes.
 * kubectl's patch may then change the wrong entry.
 */
export function ambiguousPort(
  { ports = [] }: ServiceSpec,
  { spec: live, lastApplied }: StoredService,
): number | undefined {
  const written = (all: readonly PortSpec[]): string =>
    JSON.stringify(
      all.map(({ name, protocol = "TCP", targetPort, nodePort }) => [name, protocol, targetPort, nodePort]),
    );
  // Without the annotation, only what the manifest states can change.
  const limitedToStatedFields = (wanted: readonly PortSpec[], stored: readonly PortSpec[]): PortSpec[] =>
    stored.map((entry, position) => ({
      ...entry,
      targetPort: wanted[position]?.targetPort && entry.targetPort,
      nodePort: wanted[position]?.nodePort && entry.nodePort,
    }));
  return ports
    .map(({ port }) => port)
    .find((number) => {
      const wanted = withNumber(ports, number);
      const stored = withNumber(live.ports, number);
      return (
        stored.length > 0 &&
        Math.max(wanted.length, stored.length) > 1 &&
        written(wanted) !==
          written(lastApplied ? withNumber(lastApplied.ports, number) : limitedToStatedFields(wanted, stored))
      );
    });
}
