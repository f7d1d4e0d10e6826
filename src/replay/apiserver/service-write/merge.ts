import type { PortSpec, ServiceSpec, StoredService } from "../../../model/service-spec.ts";

/** What the manifest has is set, what only the last one had is removed, and all else stays. */
function threeWay<T extends object>(live: T, last: T | undefined, manifest: T): T {
  const kept = Object.entries(live).filter(([key]) => !(key in (last ?? {})));
  const merged = { ...Object.fromEntries(kept), ...manifest };
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined)) as T;
}

/** The spec that reaches the apiserver when client-side `kubectl apply` patches a Service. */
export function applied(manifest: ServiceSpec, { spec: live, lastApplied }: StoredService = { spec: {} }): ServiceSpec {
  return {
    ...threeWay(live, lastApplied, manifest),
    ...(manifest.selector && { selector: threeWay(live.selector ?? {}, lastApplied?.selector, manifest.selector) }),
    ...(manifest.ports && { ports: mergedPorts(live.ports ?? [], lastApplied?.ports ?? [], manifest.ports) }),
  };
}

/** Ports are matched by number alone; where a number repeats, by its turn. */
function mergedPorts(live: readonly PortSpec[], last: readonly PortSpec[], manifest: readonly PortSpec[]): PortSpec[] {
  const merged = manifest.map((entry) => {
    const turn = numbered(manifest, entry.port).indexOf(entry);
    return threeWay(numbered(live, entry.port)[turn] ?? entry, numbered(last, entry.port)[turn], entry);
  });
  return [...merged, ...live.filter(({ port }) => numbered([...manifest, ...last], port).length === 0)];
}

function numbered(ports: readonly PortSpec[] | undefined, number: number): PortSpec[] {
  return (ports ?? []).filter(({ port }) => port === number);
}

/** A number under several protocols whose entries the manifest changes. kubectl's patch may then hit the wrong one. */
export function ambiguousPort(
  { ports = [] }: ServiceSpec,
  { spec: live, lastApplied }: StoredService,
): number | undefined {
  const written = (all: readonly PortSpec[]): string =>
    JSON.stringify(
      all.map(({ name, protocol = "TCP", targetPort, nodePort }) => [name, protocol, targetPort, nodePort]),
    );
  // Without the annotation, only what the manifest states can change.
  const asIn = (wanted: readonly PortSpec[], stored: readonly PortSpec[]): PortSpec[] =>
    stored.map((entry, turn) => ({
      ...entry,
      targetPort: wanted[turn]?.targetPort && entry.targetPort,
      nodePort: wanted[turn]?.nodePort && entry.nodePort,
    }));
  return ports
    .map(({ port }) => port)
    .find((number) => {
      const [wanted, stored] = [numbered(ports, number), numbered(live.ports, number)];
      return (
        stored.length > 0 &&
        Math.max(wanted.length, stored.length) > 1 &&
        written(wanted) !== written(lastApplied ? numbered(lastApplied.ports, number) : asIn(wanted, stored))
      );
    });
}
