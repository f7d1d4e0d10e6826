import { type Address, sameAddress } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { sliceFamilies, targetPortOn } from "../../replay/controllers/endpoints.ts";
import type { Endpoint, EndpointPort } from "../../resources/core/endpoint-slice.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { oncePerObject } from "../fact.ts";
import { podsListing } from "../ip-holders.ts";
import { shouldServe } from "../services/backends.ts";
import { allEndpoints, offersGap, usesEndpoints } from "../services/offers.ts";
import { selectedPods, selectedPodsGap } from "../services/selection.ts";
import { mayServeFromSidecars } from "../services/sidecar-ports.ts";

/** An address to which kube-proxy can send a connection. */
export interface RouteTarget {
  readonly address: Address;
  /** Absent on the route of a headless Service's name. */
  readonly port?: number;
  readonly nodeName?: string;
  /** The pod that has the address, if one was read. */
  readonly pod?: Pod;
  readonly isDraining: boolean;
}

/** Where the connections to one port of a Service go, in one family. */
export interface PortRoute {
  readonly family: string;
  /** Absent on the route of a headless Service's name, which DNS answers with the backends whatever their ports. */
  readonly port?: ServicePort;
  readonly targets: readonly RouteTarget[];
}

export interface Routing {
  readonly routes: readonly PortRoute[];
  /** Whether they are worked out from the pods, because the input does not show what the controller wrote. */
  readonly isReplayed: boolean;
}

/** The routes as kube-proxy builds them from the EndpointSlices, or why they are unknown. */
export const routingOf = oncePerObject((service: Service, cluster): Routing | Gap => {
  const gap = offersGap(service, cluster);
  const canReplay = service.selector !== undefined && !selectedPodsGap(service, cluster);
  // Endpoints show only the first family, so the pods say more.
  const isReplayed = canReplay && (gap !== undefined || usesEndpoints(service, cluster));
  if (gap && !isReplayed) return gap;

  const targetsOf = isReplayed ? replayedTargets : listedTargets;
  const families = sliceFamilies(service).slice(0, !isReplayed && usesEndpoints(service, cluster) ? 1 : undefined);
  const ports = isHeadless(service) ? [undefined, ...service.ports] : service.ports;
  const routes = families.flatMap((family) =>
    ports.map((port) => ({ family, port, targets: targetsOf(service, family, port, cluster) })),
  );
  return { routes: hasChosenFamilies(service) ? routes : inFamiliesWithTargets(routes), isReplayed };
});

/** The apiserver gives both families to a headless Service without a selector, and an old Service names none. */
function hasChosenFamilies(service: Service): boolean {
  return service.ipFamilies.length > 0 && (service.selector !== undefined || !isHeadless(service));
}

function inFamiliesWithTargets(routes: readonly PortRoute[]): PortRoute[] {
  const inUse = new Set(routes.filter(({ targets }) => targets.length > 0).map(({ family }) => family));
  return routes.filter(({ family }) => (inUse.size > 0 ? inUse.has(family) : family === routes[0]?.family));
}

export function pairedPort({ ports }: Endpoint, { name, protocol }: ServicePort): EndpointPort | undefined {
  return ports?.find((each) => each.name === name && each.protocol === protocol && each.number !== undefined);
}

/** A redacted address is taken to be of the right family. */
function isOfFamily({ ip, text }: Address, family: string): boolean {
  return ip ? ip.family === family : isRedacted(text);
}

function listedTargets(
  service: Service,
  family: string,
  port: ServicePort | undefined,
  cluster: Snapshot,
): RouteTarget[] {
  return allEndpoints(service, cluster).flatMap((endpoint) => {
    const { address, nodeName, isReady, isDraining } = endpoint;
    const isUsable = isReady || (isDraining && !isHeadless(service));
    const paired = port && pairedPort(endpoint, port);
    if (!isUsable || !isOfFamily(address, family) || (port && !paired)) return [];
    return { address, port: paired?.number, nodeName, pod: podAt(endpoint, service, cluster), isDraining };
  });
}

function replayedTargets(
  service: Service,
  family: string,
  port: ServicePort | undefined,
  cluster: Snapshot,
): RouteTarget[] {
  return selectedPods(service, cluster).flatMap((pod) => {
    const isDraining = pod.isReady && pod.isTerminating && !service.publishesNotReady && !isHeadless(service);
    const address = podAddresses(pod).find((each) => isOfFamily(each, family));
    const number = port && targetPortOn(pod, port, mayServeFromSidecars(cluster));
    const isUsable = shouldServe(service, pod, cluster) || (isDraining && !isFinished(pod));
    if (!isUsable || !address || (port && number === undefined)) return [];
    return { address, port: number, nodeName: pod.nodeName, pod, isDraining };
  });
}

function podAt({ address, podName }: Endpoint, service: Service, cluster: Snapshot): Pod | undefined {
  const named = podName === undefined ? undefined : cluster.get(Pod, podName, service.namespace);
  if (named && !isFinished(named) && podAddresses(named).some((own) => sameAddress(own, address))) return named;
  // If the pod that the controller meant has gone, any other with its address is the wrong one.
  if (!address.ip || (service.selector && podName !== undefined)) return undefined;
  return podsListing(address.ip.text, cluster).find((pod) => !pod.hostNetwork && !isFinished(pod));
}

/** The targets that get connections. Those that are shutting down do only if there is no other. */
export function targetsInUse(targets: readonly RouteTarget[]): readonly RouteTarget[] {
  const ready = targets.filter(({ isDraining }) => !isDraining);
  return ready.length > 0 ? ready : targets;
}
