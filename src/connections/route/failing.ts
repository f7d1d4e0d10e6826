// The Services behind a route that exist, and yet have no backend to answer.
import { oncePerObject } from "../../facts/fact.ts";
import { backendsOf, portMeaningOf } from "../../facts/routes/backends.ts";
import { knownForwardings } from "../../facts/services/forwarding.ts";
import { allEndpoints } from "../../facts/services/offers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { pairedPort } from "../../replay/kube-proxy/endpoints.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import type { Route } from "../../resources/routes/route.ts";
import { flatMap, getOrMake, uniqueBy } from "../../util/collections.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { asFarAsProven, type Fault, type Unknown } from "../fault.ts";
import { faultOnTheWay } from "../follow.ts";
import { whyNoBackend } from "../service/no-backend.ts";
import { resolveBackend, type Resolved } from "./backend.ts";

export interface Failing {
  readonly service: Service;
  readonly fault: Fault;
}

/** A Service that is idle on purpose is not among them. */
export const failingServices = oncePerObject((route: Route, cluster): Failing[] => {
  const all = flatMap(backendsOf(route), (backend): Failing[] => {
    const resolved = resolveBackend(route, backend, portMeaningOf(route, cluster), cluster);
    if ("effect" in resolved) return [];
    const { service, ports } = resolved;
    const faults = ports.map((port) =>
      getOrMake(faultsByPort(service, cluster), port, () => whyPortFails(service, port, cluster)),
    );
    const [fault] = faults;
    return fault && !faults.includes(undefined) ? [{ service, fault }] : [];
  });
  return uniqueBy(all, ({ service }) => qualifiedName(service));
});

const faultsByPort = oncePerObject<Service, Map<ServicePort, Fault | undefined>>(() => new Map());

function whyPortFails(service: Service, port: ServicePort, cluster: Snapshot): Fault | undefined {
  if (hasReadyPod(service, port, cluster)) return undefined;
  let first: Fault | undefined;
  for (const fault of outcomesAt({ service, ports: [port] }, cluster)) {
    if (fault?.effect !== "blocks") return undefined;
    first ??= fault;
  }
  return first;
}

/** Nearly every Service has one, and then its thousands of endpoints need not be followed. */
function hasReadyPod(service: Service, port: ServicePort, cluster: Snapshot): boolean {
  return allEndpoints(service, cluster).some(
    (endpoint) =>
      endpoint.isReady &&
      pairedPort(endpoint, port) &&
      cluster.get(Pod, endpoint.podName ?? "", service.namespace)?.isReady,
  );
}

/** For each way from these ports to a pod, its fault, or undefined if it has none. */
export function* outcomesAt({ service, ports }: Resolved, cluster: Snapshot): Generator<Fault | Unknown | undefined> {
  for (const forwarding of knownForwardings(service, cluster).filter(({ port }) => port && ports.includes(port))) {
    if (forwarding.targets.length === 0) yield asFarAsProven(whyNoBackend(forwarding, service, cluster), cluster);
    for (const target of forwarding.targets) {
      const fault = faultOnTheWay({ service, forwarding, target }, cluster);
      yield fault && asFarAsProven(fault, cluster);
    }
  }
}
